// A seat is the right to run a pool's jobs, with the queue that goes with it.
//
// A pool has a fixed number of seats, and one thread in each. A thread that blocks hands its seat to another,
// so threads come and go while thieves always visit the same queues.
#pragma once

#include <cstddef>
#include <utility>

#include <ex/contexts/pool/idle_workers.hpp>
#include <ex/contexts/pool/job_queue.hpp>
#include <ex/contexts/pool/pool_timers.hpp>
#include <ex/contexts/pool/priority_queues.hpp>
#include <ex/contexts/pool/woken_watch.hpp>
#include <ex/detail/config.hpp>
#include <ex/detail/job_budget.hpp>
#include <ex/kit/storage.hpp>

namespace ex::detail {

/// `Pool` is pool_context; it is a parameter because the two refer to each other. As a job, a seat is what a
/// thread is given to do.
template <class Pool>
class seat : public kit::job {
public:
    seat() noexcept : kit::job(nullptr) {}

    /// A new seat counts as asleep, so that starting a pool does not search it.
    void add_to(Pool& owner, std::size_t number, function* take) noexcept {
        execute = take;
        pool_ = &owner;
        index = last_victim_ = number;
        owner.idle.add_sleeper(rest);
    }

    [[nodiscard]] Pool& pool() const noexcept { return *pool_; }

    /// These two sleep until there is a job. The first is for a thread that has just taken the seat. They
    /// return null when the pool is closing.
    kit::job* first_job() noexcept {
        if (std::exchange(was_taken_, true)) return next_job();
        rest.parked.park();
        return search();
    }

    EX_HOT kit::job* next_job() noexcept {
        if (job_budget::is_spent()) [[unlikely]]
            choose_turn_after_yield();
        kit::job* found = due_timer();
        if (found == nullptr && awaited_jobs != 0) {
            --awaited_jobs;
            found = queue.pop();
        }
        if (found == nullptr) found = pool_->priorities.has_jobs() ? take_any_priority() : own_job();
        return found != nullptr ? found : others_job();
    }

    template <class Job>
    EX_HOT void push(Job* first, std::size_t count = 1) noexcept {
        queue.push(first, count);
        announce_jobs();
    }

    EX_HOT void push_woken(kit::job& work, bool goes_first = false) noexcept {
        queue.push_woken(work, goes_first);
        join_list();
        if (pool_->idle.lacks_watcher()) pool_->idle.notify();
    }

    /// Whether next_job() would give the newest job of this seat's own. If so, that job is counted, and the
    /// caller may run it without returning to the worker's loop.
    EX_HOT bool may_go_on_with_newest() noexcept {
        if (turn_ != turn::newest || pool_->priorities.has_jobs() || pool_->timers.has_due()) return false;
        count_job();
        job_budget::renew();
        return true;
    }

    /// Queues a job that goes next, whatever is queued after it. False if the next turn is taken.
    bool try_to_run_next(kit::job& work) noexcept {
        if (turn_ != turn::newest) return false;
        turn_ = turn::chosen;
        chosen_ = &work;
        push_woken(work, true);
        return true;
    }

    static kit::job* take_by_priority(seat& self) noexcept {
        return self.priority_turns_.take(self.pool_->priorities, self.jobs_taken_, [&self] {
            kit::job* found = self.own_job();
            return found != nullptr ? found : self.steal(true);  // or a low job could go first
        });
    }

    /// Moves the jobs from outside into this seat's queue.
    void take_inbox() noexcept {
        intrusive_list<kit::job> jobs;
        const std::size_t count = pool_->take_from_inbox(jobs);
        keep(jobs, count);
    }

    job_queue queue;
    alignas(cache_line) sleeper rest;

    // The rest is for the thread in the seat.

    std::size_t index = 0;

    /// The newest jobs that the seat's last thread is blocked on. They go before any other job, which might
    /// need a lock which that thread holds.
    std::size_t awaited_jobs = 0;

    /// This seat's share of the pool's count of holds. One may be taken here and released elsewhere.
    std::ptrdiff_t holds = 0;

private:
    enum class turn : unsigned char { newest, chosen, arrival, oldest };

    /// Enough tiny jobs to be worth the theft, and few enough that the victim's lock is soon free.
    static constexpr std::size_t largest_theft = 16;

    /// How often a busy worker takes a job from another, in case that one is blocked. Each time moves a
    /// task's data between cores, which takes about a hundredth of this.
    static constexpr duration between_visits = 100 * microsecond;

    EX_HOT void join_list() noexcept {
        if (!is_listed_) [[unlikely]] {
            is_listed_ = true;
            pool_->seats_with_jobs.add(index);
        }
    }

    EX_HOT void announce_jobs() noexcept {
        join_list();
        pool_->idle.notify();
    }

    EX_HOT kit::job* due_timer() noexcept {
        return pool_->timers.take_due(index, timer_round_, [this] { pool_->timers_changed(); });
    }

    EX_HOT kit::job* own_job() noexcept {
        kit::job* found = turn_ != turn::newest ? overdue_job() : nullptr;
        count_job();
        return found != nullptr ? found : queue.pop();
    }

