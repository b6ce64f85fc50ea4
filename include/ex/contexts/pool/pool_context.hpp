// The inside of a thread_pool: its workers, how work reaches them, and how they start and stop.
#pragma once

#include <cstddef>
#include <thread>

#include <ex/contexts/pool/idle_workers.hpp>
#include <ex/contexts/pool/worker.hpp>
#include <ex/contexts/timer_queue.hpp>
#include <ex/detail/config.hpp>
#include <ex/detail/exceptions.hpp>
#include <ex/detail/exchange.hpp>

namespace ex::detail {

struct parallel_domain;

inline std::size_t core_count() noexcept {
    const unsigned cores = std::thread::hardware_concurrency();
    return cores != 0 ? cores : 1;
}

class EX_PROCESS_WIDE pool_context {
public:
    using domain = parallel_domain;
    using worker = detail::worker<pool_context>;

    explicit pool_context(std::size_t size) : size_(size), regulars_(new worker*[size]) {
        rollback on_failure([this] { shut_down(); });
        for (std::size_t index = 0; index < size; ++index) regulars_[index] = &add_worker();
        on_failure.dismiss();
    }
    pool_context(pool_context&&) = delete;

    ~pool_context() {
        if (owns_this_thread()) {
            detail::terminate_because(
                "a thread_pool was destroyed by one of its own workers, which it must join");
        }
        drain();
        shut_down();
    }

    [[nodiscard]] std::size_t size() const noexcept { return size_; }

    [[nodiscard]] bool owns_this_thread() const noexcept {
        const worker* current = worker::of_this_thread();
        return current != nullptr && &current->pool == this;
    }

    EX_HOT void submit(job& work) noexcept {
        if (owns_this_thread()) {
            worker::of_this_thread()->queue.push(work);
            notify();
        } else {
            submit_to_inbox(work);
        }
    }

    /// Leaves the job for whichever worker is free first.
    void submit_to_inbox(job& work) noexcept {
        // Each thread keeps to one inbox, so its jobs stay in order and submitters seldom meet.
        if (submitter_number == 0) {
            submitter_number = submitters_seen.fetch_add(1, std::memory_order_relaxed) + 1;
        }
        worker& target = *regulars_[submitter_number % size_];
        // The job may run, and the pool's owner begin to destroy it, before notify() is done. The release
        // pairs with the acquire in shut_down().
        target.submitters.fetch_add(1, std::memory_order_relaxed);
        target.inbox.push(work);
        // If a worker has just handed this thread a result, it is a moment away from looking for the next
        // job.
        int spins = detail::exchange(blocking_wait::has_just_ended, false) ? grace_spins : 0;
        for (; spins > 0 && should_wake() && target.inbox.has_jobs(); --spins) detail::relax_processor();
        if (should_wake() && target.inbox.has_jobs()) idle.wake_one();
        target.submitters.fetch_sub(1, std::memory_order_release);
    }

    void add_timer(timer& added, ticks deadline) noexcept { timers.add(added, deadline, watch_timers{this}); }
    void cancel_timer(timer& unwanted) noexcept { timers.cancel(unwanted, watch_timers{this}); }
    static ticks current_time() noexcept { return detail::ticks_now(); }

private:
    friend worker;

    /// With this many threads, a blocked worker would rather run any job than call yet another.
    static constexpr std::size_t crowd = 256;
    static constexpr int grace_spins = 32;

    struct watch_timers {
        pool_context* pool;
        void operator()() const noexcept {
            if (pool->timers.earliest() < pool->idle.watched_deadline()) pool->notify();
        }
    };

    /// When a worker is next needed: `long_ago` if a job is waiting, or else the earliest timer.
    [[nodiscard]] ticks wake_by() const noexcept {
        for (const worker* each = first_; each != nullptr; each = after(*each)) {
            if (each->has_jobs()) return long_ago;
        }
        return timers.earliest();
    }

    [[nodiscard]] std::size_t workers_awake() const noexcept {
        return on_duty_.load(std::memory_order_relaxed) - idle.sleepers();
    }

    /// A dozer will come of itself, so with one, only a pool that is wholly asleep is woken.
    [[nodiscard]] EX_HOT bool should_wake() const noexcept {
        return idle.would_wake() && (!idle.has_dozer() || workers_awake() == 0);
    }

