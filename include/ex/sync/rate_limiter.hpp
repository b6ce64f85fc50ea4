// rate_limiter spaces calls out in time, on the clock of their environment.
//
//     ex::rate_limiter requests{10, 1s};   // one every 100 ms
//     co_await requests.acquire();
//
// Nothing is used up until a call's turn has come, so one that is cancelled costs the others nothing.
// rate_line.hpp has how the turns are handed out.
#pragma once

#include <chrono>
#include <concepts>
#include <cstddef>
#include <exception>
#include <stdexcept>
#include <type_traits>
#include <utility>

#include <ex/detail/clock.hpp>
#include <ex/detail/exceptions.hpp>
#include <ex/kit/child_env.hpp>
#include <ex/kit/child_receiver.hpp>
#include <ex/kit/claim.hpp>
#include <ex/kit/returning_receiver.hpp>
#include <ex/kit/sender_base.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/stored_completion.hpp>
#include <ex/kit/user_code.hpp>
#include <ex/scopes/also_stopped_by.hpp>
#include <ex/sync/rate_line.hpp>
#include <ex/time/sleep.hpp>

namespace ex {
namespace detail {

struct rate_limiter_acquire_t {};

using rate_pause_sender = sleep_sender<rate_limiter_acquire_t, schedule_after_t, duration>;

template <class... Env>
using rate_signatures_t =
    kit::merge_t<kit::child_signatures_t<rate_pause_sender, Env...>, completion_signatures<set_stopped_t()>,
                 kit::exception_unless<nothrow_connectable_in<rate_pause_sender, forwarding_env_t<Env>...>>>;

template <class Receiver>
class rate_operation : kit::job, rate_waiter {
    using pause_env =
        env<copied_prop<get_stop_token_t, either_token_t<env_of_t<Receiver>>>, kit::child_env_t<Receiver>>;
    using pause_receiver = kit::reporting_receiver<rate_operation, pause_env>;
    using failures = kit::without_t<set_value_t, rate_signatures_t<env_of_t<Receiver>>>;

public:
    using operation_state_concept = operation_state_tag;

    rate_operation(rate_line* line, Receiver& receiver) noexcept
        : kit::job(nullptr), line_(line), receiver_(std::move(receiver)) {}

    void start() & noexcept {
        if (is_unwanted()) return ex::set_stopped(std::move(receiver_));
        kit::give_back_claim(receiver_);
        receiver_.hold_context();
        own_claim = detail::claim_in(ex::get_env(receiver_));
        wake_up = this;
        execute = &cancel_timer;
        look_at_line(true);
    }

private:
    friend pause_receiver;

    pause_env env_for_child() const noexcept {
        return {{detail::either_token(recall_->get_token(), detail::receiver_token(receiver_))},
                kit::child_env(receiver_)};
    }

    [[nodiscard]] bool is_unwanted() const noexcept {
        return detail::is_known_to_stop(detail::receiver_token(receiver_));
    }

    static void cancel_timer(kit::job* base) noexcept {
        auto& self = *static_cast<rate_operation*>(base);
        self.recall_->request_stop();
        self.look_at_line(false);
    }

    template <class Channel, class... Error>
    void child_completed([[maybe_unused]] Channel channel, Error&&... error) noexcept {
        if constexpr (!std::is_same_v<Channel, set_value_t>) {
            if (sizeof...(Error) != 0 || !recall_->stop_requested())
                failure_.store(channel, std::forward<Error>(error)...);
        } else {
            has_slept_until_ = timer_due_;
        }
        look_at_line(false);
    }

    /// Of the timer and its recall, the last to end goes on.
    void look_at_line(bool is_new) noexcept {
        const auto reading = get_time_scheduler(ex::get_env(receiver_)).now();
        time_point now(detail::saturating_ceil<duration>(reading.time_since_epoch()));
        enum class action { none, sleep, end } next_action = action::none;
        duration pause{};
        kit::change_and_wake(line_->lock, [&](kit::served_waiters& served) {
            if (!is_new && --users != 0) return;
            if (now < has_slept_until_) now = has_slept_until_;  // a coarse clock may be behind its timers
            if (is_new) {
                line_->join(*this, now, served);
            } else if (line_->contains(*this) && (!failure_.empty() || is_unwanted())) {
                line_->leave(*this);
                is_stopped = true;
            }
            line_->serve(now, served);
            next_action = line_->contains(*this) ? action::sleep : action::end;
            if (next_action == action::end) return;
            timer_due_ = wake_at;
            pause = wake_at - now;
            users = 1;
            is_recalled = false;
            recall_.emplace();
        });
        if (next_action == action::sleep) return sleep(pause);
        if (next_action == action::none) return;
        execute = &complete;
        if (is_new || receiver_.return_to_scheduler(*this)) complete(this);
    }

