// timeout stops a sender when its time is up, and fails with an error that tells that stop from any other.
//
//     fetch(url) | ex::timeout(2s)
//
// When the time is up the sender is asked to stop, and is waited for. If it does stop, timeout fails with
// timeout_error. If it delivers a value or an error all the same, that is passed on: nothing is lost. If
// the caller has asked for a stop too, the result is stopped.
#pragma once

#include <exception>
#include <type_traits>
#include <utility>

#include <ex/contexts/late_timer.hpp>
#include <ex/kit/algorithm.hpp>
#include <ex/kit/storage.hpp>
#include <ex/time/sleep.hpp>
#include <ex/time/stop_on_trigger.hpp>

namespace ex {
namespace why {
struct expected_a_sender_and_then_a_duration_such_as_100ms;
}  // namespace why

/// The error of `timeout`.
struct timeout_error : std::exception {
    const char* what() const noexcept override { return "timed out"; }
};

namespace detail {

/// A stop_when whose trigger can say beforehand when it will fire, as a timer can. If that is on the real
/// clock, the child's token knows the deadline too, and on a pool a late_timer makes the request if no worker
/// does. If `Tag` names an `error`, that takes the place of a stop which the timer has caused.
template <class Tag, class Child, class Timer, class Receiver>
class timeout_operation : public stop_when_operation<Tag, Child, Timer, Receiver,
                                                     timeout_operation<Tag, Child, Timer, Receiver>> {
    using base = stop_when_operation<Tag, Child, Timer, Receiver, timeout_operation>;

public:
    timeout_operation(Child&& child, Timer&& timer, Receiver& receiver)
        : base(std::forward<Child>(child), std::forward<Timer>(timer), receiver),
          timer_(timer) {}  // NOLINT(bugprone-use-after-move): connect only copies a timer

    void start() & noexcept {
        deadline_ = timer_.real_deadline(this->base_env());
        this->stop_.attach(detail::token_to_listen_to(this->receiver_), deadline_);
        (void)set_late_timer();
        this->starter_.start(this->children_);
    }

    void trigger_ended(bool was_stopped) noexcept {
        // A context that ends cancels its timers, and that is not the time being up.
        if (was_stopped && !this->stop_.stop_requested()) {
            if (set_late_timer()) return this->arrive();
            has_lost_clock_ = true;
        }
        base::trigger_ended(was_stopped);
    }

    void finish() noexcept {
        late_.cancel();
        if constexpr (requires { typename Tag::error; }) {
            if (this->child_stopped_ && detail::receiver_token(this->receiver_).stop_requested()) {
                this->trigger_error_.reset();
            } else if (this->child_stopped_on_request_ && !has_lost_clock_ && this->trigger_error_.empty()) {
                this->detach();
                return ex::set_error(std::move(this->receiver_), typename Tag::error());
            }
        }
        base::finish();
    }

private:
    /// The child may then end on the timer thread, and must find its start scheduler still there.
    bool set_late_timer() noexcept {
        const bool is_set = late_.set(deadline_);
        if (is_set) this->place_.hold_start();
        return is_set;
    }

    std::remove_cvref_t<Timer> timer_;
    time_point deadline_ = never;
    bool has_lost_clock_ = false;
    late_timer<stop_relay<receiver_token_t<Receiver>>> late_{this->stop_};
};

}  // namespace detail

/// `timeout(sender, duration)` and `timeout(sender, time_point)` cancel the sender when the time is up, on
/// the environment's clock, and then fail with timeout_error. It does not allocate. Beyond the standard.
struct timeout_t : kit::adaptor<timeout_t, why::expected_a_sender_and_then_a_duration_such_as_100ms> {
    template <class Child, class Timer, class Receiver>
    using operation = detail::timeout_operation<timeout_t, Child, Timer, Receiver>;
    using error = timeout_error;
    using errors = completion_signatures<set_error_t(error)>;

    template <class Timer, class When>
    using timer = detail::sleep_sender<timeout_t, Timer, When>;
    template <class Sender, class Timer, class When>
    using with_timer = detail::stop_when_sender<timeout_t, std::decay_t<Sender>, timer<Timer, When>>;

    template <sender Sender, class Rep, class Period>
    static constexpr with_timer<Sender, schedule_after_t, std::chrono::duration<Rep, Period>> make_sender(
        Sender&& sender, std::chrono::duration<Rep, Period> limit) noexcept(kit::nothrow_storable<Sender>) {
        return {{kit::no_data{}, std::forward<Sender>(sender),
                 timer<schedule_after_t, decltype(limit)>{{}, limit}}};
    }

    template <sender Sender, class Clock, class Duration>
    static constexpr with_timer<Sender, schedule_at_t, std::chrono::time_point<Clock, Duration>> make_sender(
        Sender&& sender,
        std::chrono::time_point<Clock, Duration> deadline) noexcept(kit::nothrow_storable<Sender>) {
        return {{kit::no_data{}, std::forward<Sender>(sender),
                 timer<schedule_at_t, decltype(deadline)>{{}, deadline}}};
    }
};
inline constexpr timeout_t timeout{};

}  // namespace ex
