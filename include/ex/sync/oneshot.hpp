// oneshot carries one value from whoever has it to whoever asked for it.
//
//     auto [reply, answer] = ex::oneshot<int>();
//     co_await questions.send(std::move(reply));   // the reader calls reply.send(balance)
//     int balance = co_await std::move(answer);
//
// Either side may go away, and the other hears of it. So the two share their state, which lasts as long as
// either does.
#pragma once

#include <concepts>
#include <cstddef>
#include <exception>
#include <memory>
#include <mutex>
#include <type_traits>
#include <utility>

#include <ex/core/errors/stream_mistakes.hpp>
#include <ex/detail/block_cache.hpp>
#include <ex/detail/exceptions.hpp>
#include <ex/detail/spin_lock.hpp>
#include <ex/kit/end_of_use.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/user_code.hpp>
#include <ex/kit/waiting_line.hpp>
#include <ex/kit/waiting_sender.hpp>
#include <ex/stop/inplace_stop_token.hpp>

namespace ex {

/// The error of a oneshot's answer that will get no value. Beyond the standard.
struct no_reply_error : std::exception {
    const char* what() const noexcept override {
        return "the reply was dropped unsent, or another copy of the answer has taken its value";
    }
};

namespace detail {

struct oneshot_wait_t {};

template <class T>
using oneshot_value_t = std::conditional_t<std::is_void_v<T>, kit::no_data, T>;

template <class T>
struct oneshot_state {
    enum class stage : unsigned char { open, sending, sent, over };

    spin_lock lock;  // guards the next three
    stage now = stage::open;
    std::size_t askers = 1;
    kit::waiting_line line;

    kit::slot<oneshot_value_t<T>> value;  // the user's code builds and moves it, so not under the lock
    inplace_stop_source asker_has_left;
};

/// A share in wanting the value.
template <class T>
class asker {
    using stage = typename oneshot_state<T>::stage;

public:
    explicit asker(std::shared_ptr<oneshot_state<T>> first) noexcept : state(std::move(first)) {}
    asker(asker&&) noexcept = default;
    asker(const asker& other) noexcept : state(other.state) {
        if (state == nullptr) return;
        const std::lock_guard guard(state->lock);
        ++state->askers;
    }
    asker& operator=(asker other) noexcept {
        state.swap(other.state);
        return *this;
    }
    ~asker() { leave(); }

    void leave() noexcept {
        const auto left = std::move(state);
        if (left == nullptr) return;
        std::unique_lock guard(left->lock);
        if (--left->askers != 0 || left->now >= stage::sent) return;
        guard.unlock();
        left->asker_has_left.request_stop();
    }

    std::shared_ptr<oneshot_state<T>> state;
};

template <class T>
struct answer_request : kit::waiter {
    using signatures =
        completion_signatures<value_signature_t<T>, set_error_t(no_reply_error), set_stopped_t()>;
    using stage = typename oneshot_state<T>::stage;

    explicit answer_request(asker<T> given) noexcept : own(std::move(given)), owner(own.state.get()) {
        if (owner == nullptr) kit::terminate_because("an answer was used after it had been moved from");
    }

    asker<T> own;
    oneshot_state<T>* owner;
    bool has_value = false;

    kit::waiting_line& line() const noexcept { return owner->line; }

    bool attempt(kit::served_waiters& /*others*/) noexcept {
        if (owner->now < stage::sent) return false;
        if (try_claim()) has_value = std::exchange(owner->now, stage::over) == stage::sent;
        return true;
    }

    template <class Receiver>
    void send_to(Receiver& receiver) noexcept {
        if (!has_value) {
            ex::set_error(std::move(receiver), no_reply_error());
        } else if constexpr (std::is_void_v<T>) {
            ex::set_value(std::move(receiver));
        } else {
            ex::set_value(std::move(receiver), std::move(owner->value.get()));
        }
    }
};

/// A wait that was stopped leaves at once, though its operation may live on.
template <class T>
struct end_of_use<answer_request<T>> {
    static void run(answer_request<T>& request) noexcept { request.own.leave(); }
};

}  // namespace detail

/// A `reply`, through which one `T` can be sent, and the `answer`, which is a sender of that. The two may be
/// on any threads. The constructor allocates one block from the cache. Beyond the standard.
template <class T = void>
class oneshot {
    static_assert(std::is_void_v<T> || detail::is_item<T>,
                  "oneshot<T> needs void, or a T that can be moved and is not a reference or const");
    using Item = std::conditional_t<std::is_void_v<T>, void, detail::item_or_int_t<T>>;
    using value_type = detail::oneshot_value_t<Item>;
    using state = detail::oneshot_state<Item>;
    using stage = typename state::stage;

public:
    /// It can be moved. Destroying it unsent makes the answer fail with no_reply_error.
    class reply_type {
    public:
        /// One that nobody has asked for.
        reply_type() = default;
        reply_type(reply_type&&) noexcept = default;
        reply_type& operator=(reply_type other) noexcept {
            state_.swap(other.state_);
            return *this;
        }
        ~reply_type() {
            if (begin_sending()) end_sending(stage::over);
        }

        /// Sends the value. If the asker has left, or one has been sent already, this is false and the value
        /// stays as it was.
        template <std::convertible_to<value_type> Source = value_type>
        bool send(Source&& value) const {
            if (!begin_sending()) return false;
            detail::rollback on_failure([this] { end_sending(stage::open); });
            (void)state_->value.emplace(std::forward<Source>(value));
            on_failure.dismiss();
            end_sending(stage::sent);
            return true;
        }

        /// The same for a oneshot of void.
        bool send() const noexcept
            requires std::is_void_v<T>
        {
            return send(kit::no_data{});
        }

        template <class Other, class Mistake = detail::item_refusal_t<oneshot, value_type, Other>>
        auto send(Other&& other) const;

        /// A token that is stopped if the asker leaves before the value is sent. It is valid as long as this
        /// is.
        [[nodiscard]] inplace_stop_token get_stop_token() const noexcept {
            return state_ != nullptr ? state_->asker_has_left.get_token() : inplace_stop_token();
        }

    private:
        friend oneshot;
        explicit reply_type(std::shared_ptr<state> shared) noexcept : state_(std::move(shared)) {}

        [[nodiscard]] bool begin_sending() const noexcept {
            if (state_ == nullptr) return false;
            const std::lock_guard guard(state_->lock);
            if (state_->now != stage::open || state_->askers == 0) return false;
            state_->now = stage::sending;
            return true;
        }

        /// The asker may go on inside this call, and destroy this object.
        void end_sending(stage next) const noexcept {
            kit::change_and_wake(state_->lock, [&kept = *state_, next](kit::served_waiters& served) {
                kept.now = next;
                while (next != stage::open && !kept.line.empty())
                    served.add_first_of<detail::answer_request<Item>>(kept.line).attempt(served);
            });
        }

        std::shared_ptr<state> state_;
    };

    /// It can be copied, so that a wait which is stopped can be made again. The asker has left when every
    /// copy has been destroyed, or was started and has been stopped.
    using answer_type =
        kit::waiting_sender<detail::oneshot_wait_t, detail::answer_request<Item>, detail::asker<Item>>;

    oneshot()
        : reply(std::allocate_shared<state>(detail::recycling_allocator<state>())),
          answer(detail::asker<Item>(reply.state_)) {}

    reply_type reply;
    answer_type answer;
};

}  // namespace ex
