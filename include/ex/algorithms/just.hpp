// just, just_error and just_stopped: senders that complete at once, inside start().
//
//     ex::just(6, 7)               // set_value(6, 7)
//     ex::just_error(error_code)   // set_error(error_code)
//     ex::just_stopped()           // set_stopped()
#pragma once

#include <type_traits>
#include <utility>

#include <ex/kit/algorithm.hpp>
#include <ex/kit/attributes.hpp>
#include <ex/kit/operation_base.hpp>
#include <ex/kit/sender_base.hpp>
#include <ex/kit/storage.hpp>

namespace ex {
namespace why {
struct expected_values_that_can_be_moved_or_copied;
struct expected_exactly_one_error;
struct expected_no_arguments;
}  // namespace why

/// Keeps the values as its data, and sends them when it is started. It has no child, and so no receiver of
/// its own.
template <class Channel, class Receiver, class... Values>
struct just_operation : kit::operation_base<Receiver, kit::pack<Values...>> {
    using just_operation::operation_base::operation_base;

    constexpr void start() & noexcept {
        this->data.apply(
            [this](Values&... values) { Channel{}(std::move(this->receiver), std::move(values)...); });
    }
};

/// `Channel` is set_value_t, set_error_t or set_stopped_t. The base keeps the values, as its member `data`.
template <class Tag, class Channel, class... Values>
struct [[nodiscard]] just_sender
    : kit::sender_base<just_sender<Tag, Channel, Values...>, completion_signatures<Channel(Values...)>, Tag,
                       kit::pack<Values...>> {
    using just_sender::sender_base::connect;

    static constexpr bool completes_where_started = true;  // so nobody has to hop back afterwards

    template <class Self, class Receiver>
    static constexpr just_operation<Channel, Receiver, Values...> connect(
        Self&& self, Receiver receiver) noexcept(kit::nothrow_connect<Self, Receiver>) {
        return just_operation<Channel, Receiver, Values...>(std::move(receiver),
                                                            kit::forward_like<Self>(self.data));
    }

    static constexpr kit::inline_attributes<Channel> get_env() noexcept { return {}; }
};

/// What the three function objects share. `Tag` is the object's own type, and `Usage` the message for a wrong
/// call.
template <class Tag, class Channel, class Usage>
struct just_algorithm : kit::algorithm<Tag, Usage> {
    template <class... Values>
        requires kit::storable<Values...> &&
                 requires { typename completion_signatures<Channel(std::decay_t<Values>...)>; }
    static constexpr just_sender<Tag, Channel, std::decay_t<Values>...> make_sender(
        Values&&... values) noexcept(kit::nothrow_storable<Values...> &&
                                     kit::nothrow_storable<std::decay_t<Values>...>) {
        return {{kit::make_pack(std::forward<Values>(values)...)}};
    }
};

/// `just(values...)` sends copies of the values.
struct just_t : just_algorithm<just_t, set_value_t, why::expected_values_that_can_be_moved_or_copied> {};
inline constexpr just_t just{};

/// `just_error(error)` fails with a copy of the error.
struct just_error_t : just_algorithm<just_error_t, set_error_t, why::expected_exactly_one_error> {};
inline constexpr just_error_t just_error{};

/// `just_stopped()` completes as cancelled.
struct just_stopped_t : just_algorithm<just_stopped_t, set_stopped_t, why::expected_no_arguments> {};
inline constexpr just_stopped_t just_stopped{};

}  // namespace ex
