#pragma once

#include <ex/detail/clock.hpp>
#include <ex/detail/sync.hpp>

namespace ex::detail {

/// Where one thread sleeps until another wakes it. A wake-up that comes early is not lost.
class parker {
public:
    /// Returns true if woken, and false if the deadline came first. It may give up early.
    bool park(ticks deadline = never) noexcept {
        mutex_lock lock(mutex_);
        if (deadline == never) {
            while (!woken_) wake_.wait(lock);
        } else if (!woken_) {
            // Some systems overflow on a distant deadline.
            constexpr ticks day = 86'400'000'000 * microsecond;
            const ticks latest = detail::ticks_now() + day;
            detail::wait_until(wake_, lock, deadline < latest ? deadline : latest);
        }
        const bool woken = woken_;
        woken_ = false;
        return woken;
    }

    void unpark() noexcept {
        // Notify under the lock: once that is released, the sleeper may destroy this object.
        const mutex_lock lock(mutex_);
        woken_ = true;
        wake_.notify_one();
    }

private:
    mutex mutex_;
    condition_variable wake_;
    bool woken_ = false;
};

}  // namespace ex::detail
