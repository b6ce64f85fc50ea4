// The inside of a thread_pool: how work reaches its seats, and how it starts and ends.
#pragma once

#include <cstddef>
#include <cstdint>

#include <ex/contexts/pool/idle_workers.hpp>
#include <ex/contexts/pool/open_loops.hpp>
#include <ex/contexts/pool/pool_thread.hpp>
#include <ex/contexts/pool/pool_timers.hpp>
#include <ex/contexts/pool/priority_queues.hpp>
#include <ex/contexts/pool/seat.hpp>
#include <ex/contexts/pool/seat_set.hpp>
#include <ex/contexts/threads/process_wide.hpp>
#include <ex/detail/config.hpp>
#include <ex/detail/exceptions.hpp>
#include <ex/detail/life_mark.hpp>
#include <ex/detail/process.hpp>
#include <ex/detail/usable_cores.hpp>
#include <ex/kit/blocking_wait.hpp>
#include <ex/kit/context_hold.hpp>
#include <ex/kit/mailbox.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/timer_queue.hpp>
#include <ex/kit/user_code.hpp>

namespace ex {

/// How much a thread_pool has to do. The fields are read one after another, while the pool goes on. Beyond
/// the standard.
struct thread_pool_stats {
    std::size_t workers = 0;
    std::size_t busy = 0;     ///< workers that are running a job
    std::size_t queued = 0;   ///< jobs that are ready, and wait for a worker
    std::size_t blocked = 0;  ///< jobs that have given up their worker in a sync_wait, and have not ended
    std::size_t timers = 0;   ///< that are pending
};

}  // namespace ex

namespace ex::detail {

struct parallel_domain;

class EX_PROCESS_WIDE pool_context : public has_threads {
    using own_thread = pool_thread<pool_context>;
    using own_seat = seat<pool_context>;

public:
    using domain = parallel_domain;

