// Runs a few threads in every order, one thread at a time. So a race shows on each run, and not by luck.
//
// A thread can lose its turn only at a `switch_point()`, which the types in watched_std.hpp call. The turn is
// passed with fences, which ThreadSanitizer does not see, so it still reports what the answer leaves
// unordered.
#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <thread>
#include <vector>

#include "check.hpp"

namespace check {

/// A number that only the thread whose turn it is may change.
class cell {
public:
    operator std::size_t() const noexcept { return value_.load(std::memory_order_relaxed); }  // NOLINT
    void set(std::size_t value) noexcept { value_.store(value, std::memory_order_relaxed); }
    void add_one() noexcept { set(*this + 1); }

private:
    std::atomic<std::size_t> value_{0};
};

class turns {
public:
    /// Calls `test`, which calls run(), once for each order.
    static void for_every_order(const std::function<void()>& test) {
        path_length.set(0);
        do {
            test();
        } while (take_next_path());
    }

    static void run(const std::vector<std::function<void()>>& bodies) {
        for (cell* each : {&depth, &steps, &interruptions, &false_wakes}) each->set(0);
        for (std::size_t index = 0; index != most_threads; ++index)
            states[index].set(index < bodies.size() ? ready : ended);
        turn.set(nobody);
        std::vector<std::thread> threads;
        threads.reserve(bodies.size());
        for (std::size_t index = 0; index != bodies.size(); ++index) {
            threads.emplace_back([&bodies, index] {
                self = index;
                await_turn();
                bodies[index]();
                states[self].set(ended);
                pass_turn();
            });
        }
        pass_turn();
        for (std::thread& each : threads) each.join();
    }

    static void switch_point() {
        if (self == nobody) return;
        steps.add_one();
        if (steps > most_steps) fail("a thread keeps polling, where it should sleep");
        pass_turn();
        await_turn();
    }

    static void sleep_on(const void* object) {
        if (self == nobody) fail("the only thread waits for itself");
        states[self].set(reinterpret_cast<std::uintptr_t>(object));  // NOLINT: the address is only compared
        switch_point();
    }

    static void wake(const void* object, bool only_one) {
        for (cell& state : states) {
            if (state != reinterpret_cast<std::uintptr_t>(object)) continue;  // NOLINT: as above
            state.set(ready);
            if (only_one) return;
        }
    }

    /// Returns when no other thread can go on.
    static void let_others_sleep() {
        states[self].set(last);
        switch_point();
        states[self].set(ready);
    }

    /// A condition variable may wake with no notification. Once in a run is enough to show the fault.
    static bool wakes_for_nothing() {
        if (self == nobody || false_wakes != 0 || choose(2) == 0) return false;
        false_wakes.add_one();
        return true;
    }

private:
    static constexpr std::size_t most_threads = 3, nobody = most_threads, most_steps = 1000;

    /// Nearly all races need no more than this, and it keeps the number of orders small.
    static constexpr std::size_t most_interruptions = 2;

    /// A thread that has had so many steps in a row must let another go, in case it spins on a lock.
    static constexpr std::size_t longest_turn = 100;

    // A thread's state is one of these, or the address of what it sleeps on.
    static constexpr std::size_t ready = 0, ended = 1, last = 2;

    static void pass_turn() {
        std::array<std::size_t, most_threads> able{};
        std::size_t count = 0;
        const bool can_stay = self != nobody && states[self] == ready;
        const bool must_leave = can_stay && steps % longest_turn == 0;
        if (can_stay && !must_leave) able[count++] = self;
        for (std::size_t index = 0; index != most_threads; ++index) {
            const bool may_interrupt = !can_stay || must_leave || interruptions < most_interruptions;
            if (index != self && states[index] == ready && may_interrupt) able[count++] = index;
        }
        if (count == 0 && can_stay) return;
        const std::size_t next = count != 0 ? able[choose(count)] : last_resort();
        if (can_stay && next != self) interruptions.add_one();
        std::atomic_thread_fence(std::memory_order_seq_cst);
        turn.set(next);
    }

    static std::size_t last_resort() {
        bool all_have_ended = true;
        for (std::size_t index = 0; index != most_threads; ++index) {
            if (states[index] == last) return index;
            all_have_ended = all_have_ended && states[index] == ended;
        }
        if (!all_have_ended)
            fail("a thread sleeps for ever: a wake-up was lost, or a lock is never released");
        return nobody;
    }

    static void await_turn() {
        for (int tries = 0; turn != self; ++tries) {
            if (tries > 100) std::this_thread::sleep_for(std::chrono::microseconds(20));
        }
        std::atomic_thread_fence(std::memory_order_seq_cst);
    }

    /// Follows the path of the run before as far as it goes, and then takes the first of each choice.
    static std::size_t choose(std::size_t count) {
        if (count == 1) return 0;
        if (depth == path_length) {
            chosen.at(depth).set(0);
            choices.at(depth).set(count);
            path_length.add_one();
        }
        depth.add_one();
        return chosen[depth - 1] % count;
    }

    static bool take_next_path() {
        while (path_length != 0 && chosen[path_length - 1] + 1 == choices[path_length - 1])
            path_length.set(path_length - 1);
        if (path_length != 0) chosen[path_length - 1].add_one();
        return path_length != 0;
    }

    static inline thread_local std::size_t self = nobody;
    static inline std::array<cell, most_threads> states;
    static inline std::array<cell, 2 * most_steps> chosen, choices;
    static inline cell turn, steps, interruptions, false_wakes, depth, path_length;
};

}  // namespace check
