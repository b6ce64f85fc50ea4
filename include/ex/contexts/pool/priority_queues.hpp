// The jobs that are more urgent than the rest, or less. Ordinary jobs never come here.
#pragma once

#include <mutex>

#include <ex/detail/config.hpp>
#include <ex/detail/intrusive_list.hpp>
#include <ex/detail/spin_lock.hpp>
#include <ex/detail/sync.hpp>
#include <ex/kit/context_hold.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/timer_queue.hpp>

namespace ex {

/// How urgent a pool's job is. Beyond the standard.
enum class priority { low, normal, high };

namespace detail {

/// First in, first out, for all the workers of a pool.
class alignas(cache_line) shared_job_queue {
public:
    /// Sequentially consistent, as is the store that makes it true: see idle_workers.
    [[nodiscard]] bool has_jobs() const noexcept { return has_jobs_.load(std::memory_order_seq_cst); }

    void push(kit::job& work) noexcept {
        const std::lock_guard guard(lock_);
        jobs_.push_back(&work);
        has_jobs_.store(true, std::memory_order_seq_cst);
    }

    kit::job* pop() noexcept {
        if (!has_jobs()) return nullptr;
        const std::lock_guard guard(lock_);
        kit::job* first = jobs_.pop_front();
        if (jobs_.empty()) has_jobs_.store(false, std::memory_order_relaxed);
        return first;
    }

private:
    atomic<bool> has_jobs_{false};
    spin_lock lock_;  // guards the list, and writes to the flag
    intrusive_list<kit::job> jobs_;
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
    kit::timer_queue& timers;

    void submit(kit::job& work) noexcept {
        queue != nullptr ? pool.submit_to(*queue, work) : pool.submit(work);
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
    /// `take_normal()` gives an ordinary job, or null.
    template <class TakeNormal>
    kit::job* take(priority_queues& queues, TakeNormal take_normal) noexcept {
        kit::job* found = nullptr;
        if (low_waited_ >= low_period) found = take_low(queues);
        if (found == nullptr && high_in_a_row_ < normal_period - 1) found = take_high(queues);
        if (found == nullptr) {
            high_in_a_row_ = 0;
            found = take_normal();
        }
        if (found == nullptr) found = take_high(queues);
        if (found == nullptr) found = take_low(queues);
        low_waited_ = queues.low.has_jobs() ? low_waited_ + 1 : 0;
        return found;
    }

private:
    /// These are a policy, which the reference states: each level gets an eighth of the turns of the one
    /// above.
    static constexpr int normal_period = 8;
    static constexpr int low_period = normal_period * normal_period;

    kit::job* take_high(priority_queues& queues) noexcept {
        kit::job* found = queues.high.pop();
        high_in_a_row_ = queues.high.has_jobs() ? high_in_a_row_ + 1 : 0;
        return found;
    }

    kit::job* take_low(priority_queues& queues) noexcept {
        low_waited_ = 0;
        return queues.low.pop();
    }

    int high_in_a_row_ = 0;
    int low_waited_ = 0;
};

}  // namespace detail
}  // namespace ex
