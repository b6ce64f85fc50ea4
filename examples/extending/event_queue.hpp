// Stands in for the event queue of a GUI toolkit or a game engine. It knows nothing of senders.
#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>

class event_queue {
public:
    using clock = std::chrono::steady_clock;
    using handler = void(void* data);

    /// Any thread may call this. The handler runs later, inside run().
    void post(handler* function, void* data) {
        const std::lock_guard guard(mutex_);
        events_.push_back({function, data});
        posted_.notify_one();
    }

    /// There is one alarm, and this replaces it. Only a handler may call it.
    void set_alarm(clock::time_point time, handler* function, void* data) {
        alarm_time_ = time;
        alarm_ = {function, data};
    }

    /// Runs handlers until one of them calls quit().
    void run() {
        while (!has_quit_) {
            const event next = wait_for_event();
            next.function(next.data);
        }
    }

    void quit() { has_quit_ = true; }

private:
    struct event {
        handler* function = nullptr;
        void* data = nullptr;
    };

    event wait_for_event() {
        std::unique_lock lock(mutex_);
        while (true) {
            if (alarm_.function != nullptr && alarm_time_ <= clock::now()) {
                events_.push_back(alarm_);
                alarm_ = {};
            }
            if (!events_.empty()) break;
            if (alarm_.function == nullptr) {
                posted_.wait(lock);
            } else {
                posted_.wait_until(lock, alarm_time_);
            }
        }
        const event next = events_.front();
        events_.pop_front();
        return next;
    }

    std::mutex mutex_;
    std::condition_variable posted_;
    std::deque<event> events_;
    event alarm_;
    clock::time_point alarm_time_;
    bool has_quit_ = false;
};
