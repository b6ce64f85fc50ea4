// Work that never has to wait still lets its thread do something else, every 256 steps.
//
// A step is an await that was ready, or a round of a loop. The count belongs to the job that is running, so
// it does not matter over how many tasks and loops the steps are spread. Whoever finds the budget spent
// yields: it queues the rest of its work, and returns.
#pragma once

#include <ex/detail/config.hpp>
#include <ex/detail/thread_state.hpp>

namespace ex::detail {

struct step_budget {
    static constexpr int limit = 256;

    /// Counts a step. True if it is time to yield.
    [[nodiscard]] EX_INLINE static bool spend() noexcept {
        return is_spent() || ++per_thread.steps_taken == limit;
    }

    [[nodiscard]] EX_INLINE static bool is_spent() noexcept { return per_thread.steps_taken == limit; }
    [[nodiscard]] EX_INLINE static bool is_nearly_spent() noexcept {
        return per_thread.steps_taken >= limit - 1;
    }

    /// For the beginning of a job.
    EX_INLINE static void renew() noexcept { per_thread.steps_taken = 0; }

    /// For the beginning of a task or a loop. On a thread that is not the library's, that is where a job
    /// begins.
    EX_INLINE static void renew_if_outermost() noexcept {
        if (per_thread.context == nullptr && per_thread.depth == 0 && per_thread.innermost_marker == nullptr)
            renew();
    }
};

}  // namespace ex::detail
