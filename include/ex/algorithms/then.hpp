// then calls a function with the values that its child sends, and sends what the function returns.
//
//     ex::just(6, 7) | ex::then([](int a, int b) { return a * b; })   // sends 42
//
// An exception from the function becomes an error. An error or a stop from the child passes through.
//
// This file uses only what is public, and names it in full. To begin an adaptor of your own, copy the file
// and change its namespace.
#pragma once

#include <type_traits>
#include <utility>

#include <ex/kit/algorithm.hpp>
#include <ex/kit/child_env.hpp>
#include <ex/kit/operation_base.hpp>
#include <ex/kit/sender_base.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/user_code.hpp>

namespace ex {

struct then_t;

/// Goes to the child. `State` is the operation's base, whose data is the function.
template <class State>
struct then_receiver {
    using receiver_concept = ex::receiver_tag;

    State* state;

    template <class... Values>
        requires std::is_invocable_v<decltype(State::data), Values...>
    void set_value(Values&&... values) && noexcept {
        ex::kit::send_result_of(state->receiver, std::move(state->data), std::forward<Values>(values)...);
    }

    template <class Error>
    void set_error(Error&& error) && noexcept {
        ex::set_error(std::move(state->receiver), std::forward<Error>(error));
    }

    void set_stopped() && noexcept { ex::set_stopped(std::move(state->receiver)); }

    /// The child sees our receiver's stop token and scheduler. It is the "last" child, because its value
    /// leads straight to our result.
    ex::kit::last_child_env_t<decltype(State::receiver)> get_env() const noexcept {
        return ex::kit::last_child_env(state->receiver);
    }
};

/// Keeps the function for as long as it lives, so a result may refer to what the function has captured.
/// `Child` is a reference if the sender was connected as an lvalue.
template <class Function, class Child, class Receiver>
class then_operation : public ex::kit::operation_base<Receiver, Function> {
public:
    using child_receiver = then_receiver<ex::kit::operation_base<Receiver, Function>>;

    template <class Source>
    then_operation(Source&& function, Child&& child, Receiver&& next)
        : then_operation::operation_base(std::move(next), std::forward<Source>(function)),
          child_(ex::connect(std::forward<Child>(child), child_receiver{this})) {}

    void start() & noexcept { ex::start(child_); }

private:
    ex::connect_result_t<Child, child_receiver> child_;
};

/// Says in types what the receiver does: each value signature of the child becomes that of the function's
/// result.
template <class Function, class Tag>
struct then_rule {
    using channel = ex::set_value_t;

    template <class... Values>
    static ex::kit::result_signatures_t<Tag, Function, channel(Values...)> rewrite(channel (*)(Values...));
};

/// The base keeps the function as `data`, and the `child`. `Tag` is the algorithm to name in an error
/// message.
template <class Function, class Child, class Tag = then_t>
struct [[nodiscard]] then_sender : ex::kit::adaptor_sender<then_sender<Function, Child, Tag>, Tag, Function,
                                                           Child, then_rule<Function, Tag>> {
    using then_sender::adaptor_sender::connect;

    /// `Self` is the type of the sender itself. A temporary's members are moved, and any other's are copied.
    template <class Self, class Receiver,
              class Operation = then_operation<Function, ex::kit::like_t<Self, Child>, Receiver>>
    static Operation connect(Self&& self, Receiver receiver) noexcept(
        ex::kit::nothrow_connect<Self, Receiver, typename Operation::child_receiver>) {
        return {ex::kit::forward_like<Self>(self.data), ex::kit::forward_like<Self>(self.child),
                std::move(receiver)};
    }
};

/// `then(sender, f)` sends `f(values...)`.
struct then_t : ex::kit::adaptor<then_t, ex::why::expected_a_sender_and_then_a_function> {
    template <ex::sender Sender, ex::kit::storable Function>
    static constexpr then_sender<std::decay_t<Function>, std::decay_t<Sender>> make_sender(
        Sender&& sender, Function&& function) noexcept(ex::kit::nothrow_storable<Sender, Function>) {
        return {{std::forward<Function>(function), std::forward<Sender>(sender)}};
    }
};
inline constexpr then_t then{};

}  // namespace ex
