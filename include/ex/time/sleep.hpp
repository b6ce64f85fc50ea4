// sleep_for and sleep_until wait on the clock of their environment, without holding a thread.
//
//     co_await ex::sleep_for(100ms);
//
// The same code therefore runs under sync_wait, on a pool, in a task and in virtual time.
#pragma once

#include <type_traits>
#include <utility>

#include <ex/contexts/erased/any_scheduler.hpp>
#include <ex/core/connect.hpp>
#include <ex/core/time_scheduler.hpp>
#include <ex/detail/invoke.hpp>
#include <ex/kit/algorithm.hpp>
#include <ex/kit/operation_base.hpp>
#include <ex/kit/signatures.hpp>

namespace ex {

namespace why {
struct expected_a_duration_such_as_100ms;
struct expected_a_time_point;
struct the_time_point_must_be_of_the_schedulers_clock_such_as_steady_clock;
struct there_is_no_clock_here_so_start_it_on_a_scheduler_that_has_one;
}  // namespace why

namespace detail {

template <class Timer, class When, class Env>
concept sets_timer = invocable<Timer, clock_of_t<Env>, When>;

/// `Timer` is schedule_after_t or schedule_at_t, and `When` its second argument.
template <class Tag, class Timer, class When>
struct [[nodiscard]] sleep_sender {
    using sender_concept = sender_tag;
    using value_tuple = std::tuple<>;
    template <class Env>
    using timer_in = decltype(Timer{}(std::declval<clock_of_t<Env>>(), std::declval<When>()));

    EX_NO_UNIQUE_ADDRESS Tag tag;
    When when;

    template <class Self, class... Env>
    static consteval auto get_completion_signatures() {
        if constexpr (sizeof...(Env) == 0) {
            return dependent{};
        } else if constexpr ((sets_timer<Timer, When, Env> && ...)) {
            return kit::merge_t<kit::signatures_t<timer_in<Env>, Env>...>{};
        } else if constexpr ((has_clock<Env> && ...)) {
            return mistake<Tag, why::the_time_point_must_be_of_the_schedulers_clock_such_as_steady_clock,
                           When>{};
        } else {
            return mistake<Tag, why::there_is_no_clock_here_so_start_it_on_a_scheduler_that_has_one>{};
        }
    }

    template <receiver Receiver>
        requires has_clock<env_of_t<Receiver>>
    auto connect(Receiver receiver) const
        noexcept(nothrow_invocable<get_time_scheduler_t, env_of_t<Receiver>> &&
                 nothrow_invocable<Timer, clock_of_t<env_of_t<Receiver>>, When> &&
                 kit::nothrow_connectable<timer_in<env_of_t<Receiver>>, Receiver>) {
        auto timer = Timer{}(get_time_scheduler(ex::get_env(receiver)), when);
        return ex::connect(std::move(timer), std::move(receiver));
    }

    /// When it would fire if it were started now, or `never` unless the environment's clock is the real one.
    /// That is so if it says so, or if a reading of it falls between two of steady_clock.
    template <has_clock Env>
    time_point real_deadline([[maybe_unused]] const Env& env) const noexcept {
        if constexpr (!has_own_clock<Env>) {
            return due_after(detail::current_time());
        } else if constexpr (std::is_same_v<time_point_of_t<clock_of_t<Env>>, clock::time_point>) {
            const auto timers = get_time_scheduler(env);
            const time_point before = detail::current_time();
            if (detail::has_real_clock(timers)) return due_after(before);
            const time_point reading = timers.now();
            return before <= reading && reading <= detail::current_time() ? due_after(reading) : never;
        } else {
            return never;
        }
    }

    time_point due_after([[maybe_unused]] time_point now) const noexcept {
        if constexpr (std::is_same_v<Timer, schedule_after_t>) {
            return detail::saturating_add(now, detail::saturating_ceil<clock::duration>(when));
        } else {
            return time_point(detail::saturating_ceil<duration>(when.time_since_epoch()));
        }
    }

    struct attributes {
        template <has_clock Env>
        static auto query(get_completion_scheduler_t<set_value_t> /*ask*/, const Env& env) noexcept {
            if constexpr (has_own_clock<Env>) {
                return get_time_scheduler(env);
            } else {
                return get_start_scheduler(env);
            }
        }
    };

    static constexpr attributes get_env() noexcept { return {}; }
};

}  // namespace detail

/// `sleep_for(delay)` completes at least `delay` after it is started. Beyond the standard.
struct sleep_for_t : kit::algorithm<sleep_for_t, why::expected_a_duration_such_as_100ms> {
    template <class Rep, class Period>
    static constexpr detail::sleep_sender<sleep_for_t, schedule_after_t, std::chrono::duration<Rep, Period>>
    make_sender(std::chrono::duration<Rep, Period> delay) noexcept {
        return {{}, delay};
    }
};
inline constexpr sleep_for_t sleep_for{};

/// `sleep_until(time)` completes no earlier than `time`. Beyond the standard.
struct sleep_until_t : kit::algorithm<sleep_until_t, why::expected_a_time_point> {
    template <class Clock, class Duration>
    static constexpr detail::sleep_sender<sleep_until_t, schedule_at_t,
                                          std::chrono::time_point<Clock, Duration>>
    make_sender(std::chrono::time_point<Clock, Duration> time) noexcept {
        return {{}, time};
    }
};
inline constexpr sleep_until_t sleep_until{};

}  // namespace ex
