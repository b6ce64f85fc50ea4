// The sender of a call that may have to wait in a line, and the short cut that a coroutine takes with it.
//
// A `Request` is a waiter that has an `owner` with a `lock`, and
//     waiting_line& line();
//     bool attempt(served_waiters&);   under the lock; false if it has to wait
//     void send_to(receiver);
//     bool succeeded();  result();     the same for the short cut
#pragma once

#include <coroutine>
#include <type_traits>
#include <utility>

#include <ex/coroutines/as_awaitable.hpp>
#include <ex/kit/returning_receiver.hpp>
#include <ex/kit/waiting_line.hpp>
#include <ex/stop/stop_relay.hpp>

namespace ex::detail {

/// `Request` is a reference if an awaiter keeps the request.
template <class Request, class Receiver>
class waiting_operation : job {
public:
    using operation_state_concept = operation_state_tag;

    template <class Source>
    waiting_operation(Source&& request, Receiver& receiver)
        : job(&wake), request_(static_cast<Source&&>(request)), receiver_(receiver) {}

    void start() & noexcept {
        request_.own_claim = detail::claim_in(ex::get_env(receiver_));
        request_.wake_up = this;
        // Most calls need not wait, and those need no stop callback. An awaiter has tried that itself.
        if (!std::is_reference_v<Request> && attempt(false)) return complete(this);
        receiver_.hold_home();
        listener_.emplace(detail::receiver_token(receiver_), cancel{this});
        if (!attempt(true)) return;
        listener_.reset();
        complete(this);
    }

private:
    /// True if the call is over. If it has joined the line instead, this object may be gone.
    bool attempt(bool may_wait) noexcept {
        auto& lock = request_.owner->lock;
        served_waiters others;
        lock.lock();
        request_.is_stopped = detail::is_known_to_stop(detail::receiver_token(receiver_));
        const bool is_over = request_.is_stopped || request_.attempt(others);
        if (!is_over && may_wait) request_.line().push_back(&request_);
        lock.unlock();
        others.wake();
        return is_over;
    }

    /// A call that is not in the line has been served, or has yet to look at its token.
    struct cancel {
        waiting_operation* self;
        void operator()() const noexcept {
            auto& request = self->request_;
            request.owner->lock.lock();
            const bool was_waiting = request.line().contains(&request);
            if (was_waiting) request.line().remove(&request)->is_stopped = true;
            request.owner->lock.unlock();
            if (!was_waiting) return;
            if (!detail::may_stop_here(ex::get_env(self->receiver_))) return wake(self);
            waiting_operation* const stopped = self;  // this callback is about to be destroyed
            stopped->listener_.reset();
            complete(stopped);
        }
    };

    static void wake(job* base) noexcept {
        auto& self = *static_cast<waiting_operation*>(base);
        self.listener_.reset();
        self.request_.has_waited = true;
        self.execute = &complete;
        self.receiver_.post(self);
    }

    static void complete(job* base) noexcept {
        auto& self = *static_cast<waiting_operation*>(base);
        if (self.request_.is_stopped) {
            ex::set_stopped(std::move(self.receiver_));
        } else {
            self.request_.send_to(self.receiver_);
        }
    }

    Request request_;
    returning_receiver<Receiver> receiver_;
    stop_listener<receiver_token_t<Receiver>, cancel> listener_;
};

/// Most calls can be served at once. Then a coroutine need not connect, start or suspend, which is most of
/// the cost in a debug build.
template <class Request, class SlowSender, class Promise>
class waiting_awaiter {
public:
    template <class Source>
    EX_INLINE waiting_awaiter(Source&& request, Promise& promise) noexcept
        : request_(static_cast<Source&&>(request)), promise_(promise) {}

    EX_INLINE bool await_ready() noexcept {
        const auto token = detail::receiver_token(promise_);
        if (detail::is_known_to_stop(token)) return false;
        if constexpr (is_task_promise<Promise>) {
            if (promise_.running_state().budget.is_nearly_spent()) return false;  // the long way can yield
        }
        served_waiters others;
        request_.owner->lock.lock();
        const bool served = request_.attempt(others) && request_.succeeded();
        request_.owner->lock.unlock();
        others.wake();
        if constexpr (is_task_promise<Promise>) {
            if (served) (void)promise_.running_state().budget.spend();
        }
        detail::notice_deadline(token);
        return served;
    }

    bool await_suspend(std::coroutine_handle<Promise> coroutine) noexcept {
        return slow_.emplace(SlowSender{{}, {}, request_}, promise_).await_suspend(coroutine);
    }

    EX_INLINE auto await_resume() {
        if (slow_) {
            if constexpr (is_task_promise<Promise>) {
                if (request_.has_waited) promise_.running_state().budget = {};  // others have had their turn
            }
            return slow_->await_resume();
        }
        if constexpr (is_task_promise<Promise>) promise_.await_ended(ending::value);
        return request_.result();
    }

private:
    Request request_;
    Promise& promise_;
    slot<sender_awaiter<SlowSender, Promise>> slow_;
};

template <class Request, class SlowSender, class Promise>
inline constexpr bool resumes_through_promise<waiting_awaiter<Request, SlowSender, Promise>, Promise> = true;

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
