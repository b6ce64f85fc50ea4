#pragma once

#include <utility>

#include <ex/core/env.hpp>
#include <ex/core/simple_form.hpp>
#include <ex/detail/config.hpp>

namespace ex {

/// A receiver's environment, or a sender's attributes. The default is `env<>`.
struct get_env_t {
    template <class T>
    EX_INLINE constexpr decltype(auto) operator()([[maybe_unused]] const T& object) const noexcept {
        if constexpr (requires { object.get_env(); }) {
            static_assert(noexcept(object.get_env()), "a get_env member must be noexcept");
            return object.get_env();
        } else if constexpr (detail::simple_receiver<T>) {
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

/// The environment that an adaptor connected to `Receiver` shows its child.
template <class Receiver>
using child_env_t = forwarding_env_t<env_of_t<Receiver>>;

template <class Receiver>
EX_INLINE constexpr child_env_t<Receiver> child_env(const Receiver& receiver) noexcept {
    return child_env_t<Receiver>{ex::get_env(receiver)};
}

template <class Receiver>
using receiver_token_t = stop_token_of_t<env_of_t<Receiver>>;

template <class Receiver>
EX_INLINE constexpr receiver_token_t<Receiver> receiver_token(const Receiver& receiver) noexcept {
    return ex::get_stop_token(ex::get_env(receiver));
}

}  // namespace detail
}  // namespace ex
