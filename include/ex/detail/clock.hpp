// The clock of the library's timers, and arithmetic on it that cannot overflow.
#pragma once

#include <chrono>
#include <concepts>
#include <type_traits>

namespace ex::detail {

using clock = std::chrono::steady_clock;
using time_point = clock::time_point;
using duration = clock::duration;

inline constexpr duration microsecond = std::chrono::microseconds(1);
inline constexpr time_point never = (time_point::max)();
inline constexpr time_point long_ago = (time_point::min)();

constexpr time_point earlier(time_point one, time_point other) noexcept { return one < other ? one : other; }

constexpr time_point saturating_add(time_point time, duration delay) noexcept {
    if (delay <= duration::zero()) return time;
    return time > never - delay ? never : time + delay;
}

/// Converts a duration, rounding up so that no timer is early, and clamping so that max() stays huge.
template <class To, class Rep, class Period>
constexpr To saturating_ceil(std::chrono::duration<Rep, Period> length) noexcept {
    if constexpr (std::is_same_v<To, decltype(length)>) {
        return length;
    } else if constexpr (std::is_same_v<To, duration> && std::signed_integral<Rep> &&
                         std::is_convertible_v<decltype(length), To>) {
        // The usual case, such as milliseconds: nothing is rounded, and floating point would be slow.
        constexpr auto factor = To(std::chrono::duration<Rep, Period>(1)).count();
        if (length.count() > (To::max)().count() / factor) return (To::max)();
        return length.count() < (To::min)().count() / factor ? (To::min)() : To(length);
    } else {
        using rep = typename To::rep;
        const long double wanted = std::chrono::duration<long double, typename To::period>(length).count();
        if (!(wanted < static_cast<long double>((To::max)().count()))) return (To::max)();
        if (wanted <= static_cast<long double>((To::min)().count())) return (To::min)();
        const auto whole = static_cast<rep>(wanted);
        return To(static_cast<long double>(whole) < wanted ? whole + 1 : whole);
    }
}

}  // namespace ex::detail
