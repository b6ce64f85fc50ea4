// The jobs that are more urgent than the rest, or less. Ordinary jobs never come here.
#pragma once

#include <cstddef>

#include <ex/contexts/pool/job_queue.hpp>
#include <ex/contexts/pool/pool_timers.hpp>
#include <ex/detail/config.hpp>
#include <ex/detail/intrusive_list.hpp>
#include <ex/detail/job_budget.hpp>
#include <ex/detail/sync.hpp>
#include <ex/kit/context_hold.hpp>
#include <ex/kit/storage.hpp>

namespace ex {

/// How urgent a pool's job is. Beyond the standard.
enum class priority { low, normal, high };

namespace detail {

/// The jobs of one priority, for all the workers of a pool. As with ordinary jobs, those that a worker queues
/// run newest first, and those from outside in order.
class shared_job_queue {
public:
    [[nodiscard]] EX_HOT bool has_jobs() const noexcept { return jobs_.has_jobs(); }

    [[nodiscard]] std::size_t size() noexcept { return jobs_.size(); }

    void push(kit::job& work, bool is_from_worker) noexcept {
        if (is_from_worker) return jobs_.push(&work);
        intrusive_list<kit::job> arrival;
        arrival.push_back(&work);
        jobs_.accept(arrival, 1);
    }

    kit::job* pop() noexcept {
        if (!has_jobs()) return nullptr;
        const unsigned turn = taken_.fetch_add(1, std::memory_order_relaxed) % (2 * fairness_interval);
        kit::job* overdue = nullptr;
        if (turn == 0) overdue = jobs_.pop_arrival();
        if (turn == fairness_interval && jobs_.is_time_for_oldest()) overdue = jobs_.pop_oldest();
        return overdue != nullptr ? overdue : jobs_.pop();
    }

    /// Counts a job that is run without pop(), unless it is the turn of one that is overdue.
    bool count_job() noexcept {
        unsigned taken = taken_.load(std::memory_order_relaxed);
        return taken % fairness_interval != 0 &&
               taken_.compare_exchange_strong(taken, taken + 1, std::memory_order_relaxed);
    }

    bool take_back(kit::job& wanted) noexcept { return jobs_.take_back(wanted); }

private:
    job_queue jobs_;
    atomic<unsigned> taken_{0};
};

struct priority_queues {
    [[nodiscard]] EX_HOT bool has_jobs() const noexcept { return high.has_jobs() || low.has_jobs(); }

    shared_job_queue high;
    shared_job_queue low;
};

/// A pool, as the scheduler of one priority sees it. The ordinary level has no queue of its own.
template <class Pool>
struct EX_PROCESS_WIDE priority_level {
    using domain = typename Pool::domain;

    Pool& pool;
    shared_job_queue* queue;
    pool_timers& timers;

    void submit(kit::job& work) noexcept {
        if (queue == nullptr) return pool.submit(work);
        pool.submit_by([&] { queue->push(work, Pool::of_this_thread() == &pool); });
    }
    void submit_woken(kit::job& work) noexcept { queue == nullptr ? pool.submit_woken(work) : submit(work); }

    // These three are for direct_path. If anything else is waiting, the worker's loop must choose.

    bool may_run_newest() noexcept {
        if (queue == nullptr) return Pool::may_run_newest();
        const shared_job_queue& other =
            queue == &pool.priorities.high ? pool.priorities.low : pool.priorities.high;
        if (Pool::own_seat_if_any() == nullptr || other.has_jobs() || pool.has_ordinary_jobs() ||
            timers.has_due() || !queue->count_job())
            return false;
        job_budget::renew();
        return true;
    }
    template <class Job>
    void submit_all(Job* first, std::size_t count) noexcept {
        for (Job* each = first; each != first + count; ++each) submit(*each);
    }
    bool take_back(kit::job& work) noexcept {
        return queue == nullptr ? Pool::take_back(work) : queue->take_back(work);
    }

    void timers_changed() noexcept { pool.timers_changed(); }
    void check_caller() const noexcept { pool.check_caller(); }
    [[nodiscard]] bool running_in_this_thread() const noexcept { return pool.running_in_this_thread(); }
    context_hold hold() noexcept { return pool.hold(); }
};

/// How one worker shares its turns among the levels. The highest goes first, but one that has been passed
/// over for long enough gets a turn.
class priority_turns {
public:
    /// `take_normal()` gives an ordinary job, or null. `normal_turns` counts the worker's looks for one, and
    /// so shows whether it has run any since the last call.
    template <class TakeNormal>
    kit::job* take(priority_queues& queues, const unsigned& normal_turns, TakeNormal take_normal) noexcept {
        if (normal_turns != normal_turns_) {
            high_in_a_row_ = 0;
            is_running_high_ = false;
        }

        // An urgent job that has only just come waits for nothing else.
        kit::job* found = nullptr;
        if (low_waited_ >= low_period && (is_running_high_ || !queues.high.has_jobs()))
            found = take_low(queues);
        if (found == nullptr && high_in_a_row_ < normal_period - 1) found = take_high(queues);
        if (found == nullptr) {
            high_in_a_row_ = 0;
            found = take_normal();
        }
        if (found == nullptr) found = take_high(queues);
        if (found == nullptr) found = take_low(queues);
        low_waited_ = queues.low.has_jobs() ? low_waited_ + 1 : 0;
        normal_turns_ = normal_turns;
        return found;
    }

private:
    /// These are a policy, which the reference states: each level gets an eighth of the turns of the one
    /// above.
    static constexpr int normal_period = 8;
    static constexpr int low_period = normal_period * normal_period;

    kit::job* take_high(priority_queues& queues) noexcept {
        kit::job* found = queues.high.pop();
        is_running_high_ = found != nullptr;
        high_in_a_row_ = is_running_high_ ? high_in_a_row_ + 1 : 0;
        return found;
    }

    kit::job* take_low(priority_queues& queues) noexcept {
        low_waited_ = 0;
        return queues.low.pop();
    }

    unsigned normal_turns_ = 0;
    bool is_running_high_ = false;
    int high_in_a_row_ = 0;
    int low_waited_ = 0;
};

}  // namespace detail
}  // namespace ex
