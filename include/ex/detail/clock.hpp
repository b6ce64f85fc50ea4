#pragma once

// Every standard library declares steady_clock here, and <chrono> takes much longer to parse.
#include <condition_variable>
#include <cstdint>
#include <limits>

#include <ex/detail/config.hpp>

namespace ex::detail {

using clock = std::chrono::steady_clock;

/// A time point of `clock` as a plain number, which can be atomic and is cheap in debug builds.
using ticks = std::int64_t;
inline constexpr ticks never = (std::numeric_limits<ticks>::max)();
inline constexpr ticks long_ago = (std::numeric_limits<ticks>::min)();
inline constexpr ticks microsecond = clock::period::den / clock::period::num / 1'000'000;

#ifdef EX_SYNC_HEADER
ticks ticks_now() noexcept;  // a model checker has to repeat a run exactly, so it supplies the time too
#else
EX_HOT ticks ticks_now() noexcept { return clock::now().time_since_epoch().count(); }
#endif

EX_INLINE constexpr ticks earlier(ticks one, ticks other) noexcept { return one < other ? one : other; }

inline ticks saturating_add(ticks time, ticks delay) noexcept {
    if (delay <= 0) return time;
    return time > never - delay ? never : time + delay;
}

/// Converts a duration, rounding up so that no timer is early, and clamping so that max() stays huge.
template <class To, class Rep, class Period>
constexpr To saturating_ceil(std::chrono::duration<Rep, Period> duration) noexcept {
    if constexpr (std::is_same_v<To, decltype(duration)>) {
        return duration;
    } else {
        using rep = typename To::rep;
        const long double wanted = std::chrono::duration<long double, typename To::period>(duration).count();
        if (!(wanted < static_cast<long double>((To::max)().count()))) return (To::max)();
        if (wanted <= static_cast<long double>((To::min)().count())) return (To::min)();
        const auto whole = static_cast<rep>(wanted);
        return To(static_cast<long double>(whole) < wanted ? whole + 1 : whole);
    }
}

}  // namespace ex::detail
