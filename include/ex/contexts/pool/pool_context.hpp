// The inside of a thread_pool: how work reaches its seats, and how it starts and ends.
#pragma once

#include <cstddef>
#include <utility>

#include <ex/contexts/pool/idle_workers.hpp>
#include <ex/contexts/pool/parallel_loop.hpp>
#include <ex/contexts/pool/pool_threads.hpp>
#include <ex/contexts/pool/priority_queues.hpp>
#include <ex/contexts/pool/seat.hpp>
#include <ex/detail/config.hpp>
#include <ex/detail/exceptions.hpp>
#include <ex/detail/process.hpp>
#include <ex/kit/blocking_wait.hpp>
#include <ex/kit/context_hold.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/timer_queue.hpp>
#include <ex/kit/user_code.hpp>

namespace ex::detail {

struct parallel_domain;

class EX_PROCESS_WIDE pool_context {
    using own_thread = pool_thread<pool_context>;
    using own_seat = seat<pool_context>;

public:
    using domain = parallel_domain;

    /// `maker`, unless it is null, makes the threads and must outlive the pool.
    explicit pool_context(std::size_t size, thread_maker* maker = nullptr)
        : size_(size), seats_(new own_seat[size]), threads(maker) {
        for (std::size_t index = 0; index < size; ++index)
            seats_[index].join(*this, seats_[(index + 1) % size]);
        rollback on_failure([this] { shut_down(); });
        for (std::size_t index = 0; index < size; ++index) threads.start_first(*this, seats_[index]);
        on_failure.dismiss();
    }

    pool_context(pool_context&&) = delete;

    ~pool_context() {
        if (of_this_thread() == this) {
            kit::terminate_because(
                "a thread_pool was destroyed by one of its own workers, which it must join");
        }
        drain();
        shut_down();
    }

    [[nodiscard]] std::size_t size() const noexcept { return size_; }

    /// The pool that this thread belongs to, even if it is now in a sync_wait. Null if there is none.
    EX_INLINE static pool_context* of_this_thread() noexcept {
        return own_thread::current() != nullptr ? &own_thread::current()->pool : nullptr;
    }

    /// The pool whose job this thread is running, and not from inside a sync_wait. Null if there is none.
    static pool_context* running_here() noexcept {
        return of_this_thread() == detail::driving_context() ? of_this_thread() : nullptr;
    }

    /// True in a process that was forked from the one that has the pool's threads.
    [[nodiscard]] bool is_inherited() const noexcept { return forks_before_ != detail::fork_count(); }

    /// What to do with an inherited pool, whose locks may be held for ever. Leak checkers can still reach it.
    void abandon() noexcept { abandoned_before_ = last_abandoned.exchange(this, std::memory_order_relaxed); }

    /// For a pool that is never destroyed, and may have been made by a shared library.
    void keep_code_loaded() const noexcept { threads.keep_code_loaded(); }

    EX_HOT void submit(kit::job& work) noexcept {
        own_seat* here = seat_of_this_thread();
        if (here == nullptr) return submit_to_inbox(work);
        if (per_thread.context != this && detail::driving_context() != this)
            ++per_thread.worker->awaited_jobs;
        here->queue.push(work);
        notify();
    }

    /// Leaves the job for whichever worker is free first.
    void submit_to_inbox(kit::job& work) noexcept {
        check_caller();
        // Each thread keeps to one inbox, so its jobs stay in order and submitters seldom meet.
        if (submitter_number == 0) {
            submitter_number = submitters_seen.fetch_add(1, std::memory_order_relaxed) + 1;
        }
        own_seat& target = seats_[submitter_number % size_];
        // The job may run, and the pool's owner begin to destroy it, before notify() is done. The release
        // pairs with the acquire in shut_down().
        target.submitters.fetch_add(1, std::memory_order_relaxed);
        target.inbox.push(work);
        // If a worker has just handed this thread a result, it is a moment away from looking for the next
        // job.
        int spins = std::exchange(per_thread.has_just_waited, false) ? grace_spins : 0;
        for (; spins > 0 && should_wake() && target.inbox.has_jobs(); --spins) detail::relax_processor();
        if (should_wake() && target.inbox.has_jobs()) idle.wake_one();
        target.submitters.fetch_sub(1, std::memory_order_release);
    }

    priority_level<pool_context>& level(priority wanted) noexcept {
        return wanted == priority::high ? high_ : wanted == priority::low ? low_ : normal_;
    }

    /// `queue` is one of `priorities`.
    void submit_to(shared_job_queue& queue, kit::job& work) noexcept {
        check_caller();
        seats_[0].submitters.fetch_add(1, std::memory_order_relaxed);  // as above
        queue.push(work);
        notify();
        seats_[0].submitters.fetch_sub(1, std::memory_order_release);
    }

    void timers_changed() noexcept {
        if (timers.earliest() < idle.watched_deadline()) notify();
    }

