// Bug hunt: a `sync_wait` keeps this event on its stack, and returns as soon as wait() does. About once a
// month the program crashes in the thread that called set(). Find out why, and check your fix with
//
//     cmake -P examples/exercises/check.cmake hunt_wait
#pragma once

#include <condition_variable>
#include <mutex>

namespace mine {

/// Lets one thread wait until another is done.
class event {
public:
    void set() {
        {
            const std::lock_guard lock(mutex_);
            happened_ = true;
        }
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
