// All that the rest of the library knows of a pool: which one this thread works for, and how a task has its
// children run there without returning to the worker's loop.
#pragma once

#include <cstddef>

#include <ex/contexts/pool/pool_context.hpp>
#include <ex/detail/config.hpp>
#include <ex/kit/queue_scheduler.hpp>
#include <ex/kit/storage.hpp>

namespace ex::detail {

using pool_scheduler = kit::queue_scheduler<pool_context>;

/// Whether this thread is running a job of a pool, and is not inside a sync_wait.
inline bool is_on_pool() noexcept { return pool_context::running_here() != nullptr; }

/// That pool's scheduler.
inline pool_scheduler this_pool() noexcept { return pool_scheduler(pool_context::running_here()); }

/// The process's timer thread counts as a pool too, but no work may stay there.
inline bool is_on_timer_thread() noexcept { return timer_pool::is_running_here(); }

/// A scheduler of a pool, with or without a priority.
template <class Scheduler>
concept has_direct_path =
    among<Scheduler, pool_scheduler, kit::queue_scheduler<priority_level<pool_context>>>;

/// Only submit() may be called from any thread. The rest is for a job of this pool that has nothing beneath
/// it on the stack but the worker's loop.
template <class Scheduler>
struct direct_path {
    Scheduler scheduler;

    EX_HOT void submit(kit::job& work) const noexcept { scheduler.get_context().submit(work); }

    /// Whether the loop would run the newest job next. If so, the caller may run that one in its place.
    [[nodiscard]] EX_HOT bool may_run_newest() const noexcept {
        return scheduler.get_context().may_run_newest();
    }

    /// Queues `count` jobs that lie in a row. Call it after may_run_newest() was true, as for the next.
    template <class Job>
    EX_HOT void submit_all(Job* first, std::size_t count) const noexcept {
        scheduler.get_context().submit_all(first, count);
    }

    /// Takes a job out of the queue again, if it is still the newest.
    [[nodiscard]] EX_HOT bool take_back(kit::job& work) const noexcept {
        return scheduler.get_context().take_back(work);
    }
};

}  // namespace ex::detail
