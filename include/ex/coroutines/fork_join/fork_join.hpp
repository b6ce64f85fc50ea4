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
#include <ex/kit/children.hpp>
#include <ex/kit/first_failure.hpp>
#include <ex/kit/storage.hpp>
#include <ex/stop/token_deadline.hpp>

namespace ex::detail {

/// `Parent` is the promise of the task that awaits. `Awaiter` derives from this, and keeps the children. It
/// has
/// - `for_each_child(f)`;
/// - `run_children()`, which starts them all, and returns how many ended on this stack;
/// - `start_in_order()`, which calls each one's start().
template <class Awaiter, class Parent>
class fork_join : kit::job {
public:
    static constexpr bool await_ready() noexcept { return false; }

    /// Declines to suspend if all the children end at once. Otherwise this object may be gone on return.
    EX_FLAT bool await_suspend(std::coroutine_handle<Parent> /*parent*/) noexcept {
        parent_.note.begin(&awaiter());
        failure_.attach(parent_state().stop_token);
        if (trampoline::is_deep()) [[unlikely]] {
            start_on_deep_stack();
            return true;
        }
        const trampoline::level deeper;
        return !remaining_.arrive(1 + awaiter().run_children()) || !may_go_on();
    }

    // The next five are for the children.

    [[nodiscard]] EX_INLINE auto& parent_state() const noexcept { return parent_.running_state(); }
    [[nodiscard]] EX_INLINE inplace_stop_token token() const noexcept { return failure_.token(); }
    void note_other_pool() noexcept { has_other_pool_ = true; }

    /// `error` is empty if the child was stopped.
    EX_COLD void child_failed(kit::stored_completion<kit::exception_unless<false>>& error) noexcept {
        const bool is_first = error.empty() ? failure_.keep(ex::set_stopped)
                                            : failure_.keep(ex::set_error, detail::take_error(error));
        if (is_first) awaiter().for_each_child([](auto& child) { child.settle(); });
    }

    void child_ended(bool had_worker) noexcept {
        if (!remaining_.arrive()) return;
        if (!parent_state().template return_to_scheduler<&go_on>(*this) || !may_go_on()) return;
        if (trampoline::is_deep()) return trampoline::run_as<&resume>(*this);
        const trampoline::level deeper;
        parent_.resume_body(had_worker && parent_state().pool != nullptr);
    }

protected:
    EX_INLINE fork_join(Parent& parent, std::size_t children) noexcept
        : kit::job(left_unset{}), parent_(parent), remaining_(children + 1) {}
    EX_INLINE ~fork_join() = default;

    /// The seat in which the children may be run, or null.
    [[nodiscard]] EX_INLINE seat<pool_context>* seat_to_run_in() const noexcept {
        return parent_state().has_worker && !has_other_pool_ ? pool_context::own_seat_if_any() : nullptr;
    }

    /// Runs a child that this has queued, if it can be taken back. Adds one to `ended` if it ends.
    template <class Child>
    EX_INLINE bool take_back_and_run(Child& child, std::size_t& ended) noexcept {
        seat<pool_context>* const here = pool_context::own_seat_if_any();  // a child may have given it up
        if (here == nullptr || !here->may_go_on_with_newest() || !here->queue.take_back(child)) return false;
        ended += child.run_here(true) ? 1U : 0U;
        return true;
    }

    /// For await_resume.
    EX_INLINE void rethrow_failure() {
        parent_.note.end();
        if (failure_.has_failed()) [[unlikely]]
            rethrow();
        parent_.await_ended(ending::value);
    }

private:
    EX_INLINE Awaiter& awaiter() noexcept { return static_cast<Awaiter&>(*this); }

    EX_COLD void start_on_deep_stack() noexcept {
        if (remaining_.is_last()) return child_ended(false);  // there is no child
        (void)remaining_.arrive();
        awaiter().start_in_order();
    }

    /// Call on the parent's scheduler, when all have ended. If it returns false, the parent is seen to later.
    EX_INLINE bool may_go_on() noexcept {
        failure_.detach();
        if (failure_.has_failed() && !failure_.has_error()) [[unlikely]] {
            trampoline::run_as<&stop_parent>(*this);
            return false;
        }
        detail::notice_deadline(parent_state().stop_token);
        return parent_state().template end_step<&resume>(*this);
    }

    static void go_on(kit::job* base) noexcept {
        if (static_cast<fork_join*>(base)->may_go_on()) resume(base);
    }

    static void resume(kit::job* self) noexcept { static_cast<fork_join*>(self)->parent_.resume_body(); }

    static void stop_parent(kit::job* self) noexcept {
        Parent& parent = static_cast<fork_join*>(self)->parent_;
        parent.await_ended(ending::stopped);
        parent.unhandled_stopped();
    }

    [[noreturn]] EX_COLD void rethrow() {
        std::exception_ptr taken;
        error_taker taker{&taken};
        (void)failure_.report_to(taker);
        parent_.await_ended(ending::error);
        std::rethrow_exception(std::move(taken));
    }

    Parent& parent_;
    bool has_other_pool_ = false;
    kit::countdown remaining_;  // the children, and await_suspend
    kit::first_failure<inplace_stop_token, kit::exception_unless<false>> failure_;
};

/// The awaiter that a task uses for `Sender` in place of the general one, as the member `type`, if there is
/// one.
template <class Sender, class Parent>
struct direct_awaiter {};

template <class Sender, class Parent>
concept has_direct_awaiter = requires { typename direct_awaiter<Sender, Parent>::type; };

}  // namespace ex::detail
