// The sender of a call that may have to wait in a line, such as a read from a channel.
#pragma once

#include <mutex>
#include <type_traits>
#include <utility>

#include <ex/kit/end_of_use.hpp>
#include <ex/kit/returning_receiver.hpp>
#include <ex/kit/waiting_line.hpp>
#include <ex/stop/stop_relay.hpp>

namespace ex::detail {

/// True if the call is over. If it `may_wait` and has joined the line instead, the request may be gone.
template <class Request, class Token>
EX_HOT bool attempt_call(Request& request, const Token& token, bool may_wait) noexcept {
    kit::served_waiters others;
    auto& lock = request.owner->lock;
    lock.lock();
    request.is_stopped = detail::is_known_to_stop(token);
    const bool is_over = request.is_stopped || request.attempt(others);
    if (!is_over && may_wait) request.line().push_back(&request);
    lock.unlock();
    others.wake();
    return is_over;
}

/// For a stop callback. False if the call is not in the line: it has been served, or has yet to look at its
/// token.
template <class Request>
bool stop_call(Request& request) noexcept {
    bool was_waiting = false;
    kit::change_and_wake(request.owner->lock, [&](kit::served_waiters& others) {
        was_waiting = request.line().contains(&request);
        if (!was_waiting) return;
        request.line().remove(&request)->is_stopped = true;
        request.after_leaving(others);
    });
    return was_waiting;
}

template <class Request, class Receiver>
class waiting_operation : job {
public:
    using operation_state_concept = operation_state_tag;

    template <class Source>
    waiting_operation(Source&& source, Receiver&& receiver)
        : job(&wake), request_(static_cast<Source&&>(source)), receiver_(std::move(receiver)) {}

    void start() & noexcept {
        const claim own = detail::claim_in(ex::get_env(receiver_));
        const bool is_polled = own.is_polled();
        request_.own_claim = is_polled ? claim() : own;
        request_.lacks_claim = false;
        // Most calls need not wait, and those need no stop callback.
        if (attempt(false)) return complete(this);
        execute = &wait;
        is_polled ? own.put_off(*this) : wait(this);
    }

private:
    bool attempt(bool may_wait) noexcept {
        return detail::attempt_call(request_, detail::receiver_token(receiver_), may_wait);
    }

    static void wait(job* base) noexcept {
        auto& self = *static_cast<waiting_operation*>(base);
        self.request_.own_claim = detail::claim_in(ex::get_env(self.receiver_));
        self.request_.wake_up = &self;
        self.execute = &wake;
        kit::give_back_claim(self.receiver_);
        self.receiver_.hold_context();
        self.listener_.emplace(detail::token_to_listen_to(self.receiver_), cancel{&self});
        if (!self.attempt(true)) return;
        self.listener_.reset();
        complete(&self);
    }

    struct cancel {
        waiting_operation* self;
        void operator()() const noexcept {
            if (!detail::stop_call(self->request_)) return;
            if (!detail::may_stop_here(ex::get_env(self->receiver_))) return wake(self);
            waiting_operation* const stopped = self;  // this callback is about to be destroyed
            stopped->listener_.reset();
            complete(stopped);
        }
    };

    static void wake(job* base) noexcept {
        auto& self = *static_cast<waiting_operation*>(base);
        self.listener_.reset();

        self.execute = &complete;
        self.receiver_.post(self);
    }

    static void complete(job* base) noexcept {
        auto& self = *static_cast<waiting_operation*>(base);
        if (self.request_.lacks_claim && self.wait_for_claim()) return;
        if (self.request_.is_stopped || self.request_.lacks_claim) {
            detail::end_use(std::move(self.request_));
            ex::set_stopped(std::move(self.receiver_));
        } else {
            self.request_.send_to(self.receiver_);
        }
    }

    /// False if the call has lost its race. Otherwise it will begin anew, and this object may be gone.
    bool wait_for_claim() noexcept {
        if constexpr (answers<env_of_t<Receiver>, get_claim_t>) {
            receiver_.hold_context();
            execute = [](job* base) noexcept {
                base->execute = [](job* back) noexcept { static_cast<waiting_operation*>(back)->start(); };
                static_cast<waiting_operation*>(base)->receiver_.post(*base);
            };
            return request_.own_claim.wait_for_holder(*this);
        } else {
            return false;
        }
    }

    Request request_;
    kit::returning_receiver<Receiver> receiver_;
    stop_listener<receiver_token_t<Receiver>, cancel> listener_;
};

template <class Request, class Receiver>
inline constexpr child_kind kind_of_child<waiting_operation<Request, Receiver>> = child_kind::pollable;

}  // namespace ex::detail

namespace ex::kit {

/// A sender that makes a `Request` from its data, and has it wait its turn. It can be cancelled, takes part
/// in when_any, and after a wait completes on its start scheduler. A `Request` derives from waiter, and has
/// - `signatures`, which include `set_stopped_t()`;
/// - `owner`, a pointer to something with a member `lock`;
/// - `line()`, which returns that owner's waiting_line;
/// - `bool attempt(served_waiters&)`, which is called under the lock, and is false if the call has to wait;
/// - `send_to(receiver)`, which sends the result.
template <class Tag, class Request, class Data>
struct [[nodiscard]] waiting_sender : detail::with_value_tuple<typename Request::signatures> {
    using sender_concept = sender_tag;
    using completion_signatures = typename Request::signatures;

    static constexpr bool completes_where_started = true;

    EX_INLINE waiting_sender(Data&& source) noexcept(
        std::is_nothrow_move_constructible_v<Data>)  // NOLINT: so that braces will do
        : data(static_cast<Data&&>(source)) {}

    template <receiver Receiver>
    detail::waiting_operation<Request, Receiver> connect(Receiver receiver) && noexcept(
        std::is_nothrow_move_constructible_v<Data>) {
        return {static_cast<Data&&>(data), std::move(receiver)};
    }

    template <receiver Receiver>
        requires detail::copyable<Data>
    detail::waiting_operation<Request, Receiver> connect(Receiver receiver) const& noexcept(
        detail::nothrow_storable<const Data&>) {
        return {data, std::move(receiver)};
    }

    static constexpr detail::pack<> child_senders() noexcept { return {}; }

    EX_NO_UNIQUE_ADDRESS Tag tag;
    Data data;
};

}  // namespace ex::kit
