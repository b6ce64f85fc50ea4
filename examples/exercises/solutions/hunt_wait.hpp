// The fix for ../hunt_wait.hpp.
#pragma once

#include <condition_variable>
#include <mutex>

namespace mine {

/// Lets one thread wait until another is done.
class event {
public:
    void set() {
        // Once the mutex is free, the waiter can see the flag, return, and destroy `changed_`.
        const std::lock_guard lock(mutex_);
        happened_ = true;
        changed_.notify_one();
    }

    void wait() {
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [this] { return happened_; });
    }

private:
    std::mutex mutex_;
    std::condition_variable changed_;
    bool happened_ = false;
};

}  // namespace mine
