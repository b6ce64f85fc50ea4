// What happens around a call that runs a loop of its own, such as sync_wait.
//
// The thread runs that loop's jobs and nothing else, so the caller may hold a lock. If it is a pool's worker,
// another thread does its work for the pool.
#pragma once

#include <cstddef>

#include <ex/detail/clock.hpp>
#include <ex/detail/config.hpp>
#include <ex/detail/job_budget.hpp>
#include <ex/detail/thread_state.hpp>
#include <ex/detail/trampoline.hpp>

namespace ex::detail {

/// A thread of a pool or of ex::blocking, as a wait sees it.
class EX_PROCESS_WIDE worker_thread {
public:
    /// Throws std::system_error if the pool has too many blocked workers to let this one block too.
    virtual void check_room_to_block() const = 0;

    /// Has another thread take over. Returns `never`, or if the system has no thread, when to try again.
    virtual time_point hand_over_work() noexcept = 0;

    /// Whether a due timer or an urgent job is waiting for this thread.
    [[nodiscard]] virtual bool holds_up_urgent_work() const noexcept { return false; }

    virtual void end_wait() noexcept {}

    /// How many jobs the present wait has put in this thread's own queue.
    std::size_t awaited_jobs = 0;

protected:
    ~worker_thread() = default;
};

EX_INLINE worker_thread* any_worker() noexcept {
    return per_thread.worker != nullptr ? per_thread.worker : per_thread.blocking_worker;
}

/// Call before a sleep of unknown length. Returns the time at which to call it again, which may be `never`.
inline time_point prepare_to_block() noexcept {
    return detail::any_worker() != nullptr ? detail::any_worker()->hand_over_work() : never;
}

}  // namespace ex::detail

namespace ex::kit {

/// Lives from before the awaited work is started until the loop has ended. `loop` is any address that
/// identifies it.
class blocking_wait {
public:
    EX_INLINE explicit blocking_wait(const void* loop) noexcept {
        if (outer_context_ == nullptr) [[likely]]
            detail::job_budget::renew();
        detail::per_thread.context = loop;
    }
    blocking_wait(blocking_wait&&) = delete;

    EX_INLINE ~blocking_wait() {
        detail::per_thread.context = outer_context_;
        if (outer_context_ == nullptr) [[likely]]
            detail::per_thread.budget_used = outer_budget_;
        if (outer_context_ != nullptr || detail::per_thread.blocking_worker != nullptr) [[unlikely]]
            go_back_to_job(outer_loop_jobs_);
    }

    /// Whether the calling thread is in the wait of this loop, and in no other inside that.
    [[nodiscard]] EX_INLINE static bool is_in(const void* loop) noexcept {
        return detail::per_thread.context == loop;
    }

    /// Throws std::system_error if this is a worker of a pool that has too many blocked workers already.
    EX_INLINE static void check_room() {
        if (detail::per_thread.worker != nullptr || detail::per_thread.blocking_worker != nullptr)
            [[unlikely]]
            detail::any_worker()->check_room_to_block();
    }

    /// Call before each of the loop's jobs. If the last one yielded, or this thread's pool has work that
    /// should not wait until the loop is idle, another thread takes over.
    EX_INLINE static void let_pool_go_on() noexcept {
        detail::worker_thread* const worker = detail::per_thread.worker;
        if (worker != nullptr &&
            (worker->awaited_jobs != 0 || detail::job_budget::is_spent() || worker->holds_up_urgent_work()))
            worker->hand_over_work();
        detail::job_budget::renew();
        ++detail::per_thread.loop_jobs;
    }

private:
    EX_COLD static void go_back_to_job(unsigned loop_jobs_before) noexcept {
        if (detail::worker_thread* const worker = detail::any_worker()) {
            worker->awaited_jobs = 0;
            worker->end_wait();
        }
        // The awaits in here count for the job around it, so the loop's own jobs must not have renewed its
        // budget.
        if (detail::per_thread.loop_jobs != loop_jobs_before)
            detail::per_thread.budget_used = detail::job_budget::limit;
    }

    detail::trampoline::boundary boundary_;
    const void* outer_context_ = detail::per_thread.context;
    int outer_budget_ = detail::per_thread.budget_used;
    unsigned outer_loop_jobs_ = detail::per_thread.loop_jobs;
};

}  // namespace ex::kit
