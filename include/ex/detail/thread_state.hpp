// What the library knows about the calls that are in progress on this thread.
#pragma once

#include <cstdint>

#include <ex/detail/config.hpp>

namespace ex::detail {

struct deferred_jobs;
struct inline_marker;
class worker_thread;

struct EX_PROCESS_WIDE thread_state {
    // See trampoline.hpp.
    int depth = 0;
    int nested_spawns = 0;
    int nested_wakes = 0;
    deferred_jobs* deferred = nullptr;

    /// See job_budget.hpp.
    int budget_used = 0;
    unsigned loop_jobs = 0;  ///< that have run inside a blocking_wait

    /// See inline_completion.hpp.
    inline_marker* innermost_marker = nullptr;

    /// The pool, loop or strand whose work this thread runs. Inside a sync_wait it is that call's loop alone.
    const void* context = nullptr;
    /// The innermost strand that has a job on this stack, and the pool or loop beneath it.
    const void* strand = nullptr;
    const void* beneath_strand = nullptr;

    /// Set on the threads of a pool, also while they are inside a sync_wait.
    worker_thread* worker = nullptr;
    std::uint16_t seat = 0;  ///< the number of the one that it took last

    /// Set on the threads of ex::blocking.
    worker_thread* blocking_worker = nullptr;
};

EX_PROCESS_WIDE inline thread_local constinit thread_state per_thread{};

/// The pool or loop that this thread is working for, be it directly or through a strand.
EX_INLINE const void* driving_context() noexcept {
    return per_thread.context == per_thread.strand ? per_thread.beneath_strand : per_thread.context;
}

}  // namespace ex::detail
