// A scheduler is a handle to a place where work runs.
#pragma once

#include <concepts>
#include <type_traits>
#include <utility>

#include <ex/core/env.hpp>
#include <ex/core/errors/mistake.hpp>
#include <ex/core/sender.hpp>
#include <ex/core/simple_form.hpp>
#include <ex/detail/config.hpp>
#include <ex/detail/meta.hpp>

namespace ex {

namespace why {
struct expected_a_scheduler_as_in_pool_get_scheduler;
}  // namespace why

namespace detail {
template <class Scheduler>
concept has_schedule = requires { std::declval<Scheduler>().schedule(); };
}  // namespace detail

/// A scheduler says that it is one with `using scheduler_concept = ex::scheduler_tag;`.
struct scheduler_tag {};

/// `schedule(scheduler)` is a sender that completes, with no values, on the scheduler's context.
struct schedule_t {
    template <detail::has_schedule Scheduler>
    [[nodiscard]] EX_INLINE constexpr auto operator()(Scheduler&& scheduler) const
        noexcept(noexcept(std::declval<Scheduler>().schedule()))
            -> decltype(std::declval<Scheduler>().schedule()) {
        return std::forward<Scheduler>(scheduler).schedule();
    }

    template <class... Args, class Mistake = detail::refusal_t<
                                 sizeof...(Args) == 1 && (detail::has_schedule<Args> && ...), schedule_t,
                                 why::expected_a_scheduler_as_in_pool_get_scheduler, Args...>>
    auto operator()(Args&&... args) const;
};
inline constexpr schedule_t schedule{};

/// How much progress the jobs of a context are promised, from the most to the least.
enum class forward_progress_guarantee { concurrent, parallel, weakly_parallel };  // NOLINT: as in C++26

/// Asks a scheduler for its forward_progress_guarantee.
struct get_forward_progress_guarantee_t {
    template <detail::answers_without_throwing<get_forward_progress_guarantee_t> Scheduler>
    constexpr auto operator()(const Scheduler& scheduler) const noexcept {
        return scheduler.query(*this);
    }

    template <detail::simple_scheduler Scheduler>
        requires(!detail::answers<Scheduler, get_forward_progress_guarantee_t>)
    constexpr forward_progress_guarantee operator()(const Scheduler& /*scheduler*/) const noexcept {
        return forward_progress_guarantee::weakly_parallel;
    }
};
inline constexpr get_forward_progress_guarantee_t get_forward_progress_guarantee{};

namespace detail {

template <class Scheduler>
concept standard_scheduler = std::derived_from<typename Scheduler::scheduler_concept, scheduler_tag> &&
                             requires(Scheduler& target, const Scheduler& scheduler) {
                                 {
                                     get_forward_progress_guarantee(scheduler)
                                 } -> std::same_as<forward_progress_guarantee>;
                                 { scheduler == scheduler } -> std::convertible_to<bool>;
                                 target = scheduler;
                             };

}  // namespace detail

/// A cheap, copyable handle to an execution context.
template <class Scheduler>
concept scheduler = (detail::standard_scheduler<std::remove_cvref_t<Scheduler>> ||
                     detail::simple_scheduler<std::remove_cvref_t<Scheduler>>) &&
                    detail::copyable<std::remove_cvref_t<Scheduler>> && requires(Scheduler&& handle) {
                        { std::forward<Scheduler>(handle).schedule() } -> sender;
                    };

/// The type of `schedule(Scheduler)`.
template <scheduler Scheduler>
using schedule_result_t = decltype(schedule(std::declval<Scheduler>()));

namespace detail {

/// A simple scheduler need not be comparable; then it equals no other.
template <class Scheduler>
bool same_scheduler([[maybe_unused]] const Scheduler& left,
                    [[maybe_unused]] const Scheduler& right) noexcept {
    if constexpr (requires { left == right; }) {
        return left == right;
    } else {
        return &left == &right;
    }
}

/// What to assume of a scheduler that cannot tell whether it runs this thread.
struct if_unknown {
    bool answer = false;
};

/// Whether this thread belongs to the scheduler's context, so that a hop would be wasted.
template <class Scheduler>
EX_INLINE bool runs_this_thread([[maybe_unused]] const Scheduler& scheduler,
                                [[maybe_unused]] if_unknown guess = {}) noexcept {
    if constexpr (requires { scheduler.running_in_this_thread(guess); }) {
        return scheduler.running_in_this_thread(guess);
    } else if constexpr (requires { scheduler.running_in_this_thread(); }) {
        return scheduler.running_in_this_thread();
    } else {
        return guess.answer;
    }
}

}  // namespace detail
}  // namespace ex