    void check_caller() const noexcept {
        if (is_inherited())
            kit::terminate_because("a thread_pool was used after fork, which does not copy its threads");
    }

    [[nodiscard]] bool running_in_this_thread() const noexcept { return per_thread.context == this; }

    /// Nearly all holds are taken and released in seats, where counting them takes no atomic.
    EX_HOT context_hold hold() noexcept {
        if (own_seat* here = seat_of_this_thread()) {
            ++here->holds;
        } else {
            outside_holds_.fetch_add(1, std::memory_order_relaxed);
        }
        return {this, &release_hold};
    }

    open_loops<pool_context> loops{*this};

private:
    friend own_seat;
    friend own_thread;
    friend pool_threads<pool_context>;

    static constexpr int grace_spins = 32;

    [[nodiscard]] EX_INLINE own_seat* seat_of_this_thread() const noexcept {
        return of_this_thread() == this ? own_thread::current()->own_seat : nullptr;
    }

    static void release_hold(void* held) noexcept {
        auto& pool = *static_cast<pool_context*>(held);
        if (own_seat* here = pool.seat_of_this_thread()) {
            --here->holds;
        } else if (!pool.is_inherited()) {
            pool.idle.tell_observer([&] { pool.outside_holds_.fetch_sub(1, std::memory_order_relaxed); });
        }
    }

    /// When a worker is next needed: `long_ago` if a job is waiting, or else the earliest timer.
    [[nodiscard]] time_point wake_by() const noexcept {
        for (std::size_t index = 0; index < size_; ++index) {
            if (seats_[index].has_jobs()) return long_ago;
        }
        return priorities.has_jobs() ? long_ago : timers.earliest();
    }

    [[nodiscard]] std::size_t workers_awake() const noexcept { return size_ - idle.sleepers(); }

    // Sequentially consistent, because to a worker that is about to sleep this is like new work.
    [[nodiscard]] bool is_closing() const noexcept { return closing_.load(std::memory_order_seq_cst); }

    /// A worker in a brief sleep will wake by itself, so with one, only a pool that is wholly asleep is
    /// woken.
    [[nodiscard]] EX_HOT bool should_wake() const noexcept {
        return idle.would_wake() && (!idle.has_brief_sleeper() || workers_awake() == 0);
    }

    /// Call after publishing work.
    EX_HOT void notify() noexcept {
        if (should_wake()) idle.wake_one();
    }

    void notify_if_work_waits() noexcept {
        if (wake_by() < idle.watched_deadline()) notify();
    }

    /// For when every seat is asleep: whether work is blocked, or away and due to come back.
    [[nodiscard]] bool has_absent_work() const noexcept {
        std::ptrdiff_t holds = outside_holds_.load(std::memory_order_relaxed);
        for (std::size_t index = 0; index < size_; ++index) holds += seats_[index].holds;
        return holds != 0 || threads.without_seat() != 0;
    }

    /// Waits until every job has run, and every job that those have queued.
    void drain() noexcept {
        timers.close();
        notify_if_work_waits();
        idle.observe([this] {
            if (workers_awake() != 0) return never;
            // The absent work may need the very thread that is destroying this pool.
            if (has_absent_work()) return detail::prepare_to_block();
            return wake_by() == never ? long_ago : never;
        });
    }

    void shut_down() noexcept {
        closing_.store(true, std::memory_order_seq_cst);
        for (std::size_t index = 0; index < size_; ++index) {
            own_seat& each = seats_[index];
            for (backoff waiting; each.submitters.load(std::memory_order_acquire) != 0;) waiting.pause();
            idle.wake(each.rest);
        }
        threads.join_all();
        timers.close();  // takes the lock, which a thread that withdrew the last timer may still hold
        delete[] seats_;
    }

    static inline atomic<std::size_t> submitters_seen{0};
    static inline thread_local constinit std::size_t submitter_number = 0;
    static inline atomic<pool_context*> last_abandoned{nullptr};

    alignas(cache_line) std::size_t size_;
    own_seat* seats_;
    unsigned forks_before_ = detail::begin_counting_forks();
    atomic<bool> closing_{false};
    pool_context* abandoned_before_ = nullptr;

public:
    alignas(cache_line) kit::timer_queue timers;
    priority_queues priorities;

private:
    idle_workers idle;
    alignas(cache_line) atomic<std::ptrdiff_t> outside_holds_{0};
    pool_threads<pool_context> threads;

    priority_level<pool_context> high_{*this, &priorities.high, timers};
    priority_level<pool_context> normal_{*this, nullptr, timers};
    priority_level<pool_context> low_{*this, &priorities.low, timers};
};

/// Runs bulk work on the pool that this thread belongs to, or right here if it belongs to none.
struct current_pool {
    static void start_bulk(const bulk_request& request) noexcept {
        if (pool_context* pool = pool_context::of_this_thread()) {
            pool->loops.run(request);
        } else {
            request.run_here();
        }
    }
};

}  // namespace ex::detail
