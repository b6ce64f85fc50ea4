// Remembering where a child completed, so that its result can be sent from there after waiting for another.
#pragma once

#include <type_traits>
#include <utility>

#include <ex/algorithms/hop.hpp>
#include <ex/contexts/pool/process_pools.hpp>
#include <ex/kit/attributes.hpp>
#include <ex/kit/child_env.hpp>
#include <ex/kit/child_receiver.hpp>
#include <ex/kit/returning_receiver.hpp>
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

/// The place is the scheduler that the child named, or else the pool whose worker it completed on.
template <class Scheduler>
class completion_place {
public:
    explicit completion_place(Scheduler named) noexcept : named_(std::move(named)) {}

    /// Call from the child's completion.
    void note(bool is_value) noexcept {
        is_named_ = is_value && !std::is_same_v<Scheduler, inline_scheduler>;
        if (is_named_) {
            hold_ = detail::hold_context_of(named_);
        } else if (pool_context* pool = pool_context::running_here();
                   pool && !timer_pool::is_running_here()) {
            pool_ = pool;
            hold_ = pool->hold();
        }
    }

    /// Returns as the trips of return_trip do.
    [[nodiscard]] bool go_back(kit::job& next) noexcept {
        if (is_named_) return way_.go_to([this] { return named_; }, next);
        if (pool_ == nullptr || pool_ == pool_context::running_here()) return true;
        pool_->submit(next);
        return false;
    }

    void release() noexcept { hold_.release(); }

private:
    Scheduler named_;
    bool is_named_ = false;
    pool_context* pool_ = nullptr;
    context_hold hold_;
    return_trip<Scheduler> way_;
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
