// One thread of a pool, and how it finds its next job.
#pragma once

#include <cstddef>

#include <ex/contexts/blocking_wait.hpp>
#include <ex/contexts/pool/idle_workers.hpp>
#include <ex/contexts/pool/job_queue.hpp>
#include <ex/contexts/pool/wake_record.hpp>
#include <ex/contexts/timer_queue.hpp>
#include <ex/detail/config.hpp>

namespace ex::detail {

/// `Pool` is pool_context; it is a parameter because the two refer to each other.
template <class Pool>
class EX_PROCESS_WIDE worker final : busy_thread {
public:
    explicit worker(Pool& owner) noexcept : pool(owner) {}

    /// The worker that this thread is, if any.
    static worker* of_this_thread() noexcept { return static_cast<worker*>(busy_thread::current); }

    /// Runs jobs until it is told to leave.
    void work() noexcept {
        busy_thread::current = this;
        while (!is_leaving()) {
            job* found = ++jobs_taken_ % fairness_interval == 0 ? overdue_job() : nullptr;
            if (found == nullptr) found = queue.pop();
            if (found == nullptr) found = search();
            if (found != nullptr) found->run();
        }
        busy_thread::current = nullptr;
    }

    // Sequentially consistent, because to a worker that is about to sleep this is like new work.
    [[nodiscard]] bool is_leaving() const noexcept { return leaving.load(std::memory_order_seq_cst); }

    // All workers form a ring. Sequentially consistent, so that a last look for work misses no newcomer.
    [[nodiscard]] worker* neighbour() const noexcept { return next.load(std::memory_order_seq_cst); }

    [[nodiscard]] bool has_jobs() const noexcept { return queue.has_jobs() || inbox.has_jobs(); }

    Pool& pool;
    atomic<worker*> next{this};
    atomic<bool> leaving{false};
    job_queue queue;
    job_inbox inbox;
    alignas(cache_line) atomic<unsigned> submitters{0};  // outside threads now using the inbox
    alignas(cache_line) sleeper rest;
    detail::thread thread;
    worker* next_spare = nullptr;

private:
    static constexpr unsigned fairness_interval = 16;
    static constexpr ticks between_visits = 20 * microsecond;
    static constexpr ticks between_rescues = 2'000 * microsecond;
    static constexpr int deepest_nesting = 64;

    /// Gives a turn to what a busy worker would otherwise never reach: timers, its inbox, the bottom of its
    /// own queue, and the queue of a worker that is blocked.
    job* overdue_job() noexcept {
        intrusive_list<job> jobs;
        pool.timers.take_due(jobs);
        inbox.take_all(jobs);
        keep(jobs);
        visit_neighbour();
        return queue.pop_overdue();
    }

    /// A visit takes a cache line from a worker that is probably busy, so tiny jobs do not make it frequent.
    void visit_neighbour() noexcept {
        if (turns_to_skip_-- > 0) return;
        const ticks now = detail::ticks_now();
        turns_to_skip_ = now < next_visit_ ? 7 : 0;  // among tiny jobs, even reading the clock shows
        if (now < next_visit_) return;
        last_visited_ = last_visited_->neighbour();
        if (last_visited_ == this) last_visited_ = neighbour();
        intrusive_list<job> jobs;
        if (last_visited_ != this) last_visited_->queue.steal_if_neglected(jobs);
        // The neighbour may only be off its core, and taking on its recursions too fast would fill the
        // memory.
        next_visit_ = now + (jobs.empty() ? between_visits : between_rescues);
        last_visited_->inbox.take_all(jobs);
        keep(jobs);
    }

    /// Looks everywhere once.
    job* steal() noexcept {
        intrusive_list<job> jobs;
        pool.timers.take_due(jobs);
        worker* victim = last_robbed_;
        while (jobs.empty()) {
            victim->queue.steal(jobs);
            if (jobs.empty()) victim->inbox.take_all(jobs);
            if (!jobs.empty()) break;
            victim = victim->neighbour();
            if (victim == last_robbed_) return nullptr;
        }
        last_robbed_ = victim;
        job* first = jobs.pop_front();
        keep(jobs);
        return first;
    }

    void keep(intrusive_list<job>& jobs) noexcept {
        if (jobs.empty()) return;
        queue.accept(jobs);
        pool.notify();  // while they were in no queue, a worker may have found nothing and slept
    }

    /// Polls for a while, then sleeps. Null only if the worker is to leave.
    job* search() noexcept {
        pool.idle.begin_search();
        // On trial here, it was woken and has run out of work. Was there enough of it?
        bool dozed = record_.on_trial() && end_trial(!record_.trial_is_long());
        job* found = nullptr;
        for (backoff idle; !is_leaving() && (found = steal()) == nullptr;) {
            if (record_.on_trial()) {
                if (record_.trial_is_long()) dozed = end_trial(true);
            } else if (dozed || idle.should_sleep()) {
                if (sleep()) record_.begin_trial();
                dozed = false;
                idle = {};
            } else {
                idle.pause();
            }
        }
        if (dozed || record_.on_trial()) record_.begin_trial();
        if (pool.idle.end_search()) pool.notify_if_work_waits();
        return found;
    }

    /// Returns true if it dozed until its time was up. The only worker awake is never there in vain.
    bool end_trial(bool had_too_little) noexcept {
        const ticks length = record_.end_trial(had_too_little && pool.workers_awake() > 1);
        return length != 0 && !sleep(detail::ticks_now() + length);
    }

    /// Returns true if another thread woke it. A doze leaves waiting jobs alone, but not timers.
    bool sleep(ticks doze_end = never) noexcept {
        const bool doze = doze_end != never;
        const auto wake_by = [&] {
            if (is_leaving()) return long_ago;
            const ticks needed = doze ? pool.timers.earliest() : pool.wake_by();
            return needed < doze_end ? needed : doze_end;
        };
        return pool.idle.sleep(rest, wake_by, doze);
    }

    // A job that blocks in sync_wait may run the jobs that the wait itself has queued. Any other job might
    // in turn wait for this one, which could then never resume, so those are left to a stand-in.
    EX_COLD void begin_wait() noexcept override {
        ++nested_waits_;
        queue.disown();
    }

    EX_COLD void end_wait() noexcept override {
        if (--nested_waits_ != 0) queue.disown();
    }

    bool help() noexcept override {
        job* found = nested_waits_ <= deepest_nesting ? queue.pop_own() : nullptr;
        if (found == nullptr && (no_stand_in_ || (pool.is_crowded() && nested_waits_ <= deepest_nesting))) {
            found = steal();
        }
        if (found != nullptr) found->run();
        return found != nullptr;
    }

    bool call_stand_in() noexcept override {
        stand_in_ = pool.hire_stand_in();
        no_stand_in_ = stand_in_ == nullptr;
        return !no_stand_in_;
    }

    void dismiss_stand_in() noexcept override { pool.dismiss(*stand_in_); }

    wake_record record_;
    unsigned jobs_taken_ = 0;
    int nested_waits_ = 0;
    bool no_stand_in_ = false;
    worker* stand_in_ = nullptr;
    int turns_to_skip_ = 0;
    ticks next_visit_ = 0;
    worker* last_visited_ = this;
    worker* last_robbed_ = this;
};

}  // namespace ex::detail
