// Putting workers to sleep and waking them, with no wake-up lost and few wasted.
//
// A worker is busy, searching or asleep. Waking one costs a system call, so new work does that only if no
// worker is searching; a searcher, when it stops, is responsible for the work that counted on it.
//
// Woken work is not urgent enough for that. While there is some, one sleeper is a watcher, which soon wakes
// by itself to see whether any is being kept waiting.
//
// Whoever adds work publishes it and then reads the counts; a searcher changes the counts and then looks for
// work. All four steps are sequentially consistent, so at least one of the two sees the other.
#pragma once

#include <cstddef>
#include <cstdint>

#include <ex/detail/clock.hpp>
#include <ex/detail/config.hpp>
#include <ex/detail/intrusive_list.hpp>
#include <ex/detail/parker.hpp>
#include <ex/detail/sync.hpp>

namespace ex::detail {

struct sleeper {
    parker parked;
    bool is_watcher = false;
    sleeper* next = nullptr;
    sleeper* previous = nullptr;
};

class idle_workers {
public:
    /// Call after publishing work that `wanted` workers could share. It wakes one, unless so many are
    /// searching.
    EX_HOT void notify(std::size_t wanted = 1) noexcept {
        if (needs_waking(counts_.load(std::memory_order_seq_cst), wanted)) wake_one(wanted);
    }

    /// Whether a worker must be woken to look at woken work, because none is searching or watching.
    [[nodiscard]] EX_HOT bool lacks_watcher() const noexcept {
        const std::uint64_t counts = counts_.load(std::memory_order_seq_cst);
        return counts != 0 && counts % one_sleeping == 0;
    }

    [[nodiscard]] std::size_t sleepers() const noexcept {
        return static_cast<std::size_t>(counts_.load(std::memory_order_seq_cst) / one_sleeping);
    }

    [[nodiscard]] std::size_t searchers() const noexcept {
        return static_cast<std::size_t>(counts_.load(std::memory_order_relaxed) % one_watching);
    }

    /// How many are asleep or searching.
    [[nodiscard]] std::size_t count() const noexcept {
        const std::uint64_t counts = counts_.load(std::memory_order_relaxed);
        return static_cast<std::size_t>(counts / one_sleeping + counts % one_watching);
    }

    /// For a worker that has yet to start. It begins by parking.
    void add_sleeper(sleeper& added) noexcept {
        counts_.fetch_add(one_sleeping, std::memory_order_relaxed);
        sleepers_.push_back(&added);
    }

    void begin_search() noexcept { counts_.fetch_add(one_searching, std::memory_order_seq_cst); }

    /// Returns true if others sleep and none searches. The caller must then wake one if it sees more work.
    [[nodiscard]] bool end_search() noexcept {
        return needs_waking(counts_.fetch_sub(one_searching, std::memory_order_seq_cst) - one_searching);
    }

    /// The time by which some sleeper will wake of itself. A timer before that counts as work.
    [[nodiscard]] time_point watched_deadline() const noexcept {
        return watched_.load(std::memory_order_seq_cst);
    }

    /// A searcher sleeps, and is a searcher again on return. `wake_by()` is its last look for work: it gives
    /// `long_ago` if there is some, or else when to wake. `next_look` is when a watcher should wake. The
    /// result is false if the sleep ended only because the time had come.
    template <class WakeBy>
    bool sleep(sleeper& self, WakeBy wake_by, time_point next_look = never) noexcept {
        std::unique_lock lock(mutex_);
        self.is_watcher = next_look < watched_.load(std::memory_order_relaxed);
        counts_.fetch_add(change_to_sleeping(self), std::memory_order_seq_cst);
        time_point deadline = detail::earlier(wake_by(), next_look);
        if (deadline == long_ago) {
            counts_.fetch_sub(change_to_sleeping(self), std::memory_order_seq_cst);
            return true;
        }
        if (deadline < watched_.load(std::memory_order_relaxed)) {
            // One sleeper keeps the time for all. It is the last to be woken for a job.
            watched_.store(deadline, std::memory_order_seq_cst);
            timekeeper_ = &self;
            sleepers_.push_front(&self);
        } else {
            deadline = never;
            sleepers_.push_back(&self);
        }
        if (closer_ != nullptr) closer_->unpark();
        lock.unlock();

        if (self.parked.park(deadline)) return true;
        if (withdraw(self)) return false;
        self.parked.park();  // someone has picked this sleeper, and is about to unpark it
        return true;
    }

    /// Wakes `target` if it is asleep.
    void wake(sleeper& target) noexcept {
        if (withdraw(target)) target.parked.unpark();
    }

    /// For the thread that closes the pool. Blocks until `look_again_at()` gives `long_ago`. That is asked
    /// under the lock, each time a worker falls asleep, and at the latest at the time that it gave before.
    template <class LookAgainAt>
    void wait_as_closer(LookAgainAt look_again_at) noexcept {
        parker parked;
        std::unique_lock lock(mutex_);
        closer_ = &parked;
        for (time_point next = look_again_at(); next != long_ago; next = look_again_at()) {
            lock.unlock();
            parked.park(next);
            lock.lock();
        }
        closer_ = nullptr;
    }

    /// Makes a change under the lock, and has wait_as_closer() ask again.
    template <class Change>
    void tell_closer(Change change) noexcept {
        const std::lock_guard lock(mutex_);
        change();
        if (closer_ != nullptr) closer_->unpark();
    }

private:
    static constexpr std::uint64_t one_searching = 1;
    static constexpr std::uint64_t one_watching = std::uint64_t{1} << 20U;
    static constexpr std::uint64_t one_sleeping = std::uint64_t{1} << 40U;

    EX_HOT static bool needs_waking(std::uint64_t counts, std::size_t wanted = 1) noexcept {
        return counts >= one_sleeping && counts % one_watching < wanted;
    }

    static std::uint64_t change_to_sleeping(const sleeper& searcher) noexcept {
        return one_sleeping + (searcher.is_watcher ? one_watching : 0) - one_searching;
    }

    EX_COLD void wake_one(std::size_t wanted) noexcept {
        std::unique_lock lock(mutex_);
        if (!needs_waking(counts_.load(std::memory_order_seq_cst), wanted)) return;
        sleeper* chosen = sleepers_.pop_back();  // the latest to sleep has the warmest cache
        count_as_searching(*chosen);
        lock.unlock();
        chosen->parked.unpark();
    }

    /// Takes a sleeper off the list. False if it is not on it.
    bool withdraw(sleeper& target) noexcept {
        const std::lock_guard lock(mutex_);
        if (!sleepers_.contains(&target)) return false;
        count_as_searching(*sleepers_.remove(&target));
        return true;
    }

    void count_as_searching(const sleeper& woken) noexcept {
        counts_.fetch_sub(change_to_sleeping(woken), std::memory_order_seq_cst);
        if (timekeeper_ == &woken) {
            timekeeper_ = nullptr;
            watched_.store(never, std::memory_order_seq_cst);
        }
    }

    alignas(cache_line) atomic<std::uint64_t> counts_{0};
    alignas(cache_line) atomic<time_point> watched_{never};
    mutex mutex_;  // guards the rest, and changes to the deadline and to the count of sleepers
    intrusive_list<sleeper> sleepers_;
    const sleeper* timekeeper_ = nullptr;
    parker* closer_ = nullptr;
};

}  // namespace ex::detail
