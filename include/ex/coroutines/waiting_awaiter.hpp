// The short cut that a task takes with a waiting_sender.
#pragma once

#include <coroutine>
#include <exception>

#include <ex/coroutines/as_awaitable.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/waiting_line.hpp>
#include <ex/kit/waiting_sender.hpp>

namespace ex::detail {

/// A task has a way back to its scheduler and is in no race, so all that it needs of a waiting_operation is a
/// place in the line. And most calls can be served at once, without suspending.
template <class Request, class Promise>
class waiting_awaiter : job {
public:
    template <class Source>
    EX_INLINE waiting_awaiter(Source&& source, Promise& promise) noexcept
        : job(left_unset{}), request_(static_cast<Source&&>(source)), promise_(promise) {}

    EX_HOT bool await_ready() noexcept {
        is_over_ = attempt(false);
        // Only a task that is suspended can yield or end.
        return is_over_ && !request_.is_stopped && !job_budget::is_nearly_spent() &&
               promise_.end_await(how());
    }

    /// This object may be gone on return, unless that is false.
    EX_COLD bool await_suspend(std::coroutine_handle<Promise> /*coroutine*/) noexcept {
        promise_.begin_await(this);
        if (!is_over_) {
            promise_.running_state().prepare_to_wait();
            execute = &wake;
            request_.wake_up = this;
            listener_.emplace(detail::token_to_listen_to(promise_), cancel{this});
            if (!attempt(true)) return true;
            listener_.reset();
        }
        return !promise_.end_await(how());
    }

    EX_HOT auto await_resume() { return request_.result(); }

private:
    struct cancel {
        waiting_awaiter* self;
        void operator()() const noexcept {
            if (detail::stop_call(self->request_)) wake(self);
        }
    };

    EX_HOT bool attempt(bool may_wait) noexcept {
        return detail::attempt_call(request_, promise_.running_state().stop_token, may_wait);
    }

    [[nodiscard]] EX_INLINE ending how() const noexcept {
        return request_.is_stopped ? ending::stopped : request_.succeeded() ? ending::value : ending::error;
    }

    static void wake(job* base) noexcept {
        auto& self = *static_cast<waiting_awaiter*>(base);
        self.listener_.reset();
        self.promise_.end_await_and_post(self.how());
    }

    Request request_;
    Promise& promise_;
    bool is_over_ = false;
    stop_listener<receiver_token_t<Promise>, cancel> listener_;
};

template <class Request, class Promise>
inline constexpr bool resumes_through_promise<waiting_awaiter<Request, Promise>, Promise> = true;

/// The base of a request that has no result, and cannot fail.
struct plain_request : kit::waiter {
    using signatures = completion_signatures<set_value_t(), set_stopped_t()>;

    static bool succeeded() noexcept { return true; }
    static void result() noexcept {}

    template <class Receiver>
    static void send_to(Receiver& receiver) noexcept {
        ex::set_value(std::move(receiver));
    }
};

/// A waiting_sender whose request also has `succeeded()`, and a `result()` that throws if that is false.
template <class Tag, class Request, class Data>
struct [[nodiscard]] awaitable_waiting_sender : kit::waiting_sender<Tag, Request, Data> {
    using kit::waiting_sender<Tag, Request, Data>::waiting_sender;

    /// This needs an attempt that has no effect if it fails, so that it can be made again. It throws an error
    /// without telling the promise, so a task that may have declared that error takes the long way.
    template <is_task_promise Promise>
        requires(!kit::has_signature<typename Request::signatures, set_error_t(std::exception_ptr)>) &&
                (!Promise::has_own_errors)
    EX_INLINE waiting_awaiter<Request, Promise> as_awaitable(Promise& promise) && noexcept {
        return {static_cast<Data&&>(this->data), promise};
    }
};

}  // namespace ex::detail
