#include <hunt_wait.hpp>

#include <chrono>
#include <memory>

#include "check.hpp"

namespace {

using namespace std::chrono_literals;

thread_local bool is_setter = false;
std::atomic<bool> waiter_is_waiting = false;
std::atomic<bool> event_is_gone = false;
std::atomic<bool> notified = false;

/// The setter loses its processor right after it unlocks, as it may on any busy machine.
class unlucky_mutex {
public:
    void lock() { mutex_.lock(); }

    void unlock() {
        mutex_.unlock();
        for (int i = 0; is_setter && !event_is_gone && i < 5000; ++i) std::this_thread::sleep_for(1ms);
    }

private:
    std::mutex mutex_;
};

/// Wakes without being notified, as any condition variable may.
struct restless_condition {
    template <class Lock>
    void wait(Lock& lock) {
        waiter_is_waiting = true;
        lock.unlock();
        std::this_thread::sleep_for(1ms);
        lock.lock();
    }

    template <class Lock, class Predicate>
    void wait(Lock& lock, Predicate ready) {
        while (!ready()) wait(lock);
    }

    static void notify_all() { notify_one(); }
    static void notify_one() {
        check::expect(!event_is_gone, "set() used the condition variable after the waiter had destroyed it");
        notified = true;
    }
};

}  // namespace

int main() {
    check::rule("the waiter may destroy the event as soon as wait() returns");
    auto event = std::make_unique<mine::event<unlucky_mutex, restless_condition>>();
    std::atomic<bool> setting = false;
    std::jthread setter([&, target = event.get()] {
        is_setter = true;
        while (!waiter_is_waiting) std::this_thread::yield();
        std::this_thread::sleep_for(10ms);
        setting = true;
        target->set();
    });
    event->wait();
    check::expect(setting, "wait() returned before set() was called");
    event.reset();
    event_is_gone = true;
    setter.join();
    check::expect(notified, "set() did not notify, so a real waiter would sleep for ever");
}
