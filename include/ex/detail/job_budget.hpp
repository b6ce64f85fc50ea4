// Work that never has to wait still lets its thread do something else now and then.
//
// A job may make 256 awaits that were ready, or rounds of a loop. The count belongs to the job that is
// running, so it does not matter over how many tasks and loops they are spread. Whoever finds the budget
// spent yields: it queues the rest of its work, and returns.
#pragma once

#include <ex/detail/config.hpp>
#include <ex/detail/thread_state.hpp>

namespace ex::detail {

struct job_budget {
    static constexpr int limit = 256;

    /// Counts an await or a round. True if it is time to yield.
    [[nodiscard]] EX_INLINE static bool spend() noexcept {
        return is_spent() || ++per_thread.budget_used == limit;
    }

    [[nodiscard]] EX_INLINE static bool is_spent() noexcept { return per_thread.budget_used == limit; }
    [[nodiscard]] EX_INLINE static bool is_nearly_spent() noexcept {
        return per_thread.budget_used >= limit - 1;
    }

    /// For the beginning of a job.
    EX_INLINE static void renew() noexcept { per_thread.budget_used = 0; }

    /// For the beginning of a task or a loop. On a thread that is not the library's, that is where a job
    /// begins.
    EX_INLINE static void renew_if_outermost() noexcept {
        if (per_thread.context == nullptr && per_thread.depth == 0 && per_thread.innermost_marker == nullptr)
            renew();
    }
};

}  // namespace ex::detail
