// The standard library's threads, atomics and clock, under names that a model checker can replace. It defines
// EX_SYNC_HEADER as a header that declares the same names.
#pragma once

#ifdef EX_SYNC_HEADER
#include EX_SYNC_HEADER
#else

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

#include <ex/detail/backoff.hpp>
#include <ex/detail/clock.hpp>

namespace ex::detail {

using std::atomic;
using std::condition_variable;
using std::mutex;
using std::thread;

inline thread::id current_thread() noexcept { return std::this_thread::get_id(); }
inline time_point current_time() noexcept { return clock::now(); }

}  // namespace ex::detail

#endif
