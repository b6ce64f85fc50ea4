// timeout is stop_when with a timer as the trigger, and an error to tell its stop from any other.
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

/// `timeout(sender, duration)` and `timeout(sender, time_point)` cancel the sender when the time is up, on
/// the environment's clock, and then fail with timeout_error. It does not allocate. Beyond the standard.
struct timeout_t : kit::adaptor<timeout_t, why::expected_a_sender_and_then_a_duration_such_as_100ms> {
    using error = timeout_error;
    using errors = completion_signatures<set_error_t(timeout_error)>;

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
