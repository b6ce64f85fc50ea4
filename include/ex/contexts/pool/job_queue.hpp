// The jobs of one worker.
#pragma once

#include <cstddef>
#include <mutex>

#include <ex/contexts/pool/turn_taking.hpp>
#include <ex/detail/clock.hpp>
#include <ex/detail/config.hpp>
#include <ex/detail/intrusive_list.hpp>
#include <ex/detail/spin_lock.hpp>
#include <ex/detail/sync.hpp>
#include <ex/kit/storage.hpp>

namespace ex::detail {

/// Holds two kinds of job. Those that the worker queued itself run newest first: their data is still in
/// the cache, and recursive work stays depth-first, which bounds its memory. Those that arrived from
/// elsewhere run in order. A thief takes the oldest, which in recursive work is the biggest.
///
/// The lock is the worker's own, so it is contended only during a theft.
class alignas(cache_line) job_queue {
public:
    /// How long a lone job is left to its worker: about what it costs to move work between cores.
    static constexpr duration patience = 10 * microsecond;

    /// Sequentially consistent, as is the store that makes it true: see idle_workers.
    [[nodiscard]] bool has_jobs() const noexcept {
        return fullness_.load(std::memory_order_seq_cst) != empty;
    }

    EX_HOT void push(kit::job& work) noexcept {
        const changing guard(*this);
        own_.push_back(&work);
        ++own_count_;
    }

    void accept(intrusive_list<kit::job>& jobs) noexcept {
        if (jobs.empty()) return;
        const changing guard(*this);
        arrivals_.append(jobs);
    }

    /// The worker's next job, or null.
    EX_HOT kit::job* pop() noexcept {
        if (!has_jobs()) return nullptr;
        const changing guard(*this);
        noticed_at_.store(never, std::memory_order_relaxed);
        return own_.empty() ? arrivals_.pop_front() : take_own(own_.pop_back());
    }

    /// A job that pop() would keep waiting, or null. The worker asks now and then, so that none starves.
    kit::job* pop_overdue() noexcept {
        const changing guard(*this);
        arrivals_turn_ = !arrivals_turn_;
        if (!arrivals_.empty() && (arrivals_turn_ || own_.empty())) return arrivals_.pop_front();
        const turn_taking::step step = turns_.next(own_count_);
        if (step == turn_taking::step::send_newest_back) own_.push_front(own_.pop_back());
        return step == turn_taking::step::run_oldest ? take_own(own_.pop_front()) : nullptr;
    }

    /// Moves some of the oldest jobs to `stolen`. A lone job is most likely what its worker runs next, with
    /// the data in its cache, so that is taken only once it has been neglected.
    void steal(intrusive_list<kit::job>& stolen) noexcept {
        const fullness level = fullness_.load(std::memory_order_relaxed);
        if (level == several || (level == lone_job && is_neglected())) take_oldest(stolen);
    }

    /// Steals only from a worker that has taken no job for a while: it may be blocked.
    void steal_if_neglected(intrusive_list<kit::job>& stolen) noexcept {
        if (has_jobs() && is_neglected()) take_oldest(stolen);
    }

private:
    using fullness = unsigned char;
    static constexpr fullness empty = 0;
    static constexpr fullness lone_job = 1;
    static constexpr fullness several = 2;

    /// Holds the lock, and at the end tells the other workers if the queue's fullness has changed.
    struct changing {
        EX_HOT explicit changing(job_queue& changed) noexcept : queue(changed), guard(changed.lock_) {}
        EX_HOT ~changing() {
            const fullness level = queue.measure();
            if (queue.fullness_.load(std::memory_order_relaxed) != level) queue.publish(level);
        }

        job_queue& queue;
        std::lock_guard<spin_lock> guard;
    };

    static constexpr std::size_t largest_theft = 16;
    static constexpr std::size_t jobs_per_stolen_job = 32;  // a recursion is rarely deeper than this

    /// The first thief to ask starts the clock, and pop() stops it. This is a hint, so it is relaxed.
    bool is_neglected() noexcept {
        const time_point now = detail::current_time();
        const time_point since = noticed_at_.load(std::memory_order_relaxed);
        if (since == never) noticed_at_.store(now, std::memory_order_relaxed);
        return since != never && now - since >= patience;
    }

    /// Takes several jobs if there are many, so that thieves come less often.
    void take_oldest(intrusive_list<kit::job>& stolen) noexcept {
        const changing guard(*this);
        std::size_t taken = 0;
        for (; taken < largest_theft && !arrivals_.empty(); ++taken) stolen.push_back(arrivals_.pop_front());
        const std::size_t share = taken != 0 ? 0 : 1 + own_count_ / jobs_per_stolen_job;
        for (; taken < largest_theft && taken < share && !own_.empty(); ++taken) {
            stolen.push_back(take_own(own_.pop_front()));
        }
    }

    kit::job* take_own(kit::job* work) noexcept {
        if (work != nullptr) --own_count_;
        return work;
    }

    [[nodiscard]] fullness measure() const noexcept {
        if (own_count_ > 1 || !arrivals_.empty()) return several;
        return own_count_ == 1 ? lone_job : empty;
    }

    EX_COLD void publish(fullness level) noexcept {
        fullness_.store(level, std::memory_order_seq_cst);
        noticed_at_.store(never, std::memory_order_relaxed);
    }

    atomic<time_point> noticed_at_{never};
    atomic<fullness> fullness_{empty};
    spin_lock lock_;  // guards the rest, and writes to fullness_
    bool arrivals_turn_ = false;
    intrusive_list<kit::job> own_;
    intrusive_list<kit::job> arrivals_;
    std::size_t own_count_ = 0;
    turn_taking turns_;
};

/// Where threads outside the pool leave jobs, without a lock.
class alignas(cache_line) job_inbox {
public:
    [[nodiscard]] bool has_jobs() const noexcept {
        return newest_.load(std::memory_order_seq_cst) != nullptr;
    }

    // Sequentially consistent for idle_workers; as a release it pairs with the acquire in take_all().
    void push(kit::job& work) noexcept {
        kit::job* newest = nullptr;  // a guess, since reading first would fetch a searcher's cache line twice
        do {
            work.next = newest;
        } while (!newest_.compare_exchange_weak(newest, &work, std::memory_order_seq_cst,
                                                std::memory_order_relaxed));
    }

    void take_all(intrusive_list<kit::job>& jobs) noexcept {
        if (has_jobs()) jobs.append_stack(newest_.exchange(nullptr, std::memory_order_acquire));
    }

private:
    atomic<kit::job*> newest_{nullptr};
};

}  // namespace ex::detail
