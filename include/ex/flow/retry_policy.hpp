// How often `retry` tries again, and how long it pauses in between.
#pragma once

#include <chrono>
#include <cstdint>
#include <stdexcept>
#include <type_traits>

#include <ex/core/errors/mistake.hpp>
#include <ex/detail/clock.hpp>
#include <ex/detail/exceptions.hpp>
#include <ex/detail/sync.hpp>
#include <ex/time/sleep.hpp>

namespace ex {

struct retry_t;

namespace detail {

/// Takes a duration of any unit. One too long to count in the clock's ticks becomes the longest there is.
struct any_duration : clock::duration {
    template <class Rep, class Period>
    constexpr any_duration(std::chrono::duration<Rep, Period> length) noexcept  // NOLINT: `.delay = 1s`
        : clock::duration(detail::saturating_ceil<clock::duration>(length)) {}

    template <class Number>
        requires std::is_arithmetic_v<Number>
    any_duration(Number /*number*/) : clock::duration(0) {  // NOLINT: `.delay = 100`
        detail::report<mistake<retry_t, why::expected_a_duration_such_as_100ms, Number>>();
    }
};

struct jitter_fraction {
    constexpr jitter_fraction(double given) : value(given) {  // NOLINT: `.jitter = 0.5`
        if (given >= 0 && given <= 1) return;
        detail::throw_exception(std::invalid_argument("ex::retry: jitter must be from 0 to 1"));
    }
    constexpr operator double() const noexcept { return value; }  // NOLINT: it reads as a number

    double value;
};

}  // namespace detail

/// How often and how soon `retry` tries again.
struct retry_policy {
    int attempts = 3;                                                   ///< in all; at least one is made
    detail::any_duration delay = detail::clock::duration::zero();       ///< before the second attempt
    double factor = 1;                                                  ///< by which each delay grows
    detail::any_duration max_delay = (detail::clock::duration::max)();  ///< the cap on a delay
    detail::jitter_fraction jitter = 0;  ///< the most that is taken off a pause
    std::uint64_t seed = 0;              ///< for the jitter; zero picks one
};

namespace detail {

/// A number from 0 up to 1, by the SplitMix64 generator. <random> would cost every program more to compile.
inline double next_random(std::uint64_t& state) noexcept {
    std::uint64_t bits = state += 0x9E3779B97F4A7C15U;
    bits = (bits ^ (bits >> 30U)) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ (bits >> 27U)) * 0x94D049BB133111EBU;
    return static_cast<double>((bits ^ (bits >> 31U)) >> 11U) * 0x1p-53;
}

/// The length of the next pause. `policy` is an operation's own copy, and becomes that for the pause after.
inline duration take_pause(retry_policy& policy) noexcept {
    using exact = std::chrono::duration<long double, clock::period>;
    const duration full = policy.delay < policy.max_delay ? policy.delay : policy.max_delay;
    policy.delay = exact(policy.delay) * policy.factor - exact(0.5);  // since the assignment rounds up
    if (policy.jitter == 0 || full.count() <= 0) return full;

    // The time tells processes apart, and the address tells operations apart that fail at the same time.
    if (policy.seed == 0) {
        policy.seed =
            static_cast<std::uint64_t>(detail::current_time().time_since_epoch().count()) ^
            (std::uint64_t{reinterpret_cast<std::uintptr_t>(&policy)} << 16U);  // NOLINT: as a number
    }
    return detail::saturating_ceil<duration>(exact(full) *
                                             (1 - policy.jitter * detail::next_random(policy.seed)));
}

}  // namespace detail
}  // namespace ex
