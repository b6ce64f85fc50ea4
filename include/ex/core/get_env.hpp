#pragma once

#include <utility>

#include <ex/core/env.hpp>
#include <ex/core/simple_form.hpp>
#include <ex/detail/config.hpp>

namespace ex {

namespace detail {
template <class T>
concept has_get_env = requires(const T& object) { object.get_env(); };

template <class T>
struct checked_env {
    static_assert(noexcept(std::declval<const T&>().get_env()), "a get_env member must be noexcept");
    using type = decltype(std::declval<const T&>().get_env());
};
}  // namespace detail

/// A receiver's environment, or a sender's attributes. The default is `env<>`.
struct get_env_t {
    // The return type is spelled out, so that naming it does not compile the member's body.
    template <detail::has_get_env T>
    EX_INLINE constexpr typename detail::checked_env<T>::type operator()(const T& object) const noexcept {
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

}  // namespace detail
}  // namespace ex
