// The three ways in which an operation ends. Each consumes the receiver, and none may throw.
#pragma once

#include <exception>
#include <type_traits>
#include <utility>

#include <ex/core/simple_form.hpp>
#include <ex/detail/config.hpp>
#include <ex/detail/exceptions.hpp>
#include <ex/detail/meta.hpp>

namespace ex {
namespace why {
struct a_completion_consumes_the_receiver_so_pass_it_with_std_move;
struct the_receiver_does_not_take_this_so_make_the_completion_signatures_match;
}  // namespace why

namespace detail {

template <class Receiver>
concept consumable = !std::is_reference_v<Receiver> && !std::is_const_v<Receiver>;

template <class Receiver, class... Values>
concept takes_values =
    consumable<Receiver> && requires { std::declval<Receiver>().set_value(std::declval<Values>()...); };

template <class Receiver>
using why_not_completed =
    std::conditional_t<consumable<Receiver>,
                       why::the_receiver_does_not_take_this_so_make_the_completion_signatures_match,
                       why::a_completion_consumes_the_receiver_so_pass_it_with_std_move>;

}  // namespace detail

/// Completes a receiver with success.
struct set_value_t {
    template <class Receiver, class... Values>
        requires detail::takes_values<Receiver, Values...>
    EX_INLINE constexpr void operator()(Receiver&& receiver, Values&&... values) const noexcept {
        static_assert(detail::simple_receiver<Receiver> ||
                          noexcept(std::declval<Receiver>().set_value(std::declval<Values>()...)),
                      "a receiver's set_value must be noexcept");
        static_cast<Receiver&&>(receiver).set_value(static_cast<Values&&>(values)...);
    }

    template <class Receiver, class... Args, class Why = detail::why_not_completed<Receiver>>
        requires(!detail::takes_values<Receiver, Args...>)
    auto operator()(Receiver&& receiver, Args&&... args) const;
};
inline constexpr set_value_t set_value{};

/// Completes a receiver with failure. A simple receiver gets any error as a std::exception_ptr.
struct set_error_t {
    template <detail::consumable Receiver, class Error>
        requires(!detail::simple_receiver<Receiver>) &&
                requires { std::declval<Receiver>().set_error(std::declval<Error>()); }
    EX_INLINE constexpr void operator()(Receiver&& receiver, Error&& error) const noexcept {
        static_assert(noexcept(std::declval<Receiver>().set_error(std::declval<Error>())),
                      "a receiver's set_error must be noexcept");
        static_cast<Receiver&&>(receiver).set_error(static_cast<Error&&>(error));
    }

    template <detail::consumable Receiver, class Error>
        requires detail::simple_receiver<Receiver> &&
                 requires { std::declval<Receiver>().set_error(std::exception_ptr()); }
    void operator()(Receiver&& receiver, Error&& error) const noexcept {
        static_cast<Receiver&&>(receiver).set_error(detail::exception_to_send(static_cast<Error&&>(error)));
    }

    template <class Receiver, class... Args, class Why = detail::why_not_completed<Receiver>>
    auto operator()(Receiver&& receiver, Args&&... args) const;
};
inline constexpr set_error_t set_error{};

/// Completes a receiver as cancelled.
struct set_stopped_t {
    template <detail::consumable Receiver>
        requires requires { std::declval<Receiver>().set_stopped(); }
    EX_INLINE constexpr void operator()(Receiver&& receiver) const noexcept {
        static_assert(detail::simple_receiver<Receiver> || noexcept(std::declval<Receiver>().set_stopped()),
                      "a receiver's set_stopped must be noexcept");
        static_cast<Receiver&&>(receiver).set_stopped();
    }

    template <class Receiver, class... Args, class Why = detail::why_not_completed<Receiver>>
    auto operator()(Receiver&& receiver, Args&&... args) const;
};
inline constexpr set_stopped_t set_stopped{};

namespace detail {

template <class T>
concept completion_channel = among<T, set_value_t, set_error_t, set_stopped_t>;

template <class Signature>
inline constexpr bool is_completion_signature = false;
template <class... Values>
inline constexpr bool is_completion_signature<set_value_t(Values...)> = true;
template <class Error>
inline constexpr bool is_completion_signature<set_error_t(Error)> = true;
template <>
inline constexpr bool is_completion_signature<set_stopped_t()> = true;

}  // namespace detail

/// The completions that a sender can make, each written as a function type: `set_value_t(int)`,
/// `set_error_t(std::exception_ptr)`, `set_stopped_t()`.
template <class... Signatures>
    requires(bool((detail::is_completion_signature<Signatures> && ...)))
struct completion_signatures {};

/// What C++26 throws, at compile time, for a sender whose completions depend on its environment.
struct dependent_sender_error : std::exception {};

}  // namespace ex