    /// Call after publishing work.
    EX_HOT void notify() noexcept {
        if (should_wake()) idle.wake_one();
    }

    void notify_if_work_waits() noexcept {
        if (wake_by() < idle.watched_deadline()) notify();
    }

    worker& add_worker() {
        auto* added = new worker(*this);
        if (first_ == nullptr) {
            first_ = added;
        } else {
            added->next.store(first_->neighbour(), std::memory_order_relaxed);
            first_->next.store(added, std::memory_order_seq_cst);
        }
        on_duty_.fetch_add(1, std::memory_order_relaxed);
        rollback on_failure([this] { on_duty_.fetch_sub(1, std::memory_order_relaxed); });
        added->thread.start<&serve>(added);
        on_failure.dismiss();
        return *added;
    }

    /// A worker's thread. A stand-in that has been dismissed waits here until it is needed again.
    static void serve(worker* self) noexcept {
        pool_context& pool = self->pool;
        for (self->work(); pool.retire(*self); self->work()) {
        }
    }

    bool retire(worker& self) noexcept {
        notify_if_work_waits();
        mutex_lock lock(staff_mutex_);
        if (closing_) return false;
        self.next_spare = spares_;
        spares_ = &self;
        on_duty_.fetch_sub(1, std::memory_order_relaxed);
        lock.unlock();
        idle.nudge_observer();
        self.rest.bed.park();
        return true;
    }

    [[nodiscard]] bool is_crowded() const noexcept {
        return on_duty_.load(std::memory_order_relaxed) >= size_ + crowd;
    }

    /// Null if the system has no thread to give.
    worker* hire_stand_in() noexcept {
        const mutex_lock lock(staff_mutex_);
        worker* hired = spares_;
        if (hired == nullptr) {
            if (!out_of_threads_) {
                out_of_threads_ = detail::catch_exception([&] { hired = &add_worker(); }) != nullptr;
            }
            return hired;
        }
        spares_ = hired->next_spare;
        on_duty_.fetch_add(1, std::memory_order_relaxed);
        hired->leaving.store(false, std::memory_order_seq_cst);
        hired->rest.bed.unpark();
        return hired;
    }

    void dismiss(worker& leaver) noexcept {
        leaver.leaving.store(true, std::memory_order_seq_cst);
        idle.wake(leaver.rest);
    }

    /// Waits until every job has run, and every job that those have queued.
    void drain() noexcept {
        timers.close();
        notify_if_work_waits();
        idle.wait_until([this] { return workers_awake() == 0 && wake_by() == never; });
    }

    void shut_down() noexcept {
        {
            const mutex_lock lock(staff_mutex_);
            closing_ = true;
            for (; spares_ != nullptr; spares_ = spares_->next_spare) spares_->rest.bed.unpark();
        }
        for (worker* each = first_; each != nullptr; each = after(*each)) {
            for (backoff waiting; each->submitters.load(std::memory_order_acquire) != 0;) waiting.pause();
            dismiss(*each);
        }
        for (worker* each = first_; each != nullptr; each = after(*each)) each->thread.join_if_started();
        for (worker* each = first_ != nullptr ? after(*first_) : nullptr; each != nullptr;) {
            delete detail::exchange(each, after(*each));
        }
        delete first_;
        delete[] regulars_;
    }

    /// Goes once round the ring of workers: null after the last.
    [[nodiscard]] worker* after(const worker& each) const noexcept {
        worker* next = each.neighbour();
        return next != first_ ? next : nullptr;
    }

    static inline atomic<std::size_t> submitters_seen{0};
    static inline thread_local constinit std::size_t submitter_number = 0;

    std::size_t size_;
    worker** regulars_;  // the workers that are not stand-ins
    worker* first_ = nullptr;
    alignas(cache_line) timer_queue timers;
    idle_workers idle;

    atomic<std::size_t> on_duty_{0};
    mutex staff_mutex_;  // guards the rest, and adding to the ring of workers
    worker* spares_ = nullptr;
    bool out_of_threads_ = false;
    bool closing_ = false;
};

}  // namespace ex::detail
