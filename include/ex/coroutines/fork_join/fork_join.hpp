// How a task awaits when_all or when_all_range of other tasks. It means just what those algorithms do, and is
// here only to be quick.
//
// As with a lone child task, nothing is connected. And a task that has a pool's worker to itself does not
// return to the worker's loop to have its children run. It runs the last in place, and takes the others back
// out of the queue, for as long as that is what the loop would do. If no child was stolen or had to wait, it
// never suspends.
#pragma once

#include <coroutine>
#include <cstddef>
#include <exception>
#include <utility>

#include <ex/coroutines/fork_join/forked_task.hpp>
#include <ex/detail/config.hpp>
#include <ex/detail/trampoline.hpp>
#include <ex/kit/join.hpp>

namespace ex::detail {

/// `Parent` is the promise of the task that awaits. `Awaiter` derives from this, and keeps the children. It
/// has
/// - `children()`, a pack or a range of them;
/// - `run_children()`, which starts them all, and returns how many ended on this stack;
/// - `start_in_order()`, which calls each one's start();
/// - `with_values(use)`, which calls `use` with what the algorithm would send.
template <class Awaiter, class Parent>
class fork_join {
public:
    static constexpr bool await_ready() noexcept { return false; }

    /// Declines to suspend if all the children end at once. Otherwise this object may be gone on return.
    EX_FLAT bool await_suspend(std::coroutine_handle<> /*parent*/) noexcept {
        parent_.begin_await(&awaiter());
        join_.attach_to(parent_);
        if (trampoline::is_deep()) [[unlikely]] {
            start_on_deep_stack();
            return true;
        }
        const trampoline::level deeper;
        return !join_.arrive(1 + awaiter().run_children()) || !parent_.end_await(end());
    }

    /// For await_resume.
    EX_INLINE void rethrow_failure() {
        if (join_.has_failed()) [[unlikely]]
            rethrow();
    }

    // The next five are for the children.

    [[nodiscard]] EX_INLINE auto& parent_state() const noexcept { return parent_.running_state(); }
    [[nodiscard]] EX_INLINE inplace_stop_token token() const noexcept { return join_.token(); }
    void note_other_scheduler() noexcept { has_other_scheduler_ = true; }

    /// `error` is empty if the child was stopped.
    EX_COLD void child_failed(kit::stored_completion<kit::exception_unless<false>>& error) noexcept {
        auto&& all = awaiter().children();
        error.empty() ? join_.keep_failure(all, ex::set_stopped)
                      : join_.keep_failure(all, ex::set_error, detail::take_error(error));
    }

    void child_ended(bool had_worker) noexcept {
        if (join_.arrive()) parent_.end_await_and_resume(end(), true, had_worker);
    }

protected:
    EX_INLINE fork_join(Parent& parent, std::size_t children) noexcept
        : parent_(parent), join_(children + 1) {}
    EX_INLINE ~fork_join() = default;

    /// Whether `child`, the newest, may be run on this stack.
    template <class Child>
    [[nodiscard]] EX_INLINE bool may_run_here([[maybe_unused]] Child& child) const noexcept {
        if (!parent_state().has_worker || has_other_scheduler_) return false;
        if constexpr (Child::is_queued) {
            return child.path.may_run_newest();
        } else {
            return true;
        }
    }

    /// Runs a child that this has queued, if it can be taken back. Adds one to `ended` if it ends.
    template <class Child>
    EX_INLINE static bool take_back_and_run([[maybe_unused]] Child& child,
                                            [[maybe_unused]] std::size_t& ended) noexcept {
        if constexpr (Child::is_queued) {
            if (!child.path.may_run_newest() || !child.path.take_back(child)) return false;
            ended += child.run_here(true) ? 1U : 0U;
        }
        return true;
    }

private:
    EX_INLINE Awaiter& awaiter() noexcept { return static_cast<Awaiter&>(*this); }

    EX_COLD void start_on_deep_stack() noexcept {
        if (join_.is_last()) return child_ended(false);  // there is no child
        (void)join_.arrive();
        awaiter().start_in_order();
    }

    /// Call when all have ended.
    EX_HOT ending end() noexcept {
        join_.detach();
        if (!join_.has_failed()) return ending::value;
        if (!join_.has_error()) return ending::stopped;
        if constexpr (!has_exceptions) (void)parent_.await_failed(take_failure());
        return ending::error;
    }

    std::exception_ptr take_failure() noexcept {
        std::exception_ptr taken;
        error_taker taker{&taken};
        (void)join_.report_to(taker);
        return taken;
    }

    [[noreturn]] EX_COLD void rethrow() { std::rethrow_exception(take_failure()); }

    Parent& parent_;
    bool has_other_scheduler_ = false;
    kit::join<inplace_stop_token, kit::exception_unless<false>> join_;  // counts await_suspend too
};

/// The awaiter that a task uses for `Sender` in place of the general one, as the member `type`, if there is
/// one.
template <class Sender, class Parent>
struct direct_awaiter {};

template <class Sender, class Parent>
concept has_direct_awaiter = requires { typename direct_awaiter<Sender, Parent>::type; };

}  // namespace ex::detail
