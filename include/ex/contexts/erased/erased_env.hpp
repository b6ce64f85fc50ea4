// An environment of one fixed type, for work that is compiled before its receiver is known.
#pragma once

#include <ex/contexts/erased/any_scheduler.hpp>
#include <ex/core/observer.hpp>
#include <ex/stop/inplace_stop_token.hpp>

namespace ex::detail {

/// The answer of `env` to the first of the queries that it knows, or else the scheduler of "right here".
template <class Query, class... Others, class Env>
any_scheduler first_scheduler([[maybe_unused]] const Env& env) {
    if constexpr (requires { Query{}(env); }) {
        return Query{}(env);
    } else if constexpr (sizeof...(Others) != 0) {
        return detail::first_scheduler<Others...>(env);
    } else {
        return inline_scheduler{};
    }
}

struct erased_surroundings {
    template <class Env>
    explicit erased_surroundings(const Env& env)
        : start(detail::first_scheduler<get_start_scheduler_t>(env)),
          suggested(detail::first_scheduler<get_scheduler_t, get_start_scheduler_t>(env)),
          clock(detail::first_scheduler<get_time_scheduler_t>(env)),
          watcher(detail::observer_in(env)),
          locals(detail::task_locals_in(env)),
          is_unsure_of_start(detail::may_start_elsewhere(env)) {}

    task_scheduler start;  // which has no timers, so that it cannot hide `clock`
    any_scheduler suggested;
    any_scheduler clock;
    observer* watcher;
    const local_binding* locals;
    bool is_unsure_of_start;
};

struct erased_env {
    const erased_surroundings* around;
    inplace_stop_token token;

    const task_scheduler& query(get_start_scheduler_t /*ask*/) const noexcept { return around->start; }
    const any_scheduler& query(get_scheduler_t /*ask*/) const noexcept { return around->suggested; }
    const any_scheduler& query(get_time_scheduler_t /*ask*/) const noexcept { return around->clock; }
    observer* query(get_observer_t /*ask*/) const noexcept { return around->watcher; }
    const local_binding* query(get_task_locals_t /*ask*/) const noexcept { return around->locals; }
    bool query(may_start_elsewhere_t /*ask*/) const noexcept { return around->is_unsure_of_start; }
    inplace_stop_token query(get_stop_token_t /*ask*/) const noexcept { return token; }
};

}  // namespace ex::detail
