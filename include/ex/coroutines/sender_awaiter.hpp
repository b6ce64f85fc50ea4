// What a coroutine really awaits when it awaits a sender.
#pragma once

#include <coroutine>
#include <exception>
#include <type_traits>
#include <utility>

#include <ex/core/connect.hpp>
#include <ex/detail/config.hpp>
#include <ex/detail/exceptions.hpp>
#include <ex/detail/inline_completion.hpp>
#include <ex/detail/trampoline.hpp>
#include <ex/kit/child_env.hpp>
#include <ex/kit/child_receiver.hpp>
#include <ex/kit/returning_receiver.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/user_code.hpp>
#include <ex/stop/token_deadline.hpp>

namespace ex::detail {

/// A task counts its awaits, and tells whoever watches it how each ended.
template <class Promise>
concept is_task_promise = requires(Promise& promise) { promise.running_state().yields; };

/// With `Returns` the promise is a task's, which is taken back to its scheduler. Otherwise the coroutine
/// goes on wherever the sender completed.
template <class Sender, class Promise, bool Returns = false>
class sender_awaiter : kit::job {
    using child_receiver = kit::reporting_receiver<sender_awaiter, kit::child_env_t<Promise&>>;
    using value_type = single_value_t<kit::child_signatures_t<Sender, env_of_t<Promise&>>>;

public:
    EX_INLINE sender_awaiter(Sender&& sender, Promise& promise)
        : kit::job(left_unset{}),
          promise_(promise),
          child_(ex::connect(std::forward<Sender>(sender), child_receiver{this})) {}

    sender_awaiter(sender_awaiter&&) = delete;
    EX_INLINE ~sender_awaiter() = default;

    static constexpr bool await_ready() noexcept { return false; }

    /// Declines to suspend if the operation completes at once. Otherwise this object may be gone on return.
    EX_SUSPEND bool await_suspend(std::coroutine_handle<Promise> /*coroutine*/) noexcept {
        if constexpr (is_task_promise<Promise>) promise_.note.begin(this);
        return !inline_.start(child_) || !may_go_on();
    }

    EX_INLINE value_type await_resume() {
        if constexpr (is_task_promise<Promise>) promise_.note.end();
        if (error_) rethrow();
        report(ending::value);
        if constexpr (!std::is_void_v<value_type>) return std::move(*value_);
    }

private:
    friend child_receiver;

    kit::child_env_t<Promise&> env_for_child() const noexcept { return kit::child_env(promise_); }

    template <class... Values>
    void child_completed(set_value_t /*channel*/, Values&&... values) noexcept {
        if constexpr (kit::nothrow_storable<Values...>) {
            (void)value_.emplace(std::forward<Values>(values)...);
        } else {
            error_ = kit::catch_exception([&] { (void)value_.emplace(std::forward<Values>(values)...); });
        }
        wake();
    }

    template <class Error>
    void child_completed(set_error_t /*channel*/, Error&& error) noexcept {
        error_ = kit::as_exception_ptr(std::forward<Error>(error));
        wake();
    }

    void child_completed(set_stopped_t /*channel*/) noexcept {
        if (inline_.take_marker() != nullptr) return trampoline::run_as<&unwind>(*this);
        if constexpr (Returns) {
            // A wait that was cancelled does not stand in line.
            execute = &unwind;
            const auto& running = promise_.running_state();
            if (!running.is_on_scheduler() &&
                running.scheduler.target->submit_as_due(due_.emplace(static_cast<kit::job&>(*this))))
                return;
        }
        if (is_back<&unwind>()) trampoline::run_as<&unwind>(*this);
    }

    [[noreturn]] EX_COLD void rethrow() {
        report(ending::error);
        std::rethrow_exception(std::move(error_));
    }

    void report([[maybe_unused]] ending how) noexcept {
        if constexpr (is_task_promise<Promise>) promise_.await_ended(how);
    }

    EX_INLINE void wake() noexcept {
        if (inline_marker* marker = inline_.take_marker()) {
            marker->caller_goes_on = true;
        } else if (is_back<&resume>() && may_go_on()) {
            trampoline::run_as<&resume>(*this);
        }
    }

    // If one of these two returns false, the coroutine goes on later, from its scheduler's queue.

    template <function* Next>
    EX_INLINE bool is_back() noexcept {
        if constexpr (Returns) {
            return promise_.running_state().template return_to_scheduler<Next>(*this);
        } else {
            return true;
        }
    }

    EX_INLINE bool may_go_on() noexcept {
        detail::notice_deadline(detail::receiver_token(promise_));
        if constexpr (is_task_promise<Promise>) {
            return promise_.running_state().template end_step<&resume>(*this);
        } else {
            return true;
        }
    }

    EX_INLINE static void resume(kit::job* self) noexcept {
        Promise& promise = static_cast<sender_awaiter*>(self)->promise_;
        if constexpr (is_task_promise<Promise>) {
            promise.resume_body();
        } else {
            std::coroutine_handle<Promise>::from_promise(promise).resume();
        }
    }

    /// A stopped coroutine is never resumed. Its promise says what runs instead.
    static void unwind(kit::job* self) noexcept {
        auto& awaiter = *static_cast<sender_awaiter*>(self);
        awaiter.report(ending::stopped);
        const std::coroutine_handle<> next = awaiter.promise_.unhandled_stopped();
        next.resume();
    }

    Promise& promise_;
    inline_completion inline_;
    std::exception_ptr error_;
    kit::slot<std::conditional_t<std::is_void_v<value_type>, kit::no_data, value_type>> value_;
    std::conditional_t<Returns, kit::slot<due_job>, kit::no_data> due_;
    connect_result_t<Sender, child_receiver> child_;
};

/// Whether an awaiter resumes a task through its promise, as this one does, and not by its handle.
template <class Awaiter, class Promise>
inline constexpr bool resumes_through_promise = false;
template <class Sender, class Promise>
inline constexpr bool resumes_through_promise<sender_awaiter<Sender, Promise>, Promise> = true;

}  // namespace ex::detail
