// The sender of a call on a channel or a semaphore, and the short cut that a coroutine takes with it.
#pragma once

#include <coroutine>
#include <type_traits>
#include <utility>

#include <ex/coroutines/as_awaitable.hpp>
#include <ex/streams/waiting_line.hpp>

namespace ex::detail {

/// Most calls can be served at once. Then a coroutine need not connect, start or suspend, which is most of
/// the cost in a debug build. The request also has `succeeded()` and `result()` for this.
template <class Request, class SlowSender, class Promise>
class waiting_awaiter {
public:
    template <class Source>
    EX_INLINE waiting_awaiter(Source&& request, Promise& promise) noexcept
        : request_(static_cast<Source&&>(request)), promise_(promise) {}

    EX_INLINE bool await_ready() noexcept {
        if (ex::get_stop_token(ex::get_env(promise_)).stop_requested()) return false;
        woken_waiters woken;
        request_.owner->lock.lock();
        const bool served = request_.attempt() && request_.succeeded();
        request_.owner->serve(woken);
        request_.owner->lock.unlock();
        if (!woken.empty()) woken.wake();
        return served;
    }

    bool await_suspend(std::coroutine_handle<Promise> coroutine) noexcept {
        return slow_.emplace(SlowSender{{}, {}, request_}, promise_).await_suspend(coroutine);
    }

    EX_INLINE auto await_resume() {
        if (slow_) return slow_->await_resume();
        if constexpr (requires { promise_.await_ended(ending::value); }) promise_.await_ended(ending::value);
        return request_.result();
    }

private:
    Request request_;
    Promise& promise_;
    slot<sender_awaiter<SlowSender, Promise>> slow_;
};

/// `Data` is what the request is made from.
template <class Tag, class Request, class Data>
struct [[nodiscard]] waiting_sender
    : with_value_tuple<typename std::remove_reference_t<Request>::signatures> {
    using sender_concept = sender_tag;
    using completion_signatures = typename std::remove_reference_t<Request>::signatures;
    static constexpr bool completes_where_started = true;

    EX_NO_UNIQUE_ADDRESS Tag tag;
    Data data;

    template <receiver Receiver>
    waiting_operation<Request, Receiver> connect(Receiver receiver) && noexcept(
        std::is_nothrow_move_constructible_v<Data>) {
        return {static_cast<Data&&>(data), receiver};
    }

    template <receiver Receiver>
        requires copyable<Data>
    waiting_operation<Request, Receiver> connect(Receiver receiver) const& noexcept(
        nothrow_storable<const Data&>) {
        return {data, receiver};
    }

    /// Only if an attempt that fails has no effect, so that it can be made again.
    template <handles_stopped Promise>
        requires(!has_signature<completion_signatures, set_error_t(std::exception_ptr)>)
    EX_INLINE waiting_awaiter<Request, waiting_sender<Tag, Request&, Request&>, Promise> as_awaitable(
        Promise& promise) && noexcept {
        return {static_cast<Data&&>(data), promise};
    }
};

}  // namespace ex::detail
