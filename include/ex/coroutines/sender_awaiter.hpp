// What a coroutine really awaits when it awaits a sender.
#pragma once

#include <coroutine>
#include <exception>
#include <type_traits>
#include <utility>

#include <ex/core/connect.hpp>
#include <ex/core/observer.hpp>
#include <ex/detail/config.hpp>
#include <ex/detail/exceptions.hpp>
#include <ex/detail/inline_completion.hpp>
#include <ex/detail/trampoline.hpp>
#include <ex/kit/child_env.hpp>
#include <ex/kit/child_receiver.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/user_code.hpp>
#include <ex/stop/token_deadline.hpp>

namespace ex::detail {

[[noreturn]] EX_COLD inline void rethrow(std::exception_ptr& error) {
    std::rethrow_exception(std::move(error));
}

template <class Promise>
concept is_task_promise = requires(Promise& promise) { promise.running_state().context; };

/// For a coroutine that is not a task, this stands in for the calls that a task's promise has.
template <class Promise>
class other_coroutine : kit::job {
public:
    explicit other_coroutine(Promise& promise) noexcept : kit::job(nullptr), promise_(promise) {}

    static void begin_await(const void* /*awaiter*/) noexcept {}

    template <class Error>
    static std::exception_ptr await_failed(Error&& error) noexcept {
        return kit::as_exception_ptr(std::forward<Error>(error));
    }

    [[nodiscard]] bool end_await(ending /*how*/) const noexcept {
        detail::notice_deadline(detail::receiver_token(promise_));
        return true;
    }

    void end_await_and_resume(ending how, bool /*may_be_away*/) noexcept {
        is_stopped_ = how == ending::stopped;
        if (end_await(how)) trampoline::run_as<&resume>(*this);
    }

    env_of_t<Promise&> get_env() const noexcept { return ex::get_env(promise_); }

private:
    /// A stopped coroutine is never resumed. Its promise says what runs instead.
    static void resume(kit::job* base) noexcept {
        const auto& self = *static_cast<other_coroutine*>(base);
        std::coroutine_handle<> next = std::coroutine_handle<Promise>::from_promise(self.promise_);
        if constexpr (requires { self.promise_.unhandled_stopped(); }) {
            if (self.is_stopped_) next = self.promise_.unhandled_stopped();
        }
        next.resume();
    }

    bool is_stopped_ = false;
    Promise& promise_;
};

/// The half of a sender_awaiter that does not depend on the sender, so that awaits of one `Value` share their
/// receiver's type, and so much of their code.
///
/// With `Returns` the promise is a task's, which is taken back to its scheduler. Otherwise the coroutine
/// goes on wherever the sender completed.
template <class Value, class Promise, bool Returns>
class awaited_result : immovable {
public:
    using child_receiver = kit::reporting_receiver<awaited_result, kit::child_env_t<Promise&>>;

    EX_INLINE explicit awaited_result(Promise& promise) noexcept : promise_(promise) {}
    EX_INLINE ~awaited_result() = default;

    static constexpr bool await_ready() noexcept { return false; }

    EX_INLINE Value await_resume() {
        if (error_) detail::rethrow(error_);
        if constexpr (!std::is_void_v<Value>) return std::move(*value_);
    }

protected:
    [[nodiscard]] EX_INLINE ending how() const noexcept { return value_ ? ending::value : ending::error; }

    std::conditional_t<is_task_promise<Promise>, Promise&, other_coroutine<Promise>> promise_;
    inline_completion inline_;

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
        error_ = promise_.await_failed(std::forward<Error>(error));
        wake();
    }

    void child_completed(set_stopped_t /*channel*/) noexcept {
        promise_.end_await_and_resume(ending::stopped, inline_.take_marker() == nullptr && Returns);
    }

    EX_HOT void wake() noexcept {
        if (inline_marker* marker = inline_.take_marker()) {
            marker->caller_goes_on = true;
        } else {
            promise_.end_await_and_resume(how(), Returns);
        }
    }

    std::exception_ptr error_;
    kit::slot<std::conditional_t<std::is_void_v<Value>, kit::no_data, Value>> value_;
};

template <class Sender, class Promise, bool Returns = false>
class sender_awaiter
    : public awaited_result<single_value_t<kit::child_signatures_t<Sender, env_of_t<Promise&>>>, Promise,
                            Returns> {
    using child_receiver = typename sender_awaiter::awaited_result::child_receiver;

public:
    EX_INLINE sender_awaiter(Sender&& sender, Promise& promise)
        : sender_awaiter::awaited_result(promise),
          child_(ex::connect(static_cast<Sender&&>(sender), child_receiver{this})) {}

    EX_INLINE ~sender_awaiter() = default;

    /// Declines to suspend if the operation completes at once. Otherwise this object may be gone on return.
    EX_SUSPEND bool await_suspend(std::coroutine_handle<Promise> /*coroutine*/) noexcept {
        this->promise_.begin_await(this);
        if constexpr (is_task_promise<Promise>) this->promise_.running_state().prepare_to_wait();
        return !this->inline_.start(child_) || !this->promise_.end_await(this->how());
    }

private:
    connect_result_t<Sender, child_receiver> child_;
};

/// Whether an awaiter resumes a task through its promise, as this one does, and not by its handle.
template <class Awaiter, class Promise>
inline constexpr bool resumes_through_promise = false;
template <class Sender, class Promise>
inline constexpr bool resumes_through_promise<sender_awaiter<Sender, Promise>, Promise> = true;

}  // namespace ex::detail
