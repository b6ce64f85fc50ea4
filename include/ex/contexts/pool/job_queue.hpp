// The jobs of one worker.
#pragma once

#include <cstddef>

#include <ex/detail/config.hpp>
#include <ex/detail/intrusive_list.hpp>
#include <ex/detail/job.hpp>
#include <ex/detail/spin_lock.hpp>
#include <ex/detail/sync.hpp>

namespace ex::detail {

/// Holds two kinds of job. Those that the worker queued itself run newest first: their data is still in
/// the cache, and recursive work stays depth-first, which bounds its memory. Those that arrived from
/// elsewhere run in order. A thief takes the oldest, which in recursive work is the biggest.
///
/// The lock is the worker's own, so it is contended only during a theft.
class alignas(cache_line) job_queue {
public:
    /// Sequentially consistent, as is the store that makes it true: see idle_workers.
    [[nodiscard]] bool has_jobs() const noexcept { return has_jobs_.load(std::memory_order_seq_cst); }

    void push(job& work) noexcept {
        lock_.lock();
        own_.push_back(&work);
        ++own_count_;
        unlock_after_adding();
    }

    void accept(intrusive_list<job>& jobs) noexcept {
        if (jobs.empty()) return;
        lock_.lock();
        arrivals_.append(jobs);
        unlock_after_adding();
    }

    /// The worker's next job, or null.
    job* pop() noexcept {
        if (!has_jobs_.load(std::memory_order_relaxed)) return nullptr;
        lock_.lock();
        neglected_ = false;
        return unlock_with(own_.empty() ? arrivals_.pop_front() : take_own(own_.pop_back()));
    }

    job* pop_own() noexcept {
        if (!has_jobs_.load(std::memory_order_relaxed)) return nullptr;
        lock_.lock();
        return unlock_with(take_own(own_.pop_back()));
    }

    /// A job that pop() would keep waiting, or null. The worker asks now and then, so that none starves.
    job* pop_overdue() noexcept {
        lock_.lock();
        arrivals_turn_ = !arrivals_turn_;
        if (!arrivals_.empty() && (arrivals_turn_ || own_.empty())) return unlock_with(arrivals_.pop_front());
        // Starting the oldest job of recursive work opens a whole new branch and lengthens the queue. So
        // while that is the effect, it is done less often the longer the queue is.
        if (own_count_ > count_at_last_turn_ && ++turns_skipped_ < own_count_) return unlock_with(nullptr);
        count_at_last_turn_ = own_count_;
        turns_skipped_ = 0;
        return unlock_with(take_own(own_.pop_front()));
    }

    /// Has the worker's own jobs count as arrivals from now on.
    void disown() noexcept {
        if (!has_jobs_.load(std::memory_order_relaxed)) return;
        lock_.lock();
        own_.append(arrivals_);
        arrivals_.append(own_);
        own_count_ = 0;
        lock_.unlock();
    }

    /// Moves some of the oldest jobs to `loot`: several if there are many, so that thieves come less often.
    void steal(intrusive_list<job>& loot) noexcept {
        if (!has_jobs()) return;
        lock_.lock();
        take_loot(loot);
    }

    /// Steals only if the worker has taken no job since the last such call: it may be blocked.
    void steal_if_neglected(intrusive_list<job>& loot) noexcept {
        if (!has_jobs()) return;
        lock_.lock();
        if (neglected_) {
            take_loot(loot);
        } else {
            neglected_ = true;
            lock_.unlock();
        }
    }

private:
    static constexpr std::size_t largest_theft = 16;
    static constexpr std::size_t jobs_per_stolen_job = 32;  // a recursion is rarely deeper than this

    void take_loot(intrusive_list<job>& loot) noexcept {
        std::size_t taken = 0;
        for (; taken < largest_theft && !arrivals_.empty(); ++taken) loot.push_back(arrivals_.pop_front());
        const std::size_t share = taken != 0 ? 0 : 1 + own_count_ / jobs_per_stolen_job;
        for (; taken < largest_theft && taken < share && !own_.empty(); ++taken) {
            loot.push_back(take_own(own_.pop_front()));
        }
        unlock_with(nullptr);
    }

    job* take_own(job* work) noexcept {
        if (work != nullptr) --own_count_;
        return work;
    }

    void unlock_after_adding() noexcept {
        if (!has_jobs_.load(std::memory_order_relaxed)) has_jobs_.store(true, std::memory_order_seq_cst);
        lock_.unlock();
    }

    job* unlock_with(job* taken) noexcept {
        if (own_.empty() && arrivals_.empty()) has_jobs_.store(false, std::memory_order_relaxed);
        lock_.unlock();
        return taken;
    }

    atomic<bool> has_jobs_{false};
    spin_lock lock_;  // guards the rest, and writes to has_jobs_
    bool neglected_ = false;
    bool arrivals_turn_ = false;
    intrusive_list<job> own_;
    intrusive_list<job> arrivals_;
    std::size_t own_count_ = 0;
    std::size_t count_at_last_turn_ = 0;
    std::size_t turns_skipped_ = 0;
};

/// Where threads outside the pool leave jobs, without a lock.
class alignas(cache_line) job_inbox {
public:
    [[nodiscard]] bool has_jobs() const noexcept {
        return newest_.load(std::memory_order_seq_cst) != nullptr;
    }

    // Sequentially consistent for idle_workers; as a release it pairs with the acquire in take_all().
    void push(job& work) noexcept {
        job* newest = newest_.load(std::memory_order_relaxed);
        do {
            work.next = newest;
        } while (!newest_.compare_exchange_weak(newest, &work, std::memory_order_seq_cst,
                                                std::memory_order_relaxed));
    }

    void take_all(intrusive_list<job>& jobs) noexcept {
        if (has_jobs()) jobs.append_stack(newest_.exchange(nullptr, std::memory_order_acquire));
    }

private:
    atomic<job*> newest_{nullptr};
};

}  // namespace ex::detail
