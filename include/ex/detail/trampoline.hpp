// Keeps the stack flat when work starts more work inline, as nested tasks and loops of senders do.
// Symmetric transfer would do that only in optimised builds, and only for coroutines.
#pragma once

#include <ex/detail/config.hpp>
#include <ex/detail/exchange.hpp>
#include <ex/detail/intrusive_list.hpp>
#include <ex/detail/job.hpp>

namespace ex::detail {

class EX_PROCESS_WIDE trampoline {
public:
    /// Runs `work` on this thread: at once, or if the stack is deep, as soon as the current job returns.
    EX_INLINE static void run(job& work) noexcept { run(work, work.execute); }

    /// The same with the job's function given, which saves an indirect call.
    EX_INLINE static void run(job& work, job::function* execute) noexcept {
        const int outer_depth = depth;
        if (outer_depth >= depth_limit) return run_deep(work, execute);
        depth = outer_depth + 1;
        execute(&work);
        depth = outer_depth;
    }

    /// Held by a thread that is about to block. Its current job will not return for a while, so nothing
    /// may be left waiting for that.
    class blocking_section {
    public:
        EX_INLINE blocking_section() noexcept : outer_depth_(detail::exchange(depth, 0)) {
            if (!deferred.empty()) run_deferred();
        }
        blocking_section(blocking_section&&) = delete;
        EX_INLINE ~blocking_section() { depth = outer_depth_; }

    private:
        int outer_depth_;
    };

private:
    /// The first job beyond the limit becomes a loop that runs all the later ones.
    EX_COLD static void run_deep(job& work, job::function* execute) noexcept {
        work.execute = execute;
        deferred.push_back(&work);
        if (depth > depth_limit) return;
        ++depth;
        while (job* next = deferred.pop_front()) next->run();
        --depth;
    }

    EX_COLD static void run_deferred() noexcept {
        while (job* next = deferred.pop_front()) run(*next);
    }

    static constexpr int depth_limit = 64;
    static inline thread_local constinit int depth = 0;
    static inline thread_local constinit intrusive_list<job> deferred{};
};

}  // namespace ex::detail
