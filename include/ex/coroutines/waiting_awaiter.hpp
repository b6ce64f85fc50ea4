// The short cut that a coroutine takes with a waiting_sender.
#pragma once

#include <coroutine>
#include <exception>
#include <mutex>

#include <ex/coroutines/as_awaitable.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/waiting_line.hpp>
#include <ex/kit/waiting_sender.hpp>

namespace ex::detail {

/// Most calls can be served at once. Then a coroutine need not connect, start or suspend, which is most of
/// the cost in a debug build.
template <class Request, class SlowSender, class Promise>
class waiting_awaiter {
public:
    template <class Source>
    EX_INLINE waiting_awaiter(Source&& request, Promise& promise) noexcept
        : request_(static_cast<Source&&>(request)), promise_(promise) {}

    EX_HOT bool await_ready() noexcept {
        if (detail::is_known_to_stop(detail::receiver_token(promise_))) return false;
        kit::served_waiters others;
        is_served_ = attempt(others);
        others.wake();
        if constexpr (is_task_promise<Promise>) {
            // Only a task that is suspended can yield.
            return is_served_ && !job_budget::is_nearly_spent() && promise_.end_await(ending::value);
        } else {
            return is_served_ && other_coroutine<Promise>(promise_).end_await(ending::value);
        }
    }

    EX_COLD bool await_suspend(std::coroutine_handle<Promise> coroutine) noexcept {
        if constexpr (is_task_promise<Promise>) {
            if (is_served_) return promise_.begin_await(this), !promise_.end_await(ending::value);
        }
        return slow_.emplace(SlowSender(request_), promise_).await_suspend(coroutine);
    }

    EX_HOT auto await_resume() { return slow_ ? slow_->await_resume() : request_.result(); }

private:
    EX_INLINE bool attempt(kit::served_waiters& others) noexcept {
        const std::lock_guard guard(request_.owner->lock);
        return request_.attempt(others) && request_.succeeded();
    }

    Request request_;
    Promise& promise_;
    bool is_served_ = false;
    kit::slot<sender_awaiter<SlowSender, Promise>> slow_;
};

template <class Request, class SlowSender, class Promise>
inline constexpr bool resumes_through_promise<waiting_awaiter<Request, SlowSender, Promise>, Promise> = true;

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

/// A waiting_sender whose request also has `succeeded()` and `result()`, for when attempt() has returned
/// true.
template <class Tag, class Request, class Data>
struct [[nodiscard]] awaitable_waiting_sender : kit::waiting_sender<Tag, Request, Data> {
    using kit::waiting_sender<Tag, Request, Data>::waiting_sender;

    /// This needs an attempt that has no effect if it fails, so that it can be made again.
    template <handles_stopped Promise>
        requires(!kit::has_signature<typename Request::signatures, set_error_t(std::exception_ptr)>)
    EX_INLINE waiting_awaiter<Request, kit::waiting_sender<Tag, Request&, Request&>, Promise> as_awaitable(
        Promise& promise) && noexcept {
        return {static_cast<Data&&>(this->data), promise};
    }
};

}  // namespace ex::detail
