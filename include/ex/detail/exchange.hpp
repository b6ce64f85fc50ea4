#pragma once

#include <type_traits>

#include <ex/detail/config.hpp>

namespace ex::detail {

/// std::exchange for pointers and the like. Each use of the real one instantiates some twenty templates.
/// It is an object so that argument-dependent lookup cannot find it.
struct exchange_t {
    template <class T>
    EX_INLINE constexpr T operator()(T& place, std::type_identity_t<T> value) const noexcept {
        const T old = place;
        place = value;
        return old;
    }
};
inline constexpr exchange_t exchange{};

}  // namespace ex::detail
