// The synchronisation primitives that the library uses. A model checker swaps in its own by defining
// EX_SYNC_HEADER as a header that declares the same names.
#pragma once

#ifdef EX_SYNC_HEADER
#include EX_SYNC_HEADER
#else

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

#include <ex/detail/config.hpp>

namespace ex::detail {

using std::atomic;
using std::condition_variable;
using std::mutex;
using std::thread;
using mutex_lock = std::unique_lock<std::mutex>;
using thread_id = std::thread::id;

inline thread_id current_thread() noexcept { return std::this_thread::get_id(); }

/// Paces a thread that polls for something another thread is about to do.
class backoff {
public:
    /// Lets a moment pass. It spins at first and then yields, since the other thread may need this core.
    void pause() noexcept {
        if (rounds_ < spins) {
            relax_processor();
        } else if (rounds_ < spins + yields) {
            std::this_thread::yield();
        } else {
            std::this_thread::sleep_for(std::chrono::microseconds(50));
            return;
        }
        ++rounds_;
    }

    /// True once polling has cost about as much as going to sleep would.
    [[nodiscard]] bool should_sleep() const noexcept { return rounds_ >= spins + yields; }

private:
    static constexpr int spins = 64;
    static constexpr int yields = 64;
    int rounds_ = 0;
};

}  // namespace ex::detail

#endif
