// Schedulers that have a clock. All of this is beyond the standard.
#pragma once

#include <utility>

#include <ex/core/completion_queries.hpp>
#include <ex/core/errors/diagnosis.hpp>
#include <ex/core/scheduler.hpp>
#include <ex/detail/clock.hpp>

namespace ex {

class any_scheduler;
struct get_time_scheduler_t;

namespace why {
struct expected_a_time_scheduler;
struct expected_a_time_scheduler_and_then_a_time_point_of_its_clock;
struct expected_a_time_scheduler_and_then_a_duration_such_as_100ms;
}  // namespace why

/// A scheduler with the members `now()`, `schedule_at(time_point)` and `schedule_after(duration)`.
template <class Scheduler>
concept time_scheduler = scheduler<Scheduler> && requires(const std::remove_cvref_t<Scheduler>& handle) {
    { handle.schedule_at(handle.now()) } -> sender;
    { handle.schedule_after(handle.now().time_since_epoch()) } -> sender;
};

namespace detail {

template <class Scheduler>
using time_point_of_t = decltype(std::declval<const Scheduler&>().now());

}  // namespace detail

/// `now(scheduler)` is the time on the scheduler's clock.
struct now_t {
    template <time_scheduler Scheduler>
    detail::time_point_of_t<Scheduler> operator()(const Scheduler& scheduler) const
        noexcept(noexcept(scheduler.now())) {
        return scheduler.now();
    }

    template <class Other, class Mistake = detail::refusal_t<time_scheduler<Other>, now_t,
                                                             why::expected_a_time_scheduler, Other&>>
    auto operator()(const Other& other) const;
};
inline constexpr now_t now{};

/// `schedule_at(scheduler, time)` completes on the scheduler, no earlier than `time`.
struct schedule_at_t {
    template <time_scheduler Scheduler, class Duration, class Time = detail::time_point_of_t<Scheduler>>
    [[nodiscard]] auto operator()(
        const Scheduler& scheduler,
        std::chrono::time_point<typename detail::time_point_of_t<Scheduler>::clock, Duration> time) const
        noexcept(noexcept(scheduler.schedule_at(Time()))) {
        return scheduler.schedule_at(
            Time(detail::saturating_ceil<typename Time::duration>(time.time_since_epoch())));
    }

    template <class... Args, class Why = why::expected_a_time_scheduler_and_then_a_time_point_of_its_clock>
    auto operator()(const Args&... args) const;
};
inline constexpr schedule_at_t schedule_at{};

/// `schedule_after(scheduler, delay)` completes on the scheduler, at least `delay` after it is started.
struct schedule_after_t {
    template <time_scheduler Scheduler, class Rep, class Period,
              class Duration = typename detail::time_point_of_t<Scheduler>::duration>
    [[nodiscard]] auto operator()(const Scheduler& scheduler, std::chrono::duration<Rep, Period> delay) const
        noexcept(noexcept(scheduler.schedule_after(Duration()))) {
        return scheduler.schedule_after(detail::saturating_ceil<Duration>(delay));
    }

    template <class... Args, class Why = why::expected_a_time_scheduler_and_then_a_duration_such_as_100ms>
    auto operator()(const Args&... args) const;
};
inline constexpr schedule_after_t schedule_after{};

namespace detail {

template <class Env, class Query>
concept names_time_scheduler = time_scheduler<decltype(Query{}(std::declval<Env>()))>;

/// The environment has a scheduler with timers, and does not have to fall back on the process's.
template <class Env>
concept has_own_clock = names_time_scheduler<Env, get_start_scheduler_t> ||
                        answers<Env, get_time_scheduler_t> || names_time_scheduler<Env, get_scheduler_t>;

}  // namespace detail

/// Asks an environment for its clock: the start scheduler if that has one, or else the environment's own
/// answer, or else get_scheduler. Failing those, it is the start scheduler with the process's timers.
struct get_time_scheduler_t {
    template <detail::has_own_clock Env>
    constexpr auto operator()(const Env& env) const noexcept {
        if constexpr (detail::names_time_scheduler<Env, get_start_scheduler_t>) {
            return get_start_scheduler(env);
        } else if constexpr (detail::answers<Env, get_time_scheduler_t>) {
            return detail::plain_query<get_time_scheduler_t>{}(env);
        } else {
            return get_scheduler(env);
        }
    }

    template <detail::answers<get_start_scheduler_t> Env, class Clock = any_scheduler>
        requires(!detail::has_own_clock<Env>)
    Clock operator()(const Env& env) const noexcept(noexcept(Clock(get_start_scheduler(env)))) {
        return Clock(get_start_scheduler(env));
    }

    static constexpr bool query(forwarding_query_t /*query*/) noexcept { return true; }
};
inline constexpr get_time_scheduler_t get_time_scheduler{};

namespace detail {

/// False if the scheduler does not say so. Its function takes only its own type, as one that derives from it
/// may have another now().
template <class Scheduler>
bool has_real_clock([[maybe_unused]] const Scheduler& scheduler) noexcept {
    if constexpr (requires { Scheduler::has_real_clock(scheduler); }) {
        return Scheduler::has_real_clock(scheduler);
    } else {
        return false;
    }
}

template <class Env>
using clock_of_t = decltype(get_time_scheduler(std::declval<Env>()));

template <class Env>
concept has_clock = requires { typename clock_of_t<Env>; };

}  // namespace detail
}  // namespace ex
