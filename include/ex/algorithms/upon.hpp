// upon_error and upon_stopped are `then` for the other two channels. They turn an error or a stop into a
// value.
//
//     parse(text) | ex::upon_error([](std::exception_ptr) { return 0; })
#pragma once

#include <type_traits>
#include <utility>

#include <ex/algorithms/adaptor_operation.hpp>
#include <ex/kit/algorithm.hpp>
#include <ex/kit/sender_base.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/user_code.hpp>

namespace ex {
namespace detail {

template <class Channel, class Function, class Child, class Receiver>
struct upon_operation : adaptor_operation<upon_operation<Channel, Function, Child, Receiver>, Child, Receiver,
                                          Function, Channel> {
    using upon_operation::adaptor_operation::adaptor_operation;

    template <class... Error>
    void intercept(Error&&... error) noexcept {
        kit::send_result_of(this->receiver, std::move(this->data), std::forward<Error>(error)...);
    }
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
