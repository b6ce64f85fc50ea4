// A seat is the right to run a pool's jobs, with the queue that goes with it.
//
// A pool has a fixed number of seats, and one thread in each. A thread that blocks hands its seat to another,
// so threads come and go while thieves always visit the same queues.
#pragma once

#include <cstddef>

#include <ex/contexts/pool/idle_workers.hpp>
#include <ex/contexts/pool/job_queue.hpp>
#include <ex/contexts/pool/priority_queues.hpp>
#include <ex/contexts/pool/wake_record.hpp>
#include <ex/detail/config.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/timer_queue.hpp>

namespace ex::detail {

/// `Pool` is pool_context; it is a parameter because the two refer to each other.
template <class Pool>
class seat {
public:
    /// The seats form a ring. A new one counts as asleep, so that starting a pool does not search it.
    void join(Pool& pool, seat& neighbour) noexcept {
        pool_ = &pool;
        neighbour_ = &neighbour;
        pool.idle.add_sleeper(rest);
    }

    /// These two sleep until there is a job. They return null when the pool is closing.
    kit::job* first_job() noexcept {
        rest.parked.park();
        return search();
    }

    EX_HOT kit::job* next_job() noexcept {
        kit::job* found = pool_->timers.take_due(timer_round_);
        if (found == nullptr && awaited_jobs != 0) {
            --awaited_jobs;
            found = queue.pop();
        }
        if (found == nullptr) found = pool_->priorities.has_jobs() ? take_by_priority() : own_job();
        if (found != nullptr) return found;
        pool_->idle.begin_search();
        return search();
    }

    [[nodiscard]] bool has_jobs() const noexcept { return queue.has_jobs() || inbox.has_jobs(); }

    job_queue queue;
    job_inbox inbox;
    alignas(cache_line) atomic<unsigned> submitters{0};  // outside threads now using the inbox
    alignas(cache_line) sleeper rest;

    // The rest is for the thread in the seat.

    /// The newest jobs that the seat's last thread is blocked on. They go before any other job, which might
    /// need a lock which that thread holds.
    std::size_t awaited_jobs = 0;

    /// This seat's share of the pool's count of holds. One may be taken here and released elsewhere.
    std::ptrdiff_t holds = 0;

private:
    static constexpr unsigned fairness_interval = 16;
    static constexpr duration between_visits = 20 * microsecond;
    static constexpr duration between_rescues = 2'000 * microsecond;

    EX_HOT kit::job* own_job() noexcept {
        kit::job* found = ++jobs_taken_ % fairness_interval == 0 ? overdue_job() : nullptr;
        return found != nullptr ? found : queue.pop();
    }

    EX_COLD kit::job* take_by_priority() noexcept {
        return turns_.take(pool_->priorities, [this] {
            kit::job* found = own_job();
            return found != nullptr ? found : steal();
        });
    }

    /// Gives a turn to what a busy worker would otherwise never reach: its inbox, the bottom of its own
    /// queue, and the queue of a worker that is in a long job.
    kit::job* overdue_job() noexcept {
        intrusive_list<kit::job> jobs;
        inbox.take_all(jobs);
        keep(jobs);
        visit_neighbour();
        return queue.pop_overdue();
    }

    /// A visit takes a cache line from a worker that is probably busy, so tiny jobs do not make it frequent.
    void visit_neighbour() noexcept {
        if (turns_to_skip_-- > 0) return;
        const time_point now = detail::current_time();
        turns_to_skip_ = now < next_visit_ ? 7 : 0;  // among tiny jobs, even reading the clock shows
        if (now < next_visit_) return;
        last_visited_ = last_visited_->neighbour_;
        if (last_visited_ == this) last_visited_ = neighbour_;

        intrusive_list<kit::job> jobs;
        if (last_visited_ != this) last_visited_->queue.steal_if_neglected(jobs);
        // The neighbour may only be off its core, and taking on its recursions too fast would fill the
        // memory.
        next_visit_ = now + (jobs.empty() ? between_visits : between_rescues);
        last_visited_->inbox.take_all(jobs);
        keep(jobs);
    }

    /// Looks everywhere once.
    kit::job* steal() noexcept {
        intrusive_list<kit::job> jobs;
        for (seat* victim = last_robbed_;;) {
            victim->queue.steal(jobs);
            if (jobs.empty()) victim->inbox.take_all(jobs);
            if (kit::job* first = jobs.pop_front()) {
                last_robbed_ = victim;
                keep(jobs);
                return first;
            }
            victim = victim->neighbour_;
            if (victim == last_robbed_) return nullptr;
        }
    }

    kit::job* find_job() noexcept {
        if (kit::job* timer = pool_->timers.take_due(timer_round_)) return timer;
        return pool_->priorities.has_jobs() ? take_by_priority() : steal();
    }

    void keep(intrusive_list<kit::job>& jobs) noexcept {
        if (jobs.empty()) return;
        queue.accept(jobs);
        pool_->notify();  // while they were in no queue, a worker may have found nothing and slept
    }

    /// Polls for a while, then sleeps. The caller has been counted as a searcher.
    kit::job* search() noexcept {
        // If it is measuring here, it was woken and has run out of work. Was there enough of it?
        bool slept_briefly = record_.is_measuring() && end_measuring(!record_.has_measured_long());
        kit::job* found = nullptr;
        for (backoff idle; !pool_->is_closing() && (found = find_job()) == nullptr;) {
            if (record_.is_measuring()) {
                if (record_.has_measured_long()) slept_briefly = end_measuring(true);
            } else if (slept_briefly || idle.should_sleep()) {
                if (sleep()) record_.begin_measuring();
                slept_briefly = false;
                idle = {};
            } else {
                idle.pause();
            }
        }
        if (slept_briefly || record_.is_measuring()) record_.begin_measuring();
        if (found != nullptr && pool_->idle.end_search()) pool_->notify_if_work_waits();
        return found;
    }

    /// Returns true if it slept until its time was up. The only worker awake is never there in vain.
    bool end_measuring(bool had_too_little) noexcept {
        const duration length = record_.end_measuring(had_too_little && pool_->workers_awake() > 1);
        return length != duration::zero() && !sleep(detail::current_time() + length);
    }

    /// Returns true if another thread woke it. A brief sleep leaves waiting jobs alone, but not timers.
    bool sleep(time_point brief_end = never) noexcept {
        const bool is_brief = brief_end != never;
        const auto wake_by = [&] {
            if (pool_->is_closing()) return long_ago;
            return detail::earlier(is_brief ? pool_->timers.earliest() : pool_->wake_by(), brief_end);
        };
        return pool_->idle.sleep(rest, wake_by, is_brief);
    }

    Pool* pool_ = nullptr;
    seat* neighbour_ = nullptr;
    kit::timer_queue::round timer_round_;
    priority_turns turns_;
    wake_record record_;
    unsigned jobs_taken_ = 0;
    int turns_to_skip_ = 0;
    time_point next_visit_{};
    seat* last_visited_ = this;
    seat* last_robbed_ = this;
};

}  // namespace ex::detail
