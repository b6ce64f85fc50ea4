// let_value is `then` for a next step that is itself asynchronous: its function returns a sender, which is
// connected and started in turn.
//
//     read_request(socket) | ex::let_value([](request& r) { return fetch(r.url); })
//
// The function gets lvalues, which live until the second sender has completed, so that sender may refer to
// them. let_error and let_stopped do the same with an error or a stop.
//
// let_types.hpp works out what they send and where they complete.
#pragma once

#include <memory>
#include <type_traits>
#include <utility>

#include <ex/algorithms/let_types.hpp>
#include <ex/kit/algorithm.hpp>
#include <ex/kit/child_env.hpp>
#include <ex/kit/intercepting_operation.hpp>
#include <ex/kit/operation_base.hpp>
#include <ex/kit/sender_base.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/user_code.hpp>

namespace ex {

/// Goes to the second sender, and passes its completion on. `Place` tells that sender where it is started.
///
/// The function's arguments stay in the operation, which may live much longer. So end_use() first lets go of
/// any that other work may be waiting for, such as the guard of a lock.
template <class Receiver, class Place, class Arguments>
struct let_second_receiver {
    using receiver_concept = receiver_tag;

    Receiver* receiver;
    const Place* place;
    Arguments* arguments;

    template <class... Values>
    void set_value(Values&&... values) && noexcept {
        arguments->end_use(values...);
        ex::set_value(std::move(*receiver), std::forward<Values>(values)...);
    }

    template <class Error>
    void set_error(Error&& error) && noexcept {
        arguments->end_use();
        ex::set_error(std::move(*receiver), std::forward<Error>(error));
    }

    void set_stopped() && noexcept {
        arguments->end_use();
        ex::set_stopped(std::move(*receiver));
    }

    kit::last_child_env_t<Receiver, Place> get_env() const noexcept {
        return kit::last_child_env(*receiver, *place);
    }
};

/// Runs the first sender, and then the second in the same memory. The base provides the first sender's
/// receiver, which calls intercept() with a completion on `Channel`, and passes any other straight on.
template <class Tag, class Channel, class Function, class Child, class Receiver>
class let_operation
    : public kit::intercepting_operation<let_operation<Tag, Channel, Function, Child, Receiver>, Receiver,
                                         kit::no_data, Channel, /*GoesOn=*/true> {
public:
    using first_receiver = typename let_operation::intercepting_operation::child_receiver;

    let_operation(Function&& function, Child&& child, Receiver&& next)
        : let_operation::intercepting_operation(std::move(next)),
          function_(std::move(function)),
          place_(kit::env_after<Channel>(child, kit::child_env(this->receiver))) {
        running_.emplace_from([&] { return ex::connect(std::move(child), first_receiver{this}); });
    }

    void start() & noexcept { ex::start(running_.template get<first_operation>()); }

    template <class... Args>
    void intercept(Args&&... args) noexcept {
        second_receiver next{std::addressof(this->receiver), std::addressof(place_),
                             std::addressof(arguments_)};
        const auto connect_second = [&] {
            // The arguments may live in the first operation, so they are copied before that is replaced.
            auto& copies = arguments_.emplace(Channel{}, std::forward<Args>(args)...);
            const auto call_and_connect = [&](auto&... each) {
                return ex::connect(kit::invoke(std::move(function_), each...), second_receiver(next));
            };
            running_.emplace_from([&] { return copies.apply(call_and_connect); });
        };
        // If any of that throws, `next` gets the exception as an error.
        if (kit::try_or_set_error<types::nothrow>(next, connect_second))
            ex::start(running_.template get<second_operation<Args...>>());
    }

private:
    using types = let_types<Tag, Channel, Function, Child, env_of_t<Receiver>>;
    using second_receiver = let_second_receiver<Receiver, typename types::place, typename types::arguments>;
    using first_operation = connect_result_t<Child, first_receiver>;

    // The first sender may be able to send several kinds of arguments, and each leads to its own second
    // operation.
    template <class... Args>
    using second_operation = connect_result_t<let_second_sender_t<Function, Args...>, second_receiver>;
    template <class... Seconds>
    using first_or = kit::one_of<first_operation, Seconds...>;

    Function function_;
    typename types::place place_;
    typename types::arguments arguments_;
    // A one_of is like a std::variant, here of the first operation and each second one. It is the last
    // member, so that it is destroyed before what it may refer to.
    kit::gather_t<Channel, typename types::first_signatures, second_operation, first_or> running_;
};

/// `Channel` is the one whose completions go to the function.
template <class Tag, class Channel, class Function, class Child>
struct [[nodiscard]] let_sender
    : kit::sender_base<let_sender<Tag, Channel, Function, Child>,
                       let_signatures_t<Tag, Channel, Function, Child>, Tag, Function, Child> {
    using let_sender::sender_base::connect;

    template <class Self, class... Env>
    static consteval auto get_completion_signatures() {
        return let_signatures_t<Tag, Channel, Function, Child, Env...>{};
    }

    template <class Receiver, class Operation = let_operation<Tag, Channel, Function, Child, Receiver>>
    static Operation connect(let_sender&& self, Receiver receiver) noexcept(
        kit::nothrow_connect<let_sender, Receiver, typename Operation::first_receiver>) {
        return {std::move(self.data), std::move(self.child), std::move(receiver)};
    }

    let_attributes<Tag, Channel, Function, Child> get_env() const noexcept {
        return {{ex::get_env(this->child)}};
    }
};

/// What the three function objects share. `Tag` is the object's own type, and `Usage` the message for a wrong
/// call.
template <class Tag, class Channel, class Usage = why::expected_a_sender_and_then_a_function>
struct let_adaptor : kit::adaptor<Tag, Usage> {
    template <sender Sender, kit::storable Function>
        requires(!std::is_same_v<Channel, set_stopped_t> || std::is_invocable_v<std::decay_t<Function>>)
    static constexpr let_sender<Tag, Channel, std::decay_t<Function>, std::decay_t<Sender>> make_sender(
        Sender&& sender, Function&& function) noexcept(kit::nothrow_storable<Sender, Function>) {
        return {{std::forward<Function>(function), std::forward<Sender>(sender)}};
    }
};

/// `let_value(sender, f)` runs the sender `f(values...)` next.
struct let_value_t : let_adaptor<let_value_t, set_value_t> {};
inline constexpr let_value_t let_value{};

/// `let_error(sender, f)` runs the sender `f(error)` if the first one fails.
struct let_error_t : let_adaptor<let_error_t, set_error_t> {};
inline constexpr let_error_t let_error{};

/// `let_stopped(sender, f)` runs the sender `f()` if the first one is cancelled.
struct let_stopped_t : let_adaptor<let_stopped_t, set_stopped_t,
                                   why::expected_a_sender_and_then_a_function_with_no_parameters> {};
inline constexpr let_stopped_t let_stopped{};

}  // namespace ex
