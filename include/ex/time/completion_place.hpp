// Remembering where a child completed, so that its result can be sent from there after waiting for another.
#pragma once

#include <memory>
#include <type_traits>
#include <utility>

#include <ex/algorithms/hop.hpp>
#include <ex/contexts/pool_access.hpp>
#include <ex/kit/child_env.hpp>
#include <ex/kit/return_trip.hpp>
#include <ex/kit/storage.hpp>

namespace ex::detail {

template <class Child, class... Env>
using value_scheduler_t = completion_scheduler_t<set_value_t, env_of_t<const Child&>, Env...>;

/// The child says on which scheduler it sends its values, and it is safe to go back there.
template <class Child, class... Env>
concept names_place = dependable_scheduler<value_scheduler_t<Child, Env...>> &&
                      !std::is_same_v<value_scheduler_t<Child, Env...>, inline_scheduler>;

/// That scheduler, or else inline_scheduler.
template <class Child, class Env>
auto place_of([[maybe_unused]] const Child& child, [[maybe_unused]] const Env& env) noexcept {
    if constexpr (names_place<Child, Env>) {
        return get_completion_scheduler<set_value_t>(ex::get_env(child), env);
    } else {
        return inline_scheduler{};
    }
}

/// The start scheduler if it is safe to go back there, or else inline_scheduler.
template <class Env>
auto start_place_in([[maybe_unused]] const Env& env) noexcept {
    if constexpr (dependable_scheduler<start_scheduler_or_inline_t<Env>>) {
        return detail::start_scheduler_or_inline(env);
    } else {
        return inline_scheduler{};
    }
}

/// The place is the scheduler that the child named, the start scheduler, or a pool: the first of these that
/// the child completed on. The process's timer thread stands for the start scheduler, as nothing may stay
/// there.
template <class Named, class Start>
class completion_place {
public:
    completion_place(Named named, Start start) noexcept
        : named_(std::move(named)), start_(std::move(start)) {}

    /// For an operation that may need the start scheduler when nothing else keeps that from ending.
    void hold_start() noexcept { hold_on_start_ = detail::hold_context_of(start_); }

    /// Call from the child's completion.
    void note(bool is_value) noexcept {
        if (!std::is_same_v<Named, inline_scheduler> && (is_value || detail::runs_this_thread(named_))) {
            remember(named_);
        } else if (!std::is_same_v<Start, inline_scheduler> &&
                   (detail::runs_this_thread(start_) || detail::is_on_timer_thread())) {
            remember(start_);
        } else if (detail::is_on_pool() && !detail::is_on_timer_thread()) {
            remember(pool_.emplace(detail::this_pool()));
        }
    }

    /// Runs `next` there. It does not wait behind the queued jobs, since the child has had its turn.
    void go_back(kit::job& next) noexcept {
        if (way_.empty()) return next.run();
        way_.visit([&next](auto& way) {
            detail::runs_this_thread(*way.origin.kept) ? next.run() : way.trip.post(way.origin, next, true);
        });
    }

    void release() noexcept {
        way_.visit([](auto& way) { way.trip.release(); });
        hold_on_start_.release();
    }

private:
    template <class Scheduler>
    struct way_to {
        origin_of<Scheduler> origin;
        return_trip<Scheduler> trip{};
    };

    template <class Scheduler>
    void remember(const Scheduler& place) noexcept {
        way_.emplace_from([&] { return way_to<Scheduler>{{std::addressof(place)}}; }).trip.hold(place);
    }

    Named named_;
    Start start_;
    kit::slot<pool_scheduler> pool_;
    context_hold hold_on_start_;
    kit::one_of<way_to<Named>, way_to<Start>, way_to<pool_scheduler>> way_;
};

/// The attributes of a sender that gives its child a stop token, and sends its values from the child's
/// completion_place.
template <class Child>
struct completion_place_attributes {
    using own_token = copied_prop<get_stop_token_t, inplace_stop_token>;

    env_of_t<const Child&> inner;

    template <class... Env>
        requires names_place<Child, kit::joined_env_t<own_token, Env>...>
    auto query(get_completion_scheduler_t<set_value_t> ask, const Env&... env) const noexcept {
        [[maybe_unused]] const own_token token{};
        return ask(inner, detail::join_env(token, env)...);
    }

    template <class... Env>
        requires std::is_same_v<completion_domain_t<set_value_t, const Child&, kit::stoppable_env_t<Env>...>,
                                parallel_domain>
    static constexpr auto query(get_completion_domain_t<set_value_t> /*ask*/,
                                const Env&... /*env*/) noexcept {
        return completion_domain_t<set_value_t, const Child&, kit::stoppable_env_t<Env>...>();
    }
};

}  // namespace ex::detail
