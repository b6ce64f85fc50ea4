// The standard library's threads, atomics and clock, under names that a model checker can replace. It defines
// EX_SYNC_HEADER as a header that declares the same names.
#pragma once

#ifdef EX_SYNC_HEADER
#include EX_SYNC_HEADER
#else

#include <atomic>
#include <condition_variable>
#include <ctime>
#include <mutex>
#include <thread>

#include <ex/detail/backoff.hpp>
#include <ex/detail/clock.hpp>
#include <ex/detail/config.hpp>

namespace ex::detail {

using std::atomic;
using std::condition_variable;
using std::mutex;
using std::thread;

inline thread::id current_thread() noexcept { return std::this_thread::get_id(); }
inline time_point current_time() noexcept { return clock::now(); }

/// This is asked at every job and await, mostly of a time that is far off. Linux has a clock that is much
/// quicker to read, and is behind by a tick of at most 10 ms, or a few if a core stalls.
inline bool clock_has_reached(time_point time) noexcept {
#ifdef __linux__
    constexpr duration ten_ticks = 100'000 * microsecond;
    if (timespec coarse; clock_gettime(CLOCK_MONOTONIC_COARSE, &coarse) == 0) {
        const duration read = std::chrono::seconds(coarse.tv_sec) + std::chrono::nanoseconds(coarse.tv_nsec);
        if (time_point(read + ten_ticks) < time) return false;
    }
#endif
    return time <= detail::current_time();
}

EX_INLINE bool has_come(time_point time) noexcept { return time != never && detail::clock_has_reached(time); }

}  // namespace ex::detail

#endif
