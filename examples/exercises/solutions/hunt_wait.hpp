// The fix for ../hunt_wait.hpp.
#pragma once

#include <condition_variable>
#include <mutex>

namespace mine {

/// Lets one thread wait until another is done. The check passes types that make bad luck certain.
template <class Mutex = std::mutex, class Condition = std::condition_variable>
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
    Mutex mutex_;
    Condition changed_;
    bool happened_ = false;
};

}  // namespace mine