    EX_HOT void count_job() noexcept {
        if (++jobs_taken_ % fairness_interval == 0) choose_turn();
    }

    /// A busy worker would never reach jobs from outside, loops, the bottom of its own queue, or that of a
    /// worker which is in a long job. So the first two and the last two get a turn alternately.
    EX_COLD void choose_turn() noexcept {
        if (jobs_taken_ / fairness_interval % 2 == 0) {
            if (has_arrivals()) turn_ = turn::arrival;
        } else if (queue.is_time_for_oldest()) {
            turn_ = turn::oldest;
        }
    }

    /// The job that has yielded is the newest, and would otherwise go straight on.
    EX_COLD void choose_turn_after_yield() noexcept {
        if (turn_ != turn::newest) return;
        if (has_arrivals()) {
            turn_ = turn::arrival;
        } else if (queue.is_time_for_oldest()) {
            turn_ = turn::oldest;
        }
    }

    bool has_arrivals() noexcept {
        return pool_->inbox.has_posted() || pool_->loops.has_open() || queue.has_arrivals();
    }

    EX_COLD kit::job* overdue_job() noexcept {
        const turn due = std::exchange(turn_, turn::newest);
        if (due == turn::chosen) return queue.pop_if_there(chosen_);
        if (due == turn::oldest) return oldest_job();
        take_inbox();
        return pool_->loops.has_open() ? &pool_->loops : queue.pop_arrival();
    }

    kit::job* oldest_job() noexcept {
        const time_point now = detail::current_time();
        if (now < next_visit_) return queue.pop_oldest();
        next_visit_ = now + between_visits;
        kit::job* found = nullptr;
        pool_->seats_with_jobs.any_of((last_victim_ + 1) % pool_->size(), [&](std::size_t victim) {
            last_victim_ = victim;
            found = pool_->seats_[victim].queue.pop_oldest();
            return found != nullptr;
        });
        return found;
    }

    kit::job* take_any_priority() noexcept {
        return pool_->take_by_priority.load(std::memory_order_relaxed)(*this);
    }

    /// Looks once wherever there may be an ordinary job. It passes over a queue whose lock is taken, unless
    /// it `must_wait`.
    kit::job* steal(bool must_wait = false) noexcept {
        if (pool_->loops.has_open()) return &pool_->loops;
        intrusive_list<kit::job> jobs;
        std::size_t count = pool_->take_from_inbox(jobs);
        if (jobs.empty()) {
            pool_->seats_with_jobs.any_of(last_victim_, [&](std::size_t victim) {
                job_queue& other = pool_->seats_[victim].queue;
                if (!other.has_jobs()) return false;
                count = other.take_oldest(jobs, largest_theft, must_wait);
                if (count != 0) {
                    last_victim_ = victim;
                } else {
                    pause_after_failed_theft();
                }
                return count != 0;
            });
        }
        kit::job* first = jobs.pop_front();
        if (first != nullptr) keep(jobs, count - 1);
        return first;
    }

    /// Thieves that all came straight back would keep their victim from its own queue, and get one job each.
    /// So the more there are, the longer each waits.
    void pause_after_failed_theft() const noexcept {
        backoff moment;
        for (std::size_t left = pool_->idle.searchers(); left > 1 && !moment.has_spun(); --left)
            moment.pause_for_longer();
    }

    void keep(intrusive_list<kit::job>& jobs, std::size_t count) noexcept {
        if (jobs.empty()) return;
        queue.accept(jobs, count);
        announce_jobs();  // while they were in no queue, a worker may have found nothing and slept
    }

    /// A worker that finds a job at the first look never counts as a searcher, so it writes nothing shared.
    kit::job* others_job() noexcept {
        if (kit::job* found = steal()) return found;
        pool_->idle.begin_search();
        return search();
    }

    /// Polls for a while, then sleeps. The caller has been counted as a searcher.
    kit::job* search() noexcept {
        if (std::exchange(is_listed_, false)) pool_->seats_with_jobs.remove(index);
        woken_watch<Pool> watch(*pool_, rest);
        for (backoff idle; !pool_->is_closing();) {
            if (idle.has_spun()) watch.look_now_and_then();
            kit::job* found = due_timer();
            if (found == nullptr) found = pool_->priorities.has_jobs() ? take_any_priority() : steal();
            if (found != nullptr) {
                if (pool_->idle.end_search()) pool_->notify_if_work_waits();
                return found;
            }
            if (idle.should_sleep()) {
                watch.sleep_until_needed();
                idle = {};
            } else {
                idle.pause(pool_->workers_awake() > 1);
            }
        }
        return nullptr;
    }

    Pool* pool_ = nullptr;
    pool_timers::round timer_round_;
    priority_turns priority_turns_;
    turn turn_ = turn::newest;
    const kit::job* chosen_ = nullptr;  // may have been stolen, and be gone
    unsigned jobs_taken_ = 0;
    bool was_taken_ = false;
    bool is_listed_ = false;  // in the pool's seats_with_jobs
    std::size_t last_victim_ = 0;
    time_point next_visit_ = long_ago;
};

}  // namespace ex::detail
