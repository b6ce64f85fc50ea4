#pragma once

#include <type_traits>
#include <utility>

#include <ex/core/env.hpp>
#include <ex/core/simple_form.hpp>
#include <ex/detail/config.hpp>
#include <ex/stop/stop_listener.hpp>

namespace ex {

namespace detail {
template <class T>
concept has_get_env = requires(const T& object) { object.get_env(); };

/// The return type is deduced so that the error comes at once, while the compiler can still name the user's
/// call.
template <class T>
auto refuse_throwing_get_env() {
    static_assert(noexcept(std::declval<const T&>().get_env()), "a get_env member must be noexcept");
}

template <class T>
concept has_checked_get_env = has_get_env<T> && (noexcept(std::declval<const T&>().get_env()) ||
                                                 requires { detail::refuse_throwing_get_env<T>(); });
}  // namespace detail

/// A receiver's environment, or a sender's attributes. The default is `env<>`.
struct get_env_t {
    // The return type is spelled out, so that naming it does not compile the member's body.
    template <detail::has_checked_get_env T>
    EX_INLINE constexpr auto operator()(const T& object) const noexcept -> decltype(object.get_env()) {
        return object.get_env();
    }

    template <class T>
        requires(!detail::has_get_env<T>)
    EX_INLINE constexpr auto operator()([[maybe_unused]] const T& object) const noexcept {
        if constexpr (detail::simple_receiver<T>) {
            return detail::simple_env_of(object);
        } else {
            return env<>{};
        }
    }
};
inline constexpr get_env_t get_env{};

/// The type of `get_env(T)`.
template <class T>
using env_of_t = decltype(get_env(std::declval<T>()));

namespace detail {

template <class Receiver>
using receiver_token_t = stop_token_of_t<env_of_t<Receiver>>;

template <class Receiver>
EX_INLINE constexpr receiver_token_t<Receiver> receiver_token(const Receiver& receiver) noexcept {
    return ex::get_stop_token(ex::get_env(receiver));
}

/// The receiver's token, as a stop_listener or a stop_relay should be given it.
template <class Receiver>
EX_INLINE auto token_to_listen_to(const Receiver& receiver) noexcept {
    if constexpr (std::is_same_v<receiver_token_t<Receiver>, inplace_stop_token> &&
                  answers<env_of_t<Receiver>, get_stop_slot_t>) {
        return token_with_slot{detail::receiver_token(receiver), detail::stop_slot_in(ex::get_env(receiver))};
    } else {
        return detail::receiver_token(receiver);
    }
}

}  // namespace detail
}  // namespace ex
