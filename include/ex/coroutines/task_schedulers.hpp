// How a task comes by its scheduler and its clock. A child task shares its parent's, at the cost of a
// pointer.
#pragma once

#include <type_traits>
#include <utility>

#include <ex/contexts/erased/any_scheduler.hpp>
#include <ex/core/time_scheduler.hpp>
#include <ex/kit/storage.hpp>

namespace ex::detail {

/// Points to a task_scheduler or any_scheduler that some enclosing task's operation keeps.
template <class Handle>
struct borrowed {
    using borrowed_type = Handle;
    const erased_scheduler* target;

    static borrowed from(const Handle& handle) noexcept { return {&handle.erased_}; }
    [[nodiscard]] Handle copy() const noexcept { return Handle(*target); }
    [[nodiscard]] bool running_in_this_thread(if_unknown guess) const noexcept {
        return target->runs_this_thread(guess);
    }
    static context_queue queue_behind(borrowed self) noexcept { return self.target->queue(); }

    operator Handle() const noexcept { return copy(); }  // NOLINT: for those who call query() themselves
};

template <class Target, class Query, class Env>
concept built_from_answer = std::is_constructible_v<Target, decltype(Query{}(std::declval<Env>()))>;

template <class Target, class Query, class Env>
concept nothrow_from_answer =
    std::is_nothrow_constructible_v<Target, decltype(Query{}(std::declval<Env>()))> ||
    (!built_from_answer<Target, Query, Env> && std::is_nothrow_default_constructible_v<Target>);

/// A `Target` made from the environment's answer to `Query`, or failing that from nothing.
template <class Target, class Query, class Env>
Target answer_or_default([[maybe_unused]] const Env& env) {
    if constexpr (built_from_answer<Target, Query, Env>) {
        return Target(Query{}(env));
    } else {
        return Target();
    }
}

template <class Env, class Query, class Handle>
concept lends = requires(const Env& env) {
    { env.query(Query{}) } -> decays_to<borrowed<Handle>>;
};

/// The scheduler, as the task's state holds it.
template <class Scheduler>
using held_scheduler_t =
    std::conditional_t<std::is_same_v<Scheduler, task_scheduler>, borrowed<task_scheduler>, Scheduler>;

/// Keeps, in the operation, whichever of the two cannot be borrowed.
template <class Scheduler, class Env>
class task_schedulers {
    static constexpr bool is_erased = std::is_same_v<Scheduler, task_scheduler>;
    static constexpr bool borrows_scheduler = is_erased && lends<Env, get_start_scheduler_t, task_scheduler>;
    // An erased scheduler with no timers falls back on the process's.
    static constexpr bool scheduler_has_clock =
        names_time_scheduler<Env, get_start_scheduler_t> || !has_own_clock<Env>;
    static constexpr bool borrows_clock =
        scheduler_has_clock ? is_erased : lends<Env, get_time_scheduler_t, any_scheduler>;

public:
    static constexpr bool nothrow =
        nothrow_from_answer<Scheduler, get_start_scheduler_t, Env> &&
        (borrows_clock || (has_own_clock<Env> ? nothrow_from_answer<any_scheduler, get_time_scheduler_t, Env>
                                              : std::is_nothrow_constructible_v<any_scheduler, Scheduler>));

    explicit task_schedulers(const Env& env) : scheduler_(own_scheduler(env)), clock_(own_clock(env)) {}

    held_scheduler_t<Scheduler> scheduler([[maybe_unused]] const Env& env) const noexcept {
        if constexpr (borrows_scheduler) {
            return env.query(get_start_scheduler);
        } else if constexpr (is_erased) {
            return borrowed<task_scheduler>::from(scheduler_);
        } else {
            return scheduler_;
        }
    }

    borrowed<any_scheduler> clock([[maybe_unused]] const Env& env) const noexcept {
        if constexpr (!borrows_clock) {
            return borrowed<any_scheduler>::from(clock_);
        } else if constexpr (scheduler_has_clock) {
            return borrowed<any_scheduler>{scheduler(env).target};
        } else {
            return env.query(get_time_scheduler);
        }
    }

private:
    static auto own_scheduler([[maybe_unused]] const Env& env) {
        if constexpr (borrows_scheduler) {
            return kit::no_data{};
        } else {
            return detail::answer_or_default<Scheduler, get_start_scheduler_t>(env);
        }
    }

    auto own_clock([[maybe_unused]] const Env& env) const {
        if constexpr (borrows_clock) {
            return kit::no_data{};
        } else if constexpr (has_own_clock<Env>) {
            return any_scheduler(get_time_scheduler(env));
        } else {
            return any_scheduler(scheduler_);
        }
    }

    std::conditional_t<borrows_scheduler, kit::no_data, Scheduler> scheduler_;
    std::conditional_t<borrows_clock, kit::no_data, any_scheduler> clock_;
};

}  // namespace ex::detail
