// The calls on a channel or a broadcast, as they wait in its lines.
//
// A `State` has the `item_type`, a `lock`, the lines `readers` and `writers`, and `try_send` and `try_next`,
// which are the calls' attempts. `State::nothrow` says that handing over an item cannot throw. Its items lie
// in objects of type `cell`. `reuse(cell)` takes one back, and `serve(served)` serves the lines.
#pragma once

#include <exception>
#include <optional>
#include <type_traits>
#include <utility>

#include <ex/coroutines/waiting_awaiter.hpp>
#include <ex/detail/exceptions.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/user_code.hpp>
#include <ex/kit/waiting_line.hpp>

namespace ex {

/// The error of a `send` to a channel that is closed, or is closed while the call waits.
struct channel_closed_error : std::exception {
    const char* what() const noexcept override { return "the channel is closed"; }
};

namespace detail {

/// A call that moves an item in or out. If that throws, the channel is as it was and the call fails.
template <class State>
struct channel_call : kit::waiter {
    static constexpr bool nothrow = State::nothrow;

    explicit channel_call(State* channel) noexcept : owner(channel) {}

    template <class Move>
    EX_INLINE void guard(Move move) noexcept {
        if constexpr (nothrow) {
            move();
        } else {
            error = kit::catch_exception(move);
        }
    }

    template <class Receiver>
    bool reports_failure([[maybe_unused]] Receiver& receiver) noexcept {
        if constexpr (!nothrow) {
            if (error) {
                ex::set_error(std::move(receiver), std::move(error));
                return true;
            }
        }
        return false;
    }

    void rethrow_failure() {
        if constexpr (!nothrow) {
            if (error) std::rethrow_exception(std::move(error));
        }
    }

    State* owner;
    EX_NO_UNIQUE_ADDRESS std::conditional_t<nothrow, kit::no_data, std::exception_ptr> error;
};

template <class State>
struct send_arguments {
    State* owner;
    typename State::item_type item;
};

/// `Source` is the item itself, or for a call that does not wait a reference to the caller's.
template <class State, class Source = typename State::item_type>
struct send_request : channel_call<State> {
    using signatures =
        kit::merge_t<completion_signatures<set_value_t(), set_error_t(channel_closed_error), set_stopped_t()>,
                     kit::exception_unless<State::nothrow>>;

    send_request(State* channel, Source&& source)
        : channel_call<State>(channel), item(static_cast<Source&&>(source)) {}

    template <decays_to<send_arguments<State>> Arguments>
    explicit send_request(Arguments&& arguments)
        : channel_call<State>(arguments.owner), item(static_cast<Arguments&&>(arguments).item) {}

    Source item;
    bool refused = false;

    EX_INLINE Source&& take() noexcept { return static_cast<Source&&>(item); }
    kit::waiting_line& line() const noexcept { return this->owner->writers; }
    bool attempt(kit::served_waiters& others) noexcept { return this->owner->try_send(*this, others); }

    [[nodiscard]] bool succeeded() const noexcept { return !refused; }
    EX_INLINE void result() const {
        if (refused) detail::throw_exception(channel_closed_error());
    }

    template <class Receiver>
    void send_to(Receiver& receiver) noexcept {
        if (refused) {
            ex::set_error(std::move(receiver), channel_closed_error());
        } else if (!this->reports_failure(receiver)) {
            ex::set_value(std::move(receiver));
        }
    }
};

/// Destroys what is left of an item that has been read. That is the user's code, so it waits for the lock to
/// be released, and then takes it again to give the cell back.
template <class State>
class leftover : kit::job {
public:
    leftover() noexcept : kit::job(left_unset{}) {}  // NOLINT: it is filled in when it is needed

    void destroy(State& owner, typename State::cell& spent, kit::served_waiters& served) noexcept {
        execute = &destroy_now;
        owner_ = &owner;
        spent_ = &spent;
        served_ = &served;
        served.run_first(*this);
    }

private:
    static void destroy_now(kit::job* base) noexcept {
        const auto& self = *static_cast<leftover*>(base);
        self.spent_->destroy_item();
        const std::lock_guard guard(self.owner_->lock);
        self.owner_->reuse(*self.spent_);
        self.owner_->serve(*self.served_);
    }

    State* owner_;
    typename State::cell* spent_;
    kit::served_waiters* served_;
};

template <class State>
struct no_leftover {
    EX_INLINE static void destroy(State& owner, typename State::cell& spent,
                                  kit::served_waiters& /*served*/) noexcept {
        owner.reuse(spent);
    }
};

template <class State>
struct next_request : channel_call<State> {
    using result_type = std::optional<typename State::item_type>;
    using signatures = kit::merge_t<completion_signatures<set_value_t(result_type), set_stopped_t()>,
                                    kit::exception_unless<State::nothrow>>;
    using channel_call<State>::channel_call;

    result_type item;
    EX_NO_UNIQUE_ADDRESS std::conditional_t<std::is_trivially_destructible_v<typename State::item_type>,
                                            no_leftover<State>, leftover<State>>
        rest;

    kit::waiting_line& line() const noexcept { return this->owner->readers; }
    bool attempt(kit::served_waiters& others) noexcept { return this->owner->try_next(*this, others); }

    static bool succeeded() noexcept { return true; }
    result_type result() noexcept { return static_cast<result_type&&>(item); }

    template <class Receiver>
    void send_to(Receiver& receiver) noexcept {
        if (!this->reports_failure(receiver)) ex::set_value(std::move(receiver), std::move(item));
    }
};

/// Makes a call once, without waiting. False if it would have had to.
template <class Call>
bool try_call(Call& call) {
    bool is_over = false;
    kit::change_and_wake(call.owner->lock,
                         [&](kit::served_waiters& served) { is_over = call.attempt(served); });
    call.rethrow_failure();
    return is_over && call.succeeded();
}

template <class State, class Source>
bool try_sending(State& state, Source&& source) {
    using item = typename State::item_type;
    if constexpr (std::is_same_v<Source, item> ||
                  (!std::is_reference_v<Source> && std::is_nothrow_constructible_v<item, Source>)) {
        send_request<State, Source&&> call(&state, std::forward<Source>(source));
        return detail::try_call(call);
    } else {
        // A copy may be slow or throw, so it is made outside the lock.
        static_assert(std::is_constructible_v<item, const Source&>,
                      "try_send might lose this item in converting it, so convert it first");
        return detail::try_sending(state, item(std::as_const(source)));
    }
}

}  // namespace detail
}  // namespace ex
