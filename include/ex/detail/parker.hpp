#pragma once

#include <utility>

#include <ex/detail/clock.hpp>
#include <ex/detail/sync.hpp>

namespace ex::detail {

/// Where one thread sleeps until another wakes it. A wake-up that comes early is not lost.
class parker {
public:
    /// Returns true if woken, and false if the deadline came first. It may give up early.
    bool park(time_point deadline = never) noexcept {
        std::unique_lock lock(mutex_);
        if (deadline == never) {
            while (!woken_) wake_.wait(lock);
        } else if (!woken_) {
            // Some systems overflow on a distant deadline, be it past or future.
            constexpr duration day = 86'400'000'000 * microsecond;
            const time_point now = detail::current_time();
            wake_.wait_until(lock, deadline < now ? now : detail::earlier(deadline, now + day));
        }
        return std::exchange(woken_, false);
    }

    void unpark() noexcept {
        // Notify under the lock: once that is released, the sleeper may destroy this object.
        const std::lock_guard lock(mutex_);
        woken_ = true;
        wake_.notify_one();
    }

private:
    mutex mutex_;
    condition_variable wake_;
    bool woken_ = false;
};

}  // namespace ex::detail
