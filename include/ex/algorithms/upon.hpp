// upon_error and upon_stopped are `then` for the other two channels. They turn an error or a stop into a
// value.
//
//     parse(text) | ex::upon_error([](std::exception_ptr) { return 0; })
#pragma once

#include <type_traits>
#include <utility>

#include <ex/kit/algorithm.hpp>
#include <ex/kit/child_env.hpp>
#include <ex/kit/child_receiver.hpp>
#include <ex/kit/operation_base.hpp>
#include <ex/kit/sender_base.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/user_code.hpp>

namespace ex {
namespace detail {

template <class Channel, class Function, class Child, class Receiver>
class upon_operation : public kit::operation_base<Receiver, Function> {
public:
    using child_receiver = kit::reporting_receiver<upon_operation, kit::last_child_env_t<Receiver>>;

    template <class Source>
    upon_operation(Source&& function, Child&& child, Receiver&& next)
        : upon_operation::operation_base(std::move(next), std::forward<Source>(function)),
          child_(ex::connect(std::forward<Child>(child), child_receiver{this})) {}

    void start() & noexcept { ex::start(child_); }

private:
    friend child_receiver;

    kit::last_child_env_t<Receiver> env_for_child() const noexcept {
        return kit::last_child_env(this->receiver);
    }

    template <class Arrived, class... Args>
    void child_completed([[maybe_unused]] Arrived pass_on, Args&&... args) noexcept {
        if constexpr (std::is_same_v<Arrived, Channel>) {
            kit::send_result_of(this->receiver, std::move(this->data), std::forward<Args>(args)...);
        } else {
            pass_on(std::move(this->receiver), std::forward<Args>(args)...);
        }
    }

    connect_result_t<Child, child_receiver> child_;
};

template <class Tag, class Channel, class Function>
struct upon_rule {
    using channel = Channel;

    template <class... Args>
    static kit::result_signatures_t<Tag, Function, Channel(Args...)> rewrite(Channel (*)(Args...));
};

template <class Tag, class Channel, class Function, class Child>
struct [[nodiscard]] upon_sender : kit::adaptor_sender<upon_sender<Tag, Channel, Function, Child>, Tag,
                                                       Function, Child, upon_rule<Tag, Channel, Function>> {
    using upon_sender::adaptor_sender::connect;

    template <class Self, class Receiver,
              class Operation = upon_operation<Channel, Function, kit::like_t<Self, Child>, Receiver>>
    static Operation connect(Self&& self, Receiver receiver) noexcept(
        kit::nothrow_connect<Self, Receiver, typename Operation::child_receiver>) {
        return {kit::forward_like<Self>(self.data), kit::forward_like<Self>(self.child), std::move(receiver)};
    }
};

template <class Tag, class Channel>
struct upon_adaptor : kit::adaptor<Tag, why::expected_a_sender_and_then_a_function> {
    template <sender Sender, kit::storable Function>
    static constexpr upon_sender<Tag, Channel, std::decay_t<Function>, std::decay_t<Sender>> make_sender(
        Sender&& sender, Function&& function) noexcept(kit::nothrow_storable<Sender, Function>) {
        return {{std::forward<Function>(function), std::forward<Sender>(sender)}};
    }
};

}  // namespace detail

/// `upon_error(sender, f)` sends `f(error)` as a value if the sender fails.
struct upon_error_t : detail::upon_adaptor<upon_error_t, set_error_t> {};
inline constexpr upon_error_t upon_error{};

/// `upon_stopped(sender, f)` sends `f()` as a value if the sender is cancelled.
struct upon_stopped_t : detail::upon_adaptor<upon_stopped_t, set_stopped_t> {};
inline constexpr upon_stopped_t upon_stopped{};

}  // namespace ex