    /// `maker`, unless it is null, makes the threads and must outlive the pool. `timer_users` is how many
    /// workers will add timers, if not only its own.
    explicit pool_context(std::size_t size, thread_maker* maker = nullptr, std::size_t timer_users = 0)
        : size_(size),
          seats_with_jobs(size),
          timers(detail::cores_among(timer_users != 0 ? timer_users : size)),
          loops(*this, size),
          threads(maker) {
        seats_ = new own_seat[size];
        for (std::size_t index = 0; index < size; ++index)
            seats_[index].add_to(*this, index, &own_thread::take_seat);
        rollback on_failure([this] { shut_down(); });
        for (std::size_t index = 0; index < size; ++index) threads.run(seats_[index]);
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

    [[nodiscard]] thread_pool_stats stats() noexcept {
        check_caller();
        std::size_t queued = jobs_in_inbox() + priorities.high.size() + priorities.low.size();
        for (std::size_t index = 0; index < size_; ++index) queued += seats_[index].queue.size();
        return {size_, size_ - idle.count(), queued, without_seat.load(std::memory_order_relaxed),
                timers.size()};
    }

    /// The pool that this thread belongs to, even if it is now in a sync_wait. Null if there is none.
    EX_INLINE static pool_context* of_this_thread() noexcept {
        return own_thread::current() != nullptr ? &own_thread::current()->pool : nullptr;
    }

    /// The pool whose job this thread is running, and not from inside a sync_wait. Null if there is none.
    static pool_context* running_here() noexcept {
        return of_this_thread() == detail::driving_context() ? of_this_thread() : nullptr;
    }

    void keep_for_process() noexcept { threads.keep_for_process(); }

    /// The number of this thread's seat, or zero if it has none.
    static std::size_t index_of_this_thread() noexcept {
        const own_thread* self = own_thread::current();
        return self != nullptr && self->own_seat != nullptr ? self->own_seat->index : 0;
    }

    EX_HOT void submit(kit::job& work) noexcept {
        own_seat* here = seat_of_this_thread();
        if (here == nullptr) return submit_by([&] { inbox.post(work); }, one_posted);
        if (per_thread.context != this && detail::driving_context() != this)
            ++per_thread.worker->awaited_jobs;
        here->push(&work);
    }

    /// For work that goes on after a wait or a yield. A worker keeps that for itself for a moment.
    EX_HOT void submit_woken(kit::job& work) noexcept {
        own_seat* here = seat_of_this_thread();
        if (here == nullptr || detail::driving_context() != this) return submit(work);
        here->push_woken(work);
    }

    /// A worker can keep an urgent job for itself, which is much cheaper than a timer that all of them see.
    bool try_to_run_next(kit::job& work) noexcept {
        own_seat* here = seat_of_this_thread();
        return here != nullptr && detail::driving_context() == this && !priorities.has_jobs() &&
               here->try_to_run_next(work);
    }

    // These three are for direct_path.

    EX_HOT static bool may_run_newest() noexcept {
        return own_seat_if_any() != nullptr && own_seat_if_any()->may_go_on_with_newest();
    }
    template <class Job>
    EX_HOT static void submit_all(Job* first, std::size_t count) noexcept {
        own_seat_if_any()->push(first, count);
    }
    EX_HOT static bool take_back(kit::job& work) noexcept { return own_seat_if_any()->queue.take_back(work); }

    /// Whether a job with no priority, or a loop, is waiting.
    [[nodiscard]] bool has_ordinary_jobs() const noexcept {
        return inbox.has_posted() || loops.has_open() ||
               seats_with_jobs.any_of(0, [this](std::size_t each) { return seats_[each].queue.has_jobs(); });
    }

    /// The seat of this thread, which must be a pool's. Null if it has given that up.
    EX_INLINE static own_seat* own_seat_if_any() noexcept { return own_thread::current()->own_seat; }

    priority_level<pool_context>& level(priority wanted) noexcept {
        if (take_by_priority.load(std::memory_order_relaxed) == nullptr) {
            detail::keep_loaded(&own_seat::take_by_priority);
            take_by_priority.store(&own_seat::take_by_priority, std::memory_order_relaxed);
        }
        return wanted == priority::high ? high_ : wanted == priority::low ? low_ : normal_;
    }

    /// `push()` puts a job in the inbox, or in one of `priorities`. `posted` is added to the count of the
    /// former.
    template <class Push>
    void submit_by(Push push, std::uint64_t posted = 0) noexcept {
        check_caller();
        // The job may run, and the pool's owner begin to destroy it, before notify() is done. The release
        // pairs with the acquire in shut_down().
        submitters_.fetch_add(1 + posted, std::memory_order_relaxed);
        push();
        idle.notify();
        submitters_.fetch_sub(1, std::memory_order_release);
    }

    [[nodiscard]] bool has_urgent_work() const noexcept {
        return priorities.high.has_jobs() || timers.has_due();
    }

    void timers_changed() noexcept {
        if (timers.earliest() < idle.watched_deadline()) idle.notify();
    }

    void check_caller() const noexcept {
        check_life();
        if (is_inherited())
            kit::terminate_because("a thread_pool was used after fork, which does not copy its threads");
    }

    [[nodiscard]] bool running_in_this_thread() const noexcept { return per_thread.context == this; }

    EX_HOT context_hold hold() noexcept {
        add_hold();
        return {this, [](void* pool) noexcept { static_cast<pool_context*>(pool)->remove_hold(); }};
    }

    /// Nearly all holds are taken and released in seats, where counting them takes no atomic.
    EX_HOT void add_hold() noexcept {
        if (own_seat* here = seat_of_this_thread()) {
            ++here->holds;
        } else {
            check_life();
            outside_holds_.fetch_add(1, std::memory_order_relaxed);
        }
    }

    void remove_hold() noexcept {
        if (own_seat* here = seat_of_this_thread()) {
            --here->holds;
        } else if (!is_inherited()) {
            idle.tell_closer([this] { outside_holds_.fetch_sub(1, std::memory_order_relaxed); });
        }
    }

private:
    friend own_seat;
    friend own_thread;
    friend open_loops<pool_context>;
    friend woken_watch<pool_context>;

    static constexpr std::uint64_t one_posted = std::uint64_t{1} << 32U;

    /// The release pairs with the acquire in jobs_in_inbox(), so that sees no more jobs taken than posted.
    std::size_t take_from_inbox(intrusive_list<kit::job>& jobs) noexcept {
        const std::size_t count = inbox.take_posted(jobs);
        if (count != 0)
            taken_from_inbox_.fetch_add(static_cast<std::uint32_t>(count), std::memory_order_release);
        return count;
    }

    /// Both counts wrap around. If jobs were taken meanwhile, those that were posted would be too many.
    [[nodiscard]] std::size_t jobs_in_inbox() const noexcept {
        for (;;) {
            const std::uint32_t taken = taken_from_inbox_.load(std::memory_order_acquire);
            const auto posted =
                static_cast<std::uint32_t>(submitters_.load(std::memory_order_acquire) / one_posted);
            if (taken == taken_from_inbox_.load(std::memory_order_relaxed)) return posted - taken;
        }
    }

    [[nodiscard]] EX_INLINE own_seat* seat_of_this_thread() const noexcept {
        return of_this_thread() == this ? own_thread::current()->own_seat : nullptr;
    }

    void check_life() const noexcept {
        life_.check(
            "a thread_pool's scheduler was used after the pool was destroyed; the pool must outlive its "
            "work");
    }

    /// When a worker is next needed: `long_ago` if a job is waiting, or else the earliest timer.
    [[nodiscard]] time_point wake_by() const noexcept {
        return priorities.has_jobs() || has_ordinary_jobs() ? long_ago : timers.earliest();
    }

    [[nodiscard]] std::size_t workers_awake() const noexcept { return size_ - idle.sleepers(); }

    // Sequentially consistent, because to a worker that is about to sleep this is like new work.
    [[nodiscard]] bool is_closing() const noexcept { return closing_.load(std::memory_order_seq_cst); }

    /// The most that job_queue::look_at_woken shows in any seat.
    woken_work look_at_woken(time_point now = detail::current_time()) noexcept {
        woken_work most = woken_work::none;
        seats_with_jobs.any_of(0, [&](std::size_t each) {
            if (const woken_work seen = seats_[each].queue.look_at_woken(now); seen > most) most = seen;
            return false;
        });
        return most;
    }

    void notify_if_work_waits() noexcept {
        if (wake_by() < idle.watched_deadline() ||
            (idle.lacks_watcher() && look_at_woken() != woken_work::none))
            idle.notify();
    }

    /// For when every seat is asleep: whether work is blocked, or away and due to come back.
    [[nodiscard]] bool has_absent_work() const noexcept {
        std::ptrdiff_t holds = outside_holds_.load(std::memory_order_relaxed);
        for (std::size_t index = 0; index < size_; ++index) holds += seats_[index].holds;
        return holds != 0 || without_seat.load(std::memory_order_acquire) != 0;
    }

    /// Waits until every job has run, and every job that those have queued.
    void drain() noexcept {
        timers.close();
        notify_if_work_waits();
        idle.wait_as_closer([this] {
            if (workers_awake() != 0) return never;
            // The absent work may need the very thread that is destroying this pool.
            if (has_absent_work()) return detail::prepare_to_block();
            return wake_by() == never ? long_ago : never;
        });
    }

    void shut_down() noexcept {
        closing_.store(true, std::memory_order_seq_cst);
        for (backoff waiting; submitters_.load(std::memory_order_acquire) % one_posted != 0;) waiting.pause();
        for (std::size_t index = 0; index < size_; ++index) idle.wake(seats_[index].rest);
        threads.join_all();
        timers.close();  // takes the lock, which a thread that withdrew the last timer may still hold
        delete[] seats_;
    }

    alignas(cache_line) std::size_t size_;
    own_seat* seats_ = nullptr;
    seat_set seats_with_jobs;
    life_mark life_;
    atomic<bool> closing_{false};
    /// Set by level(), so that a program with no priorities compiles none of their code. The queues publish
    /// it.
    atomic<kit::job* (*)(own_seat&) noexcept> take_by_priority{nullptr};

public:
    alignas(cache_line) pool_timers timers;
    priority_queues priorities;
    open_loops<pool_context> loops;

private:
    alignas(cache_line) kit::mailbox inbox;  // where threads outside the pool leave jobs
    atomic<std::uint32_t> taken_from_inbox_{0};
    /// The threads that are in submit_by(). The upper half counts the jobs that have been put in the inbox,
    /// which so costs no instruction of its own.
    alignas(cache_line) atomic<std::uint64_t> submitters_{0};
    idle_workers idle;
    alignas(cache_line) atomic<std::ptrdiff_t> outside_holds_{0};
    atomic<std::size_t> without_seat{0};  // jobs that gave up a seat and have not ended
    thread_set threads;

    priority_level<pool_context> high_{*this, &priorities.high, timers};
    priority_level<pool_context> normal_{*this, nullptr, timers};
    priority_level<pool_context> low_{*this, &priorities.low, timers};
};

/// Behind the parallel scheduler.
using default_pool = process_wide<pool_context, 0>;

/// One thread that keeps time for other contexts. It only passes work on to them, and makes stop requests.
struct EX_PROCESS_WIDE time_keeper : pool_context {
    explicit time_keeper(std::size_t size) : pool_context(size, nullptr, detail::usable_cores()) {}
};
using timer_pool = process_wide<time_keeper, 1>;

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
