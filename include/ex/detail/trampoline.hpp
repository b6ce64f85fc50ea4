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
    static void run(job& work) noexcept { run_as<&run_directly>(work, work.execute); }

    /// The same with the job's function named, so that it can be inlined.
    template <job::function* Execute>
    EX_INLINE static void run_as(job& work, job::function* if_deferred = Execute) noexcept {
        if (is_deep()) return run_deep(work, if_deferred);
        const level deeper;
        Execute(&work);
    }

    /// For a caller that wants a result from its work: unless is_deep(), it may hold a level and call it.
    [[nodiscard]] EX_INLINE static bool is_deep() noexcept { return depth >= depth_limit; }

    class level {
    public:
        EX_INLINE level() noexcept { ++depth; }
        level(level&&) = delete;
        EX_INLINE ~level() { depth = outer_depth_; }

    private:
        int outer_depth_ = depth;
    };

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
    static void run_directly(job* work) noexcept { work->run(); }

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
