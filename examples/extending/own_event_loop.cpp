// A scheduler with timers over someone else's event queue, built on the kit.

#include <chrono>
#include <exception>
#include <iostream>
#include <thread>

#include <ex/execution.hpp>
#include <ex/kit.hpp>

#include "event_queue.hpp"

using namespace std::chrono_literals;

/// It must outlive the queue's run(), and all work on it must have ended by then.
class event_context {
public:
    explicit event_context(event_queue& queue) noexcept : queue_(queue) {}

    ex::kit::queue_scheduler<event_context> get_scheduler() noexcept {
        return ex::kit::queue_scheduler(this);
    }

    // The scheduler uses these three members.

    void submit(ex::kit::job& work) noexcept {
        queue_.post([](void* data) { static_cast<ex::kit::job*>(data)->run(); }, &work);
    }

    void timers_changed() noexcept { queue_.post(&run_timers, this); }

    ex::kit::timer_queue timers;

private:
    static void run_timers(void* data) {
        auto& self = *static_cast<event_context*>(data);
        ex::kit::timer_queue::round round;
        while (ex::kit::job* due = self.timers.take_due(round)) due->run();
        if (!self.timers.empty()) self.queue_.set_alarm(self.timers.earliest(), &run_timers, data);
    }

    event_queue& queue_;
};

ex::task<> count_down(ex::thread_pool& pool) {
    const std::thread::id own_thread = std::this_thread::get_id();
    for (int left = 3; left > 0; --left) {
        std::cout << left << '\n';
        co_await ex::sleep_for(5ms);
    }

    co_await ex::schedule(pool.get_scheduler());
    std::cout << "back on the queue's thread: " << (std::this_thread::get_id() == own_thread ? "yes" : "no")
              << '\n';

    try {
        co_await ex::timeout(ex::sleep_for(1h), 5ms);
    } catch (const ex::timeout_error&) {
        std::cout << "the long sleep was cancelled\n";
    }
}

int main() {
    event_queue queue;
    event_context context(queue);
    ex::thread_pool pool{1};
    std::thread queue_thread([&] { queue.run(); });

    ex::sync_wait(ex::starts_on(context.get_scheduler(), count_down(pool)));

    ex::sync_wait(ex::schedule(context.get_scheduler()) | ex::then([&] { queue.quit(); }));
    queue_thread.join();
}
