// Running things at the same moment, again and again, for as long as EX_STRESS_SECONDS says.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <functional>
#include <thread>

#include "support/threads.hpp"
#include "support/values.hpp"

namespace test {

/// Calls `round(number)` until the time for one stress test is up, and at least 20 times.
template <class Round>
void repeatedly(Round round) {
    const char* setting = std::getenv("EX_STRESS_SECONDS");
    const std::chrono::duration<double> budget{setting != nullptr ? std::strtod(setting, nullptr) : 0.2};
    const auto start = std::chrono::steady_clock::now();
    for (unsigned number = 0; number < 20 || std::chrono::steady_clock::now() - start < budget; ++number)
        round(number);
}

/// The seed of a random test's first round.
inline unsigned first_seed() {
    const char* setting = std::getenv("EX_STRESS_SEED");
    return static_cast<unsigned>(setting != nullptr ? std::strtoul(setting, nullptr, 10) : 0);
}

/// A delay of a few nanoseconds for each turn, to move one thread against another.
inline void dawdle(unsigned turns) noexcept {
    for (std::atomic<unsigned> done{0}; done.fetch_add(1, std::memory_order_relaxed) < turns;) {
    }
}

/// A delay that, over successive rounds, meets a waiting thread while it spins, as it falls asleep, and
/// after.
inline void idle_for_round(unsigned round) noexcept {
    if (round % 64 == 63) std::this_thread::sleep_for(std::chrono::microseconds(round % 300));
    dawdle((round * 37) % (round % 4 == 0 ? 16'384 : 256));
}

/// Waits for a condition, and ends the program if it never comes: the waiter's stack cannot be unwound then.
template <class Ready>
void wait_until(Ready ready) noexcept {
    for (int spins = 0; spins < 500; ++spins) {
        if (ready()) return;
    }
    if (!eventually(ready)) broken("something that had to happen did not");
}

/// A second thread that stays awake between rounds, so that its action really overlaps this thread's.
class rival {
public:
    rival() = default;
    rival(rival&&) = delete;
    ~rival() {
        stage_ = stage::quit;
        thread_.join();
    }

    /// Runs the two at once, with a skew that differs from call to call, and returns when both have.
    void race(const std::function<void()>& here, const std::function<void()>& there) {
        seed_ = (seed_ * 1'664'525U) + 1'013'904'223U;
        const unsigned skew = (seed_ >> 16U) % ((seed_ >> 30U) == 0 ? 1024 : 64);
        const bool delay_here = ((seed_ >> 29U) & 1U) != 0;
        action_ = &there;
        delay_ = delay_here ? 0 : skew;
        stage_ = stage::posted;
        wait_until([this] { return stage_ != stage::posted; });
        if (delay_here) dawdle(skew);
        here();
        wait_until([this] { return stage_ == stage::idle; });
    }

private:
    enum class stage { idle, posted, running, quit };

    void serve() {
        for (;;) {
            wait_until([this] { return stage_ != stage::idle; });
            if (stage_ == stage::quit) return;
            stage_ = stage::running;
            dawdle(delay_);
            (*action_)();
            stage_ = stage::idle;
        }
    }

    std::atomic<stage> stage_{stage::idle};
    const std::function<void()>* action_ = nullptr;
    unsigned delay_ = 0;
    unsigned seed_ = 1;
    std::thread thread_{[this] { serve(); }};
};

}  // namespace test