    void sleep(duration pause) noexcept {
        const auto connect = [&] { return ex::connect(rate_pause_sender{{}, pause}, pause_receiver{this}); };
        [[maybe_unused]] std::exception_ptr error =
            kit::catch_exception([&] { pause_.emplace_from(connect); });
        if constexpr (kit::has_signature<failures, set_error_t(std::exception_ptr)>) {
            if (error) return child_completed(ex::set_error, std::move(error));
        }
        ex::start(*pause_);
    }

    static void complete(kit::job* base) noexcept {
        auto& self = *static_cast<rate_operation*>(base);
        if (!self.is_stopped && !self.lacks_claim) return ex::set_value(std::move(self.receiver_));
        if (!self.failure_.empty()) return self.failure_.send_to(self.receiver_);
        self.execute = &go_back_and_start;
        if (self.is_stopped || !self.own_claim.wait_for_holder(self))
            ex::set_stopped(std::move(self.receiver_));
    }

    static void go_back_and_start(kit::job* base) noexcept {
        base->execute = [](kit::job* self) noexcept { static_cast<rate_operation*>(self)->start(); };
        static_cast<rate_operation*>(base)->receiver_.post(*base);
    }

    rate_line* line_;
    time_point timer_due_ = long_ago;
    time_point has_slept_until_ = long_ago;
    kit::returning_receiver<Receiver> receiver_;
    kit::stored_completion<kit::stored_signatures_t<rate_limiter_acquire_t, failures>> failure_;
    kit::slot<inplace_stop_source> recall_;
    kit::slot<connect_result_t<rate_pause_sender, pause_receiver>> pause_;
};

struct [[nodiscard]] rate_sender : kit::sender_base<rate_sender, completion_signatures<set_value_t()>,
                                                    rate_limiter_acquire_t, rate_line*> {
    using sender_base::connect;

    template <class Self, class... Env>
    static consteval auto get_completion_signatures() {
        return rate_signatures_t<Env...>{};
    }

    template <class Receiver>
    static rate_operation<Receiver> connect(const rate_sender& self, Receiver receiver) noexcept {
        return {self.data, receiver};
    }
};

}  // namespace detail

/// Lets calls through at a limited rate, in the order that they came. Any threads may call it at once. It
/// must outlive their calls, and they must all have the same clock. It does not allocate. Beyond the
/// standard.
class rate_limiter {
public:
    /// Allows `count` calls in each `period`, evenly spaced. After a lull, `burst` of them may go at once.
    /// Throws std::invalid_argument unless all three are above zero.
    template <std::integral Count, class Rep, class Period, std::integral Burst = int>
    rate_limiter(Count count, std::chrono::duration<Rep, Period> period, Burst burst = 1)
        : line_(make_line(
              detail::count_of_at_least(1, count, "ex::rate_limiter: the count must be at least 1"), period,
              detail::count_of_at_least(1, burst, "ex::rate_limiter: the burst must be at least 1"))) {}

    template <std::integral Count, std::integral Period, class Why = why::expected_a_duration_such_as_100ms>
    rate_limiter(Count, Period) = delete;

    /// A sender that completes when the caller may go. If it is stopped, it has used nothing up.
    detail::rate_sender acquire() noexcept { return {{&line_}}; }

private:
    using exact = std::chrono::duration<long double, detail::clock::period>;

    static detail::rate_line make_line(std::size_t count, exact period, std::size_t burst) {
        if (!(period.count() > 0)) {
            detail::throw_exception(std::invalid_argument("ex::rate_limiter: the period must be above zero"));
        }
        const auto spacing =
            detail::saturating_ceil<detail::duration>(period / static_cast<long double>(count));
        return {spacing, detail::saturating_ceil<detail::duration>(exact(spacing) *
                                                                   static_cast<long double>(burst - 1))};
    }

    detail::rate_line line_;
};

}  // namespace ex
