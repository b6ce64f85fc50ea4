// Keeps the stack flat when work starts more work inline, as nested tasks and chains of futures do.
// Symmetric transfer would do that only in optimised builds, and only for coroutines.
//
// On a deep stack a job is not called but deferred, to a loop further up. The order of events stays what it
// would have been, for three reasons. The loop runs jobs depth-first. An algorithm that has more to do after
// a job defers that too. And a call that returns to the user's code is a boundary, which no job crosses.
#pragma once

#include <ex/detail/config.hpp>
#include <ex/detail/intrusive_list.hpp>
#include <ex/detail/job.hpp>
#include <ex/detail/thread_state.hpp>

namespace ex::detail {

/// What the job that is running has deferred, in order.
struct deferred_jobs : intrusive_list<job> {};

class trampoline {
public:
    /// How many jobs may nest on the stack, and how many boundaries of each kind.
    static constexpr int limit = 64;

    /// Runs `work` on this thread: at once, or if the stack is deep, as soon as the current job returns.
    static void run(job& work) noexcept { run_as<&run_directly>(work, work.execute); }

    /// The same with the job's function named, so that it can be inlined.
    template <job::function* Execute>
    EX_INLINE static void run_as(job& work, job::function* if_deferred = Execute) noexcept {
        if (is_deep()) return defer(work, if_deferred);
        const level deeper;
        Execute(&work);
    }

    /// While this is false, a call returns only when all the jobs that it began have run.
    [[nodiscard]] EX_INLINE static bool is_deep() noexcept { return per_thread.depth >= limit; }

    /// For a caller that wants a result from its job: unless is_deep(), it may hold a level and call it.
    class level {
    public:
        EX_INLINE level() noexcept { ++per_thread.depth; }
        level(level&&) = delete;
        EX_INLINE ~level() { per_thread.depth = outer_depth_; }

    private:
        int outer_depth_ = per_thread.depth;
    };

    /// Jobs that begin while this lives have run by its end, and those from before it do not run meanwhile.
    class boundary {
    public:
        EX_INLINE boundary() noexcept { per_thread.deferred = nullptr; }
        boundary(boundary&&) = delete;
        EX_INLINE ~boundary() { per_thread.deferred = outer_; }

    private:
        deferred_jobs* outer_ = per_thread.deferred;
    };

    /// A boundary for a kind of call that can nest without end. Past the limit it lets jobs through.
    template <int thread_state::* Nesting>
    class limited_boundary {
    public:
        EX_INLINE limited_boundary() noexcept {
            if (++(per_thread.*Nesting) <= limit) per_thread.deferred = nullptr;
        }
        limited_boundary(limited_boundary&&) = delete;
        EX_INLINE ~limited_boundary() {
            --(per_thread.*Nesting);
            per_thread.deferred = outer_;
        }

    private:
        deferred_jobs* outer_ = per_thread.deferred;
    };

    using spawn_boundary = limited_boundary<&thread_state::nested_spawns>;

    /// For a call that lets other work go on, as a stop request or the release of a permit does.
    using wake_boundary = limited_boundary<&thread_state::nested_wakes>;

private:
    static void run_directly(job* work) noexcept { work->run(); }

    /// The first job beyond the limit becomes the loop that runs all the later ones.
    EX_COLD static void defer(job& work, job::function* execute) noexcept {
        work.execute = execute;
        if (per_thread.deferred != nullptr) return per_thread.deferred->push_back(&work);

        deferred_jobs newest;
        intrusive_list<job> older;
        per_thread.deferred = &newest;
        for (job* next = &work; next != nullptr; next = older.pop_front()) {
            next->run();
            while (job* last = newest.pop_back()) older.push_front(last);
        }
        per_thread.deferred = nullptr;
    }
};

}  // namespace ex::detail
