// on visits a scheduler and comes back.
//
//     ex::on(pool, work)                      // runs `work` there; returns to where it was started
//     input | ex::on(pool, ex::then(parse))   // runs one step there; returns to where `input` completed
//
// Where "back" is depends on the environment, so connect replaces it with the hops that it stands for.
#pragma once

#include <type_traits>
#include <utility>

#include <ex/algorithms/continues_on.hpp>
#include <ex/algorithms/lowered_sender.hpp>
#include <ex/algorithms/starts_on.hpp>
#include <ex/kit/algorithm.hpp>
#include <ex/kit/attributes.hpp>
#include <ex/kit/storage.hpp>

namespace ex {

struct on_t;

namespace why {
struct expected_a_scheduler_and_a_sender_or_else_a_sender_a_scheduler_and_an_adaptor;
struct there_is_no_scheduler_to_come_back_to_did_you_mean_starts_on;
}  // namespace why

namespace detail {

/// The first form comes back to the start scheduler, the second to where its child sends its values.
template <class Data, class Child>
struct on_attributes : kit::forwarded_attributes<Child> {
    using kit::forwarded_attributes<Child>::query;

    template <class Env>
        requires scheduler<Data> && answers<Env, get_start_scheduler_t>
    constexpr auto query(get_completion_scheduler_t<set_value_t> /*ask*/, const Env& env) const noexcept {
        return get_start_scheduler(env);
    }

    template <class Env>
        requires(!scheduler<Data>) && names_scheduler<set_value_t, env_of_t<const Child&>, Env>
    constexpr auto query(get_completion_scheduler_t<set_value_t> ask, const Env& env) const noexcept {
        return ask(this->inner, env);
    }

    /// Whatever else it sends comes through the hop back too.
    template <among<set_error_t, set_stopped_t> Channel, class Env,
              class Back = answer_t<on_attributes, get_completion_scheduler_t<set_value_t>, const Env&>>
    static constexpr arrival_domain_t<Channel, Back, Env> query(get_completion_domain_t<Channel> /*ask*/,
                                                                const Env& /*env*/) noexcept {
        return {};
    }
};

/// `Data` is the scheduler, or the scheduler and the closure.
template <class Data, class Child>
struct [[nodiscard]] on_sender : lowered_sender<on_sender<Data, Child>, dependent, on_t, Data, Child> {
    // With somewhere to come back to, the sender is replaced and this is never asked.
    template <class Self, class Env>
    static consteval auto get_completion_signatures() {
        return mistake<on_t, why::there_is_no_scheduler_to_come_back_to_did_you_mean_starts_on>{};
    }

    on_attributes<Data, Child> get_env() const noexcept { return {{ex::get_env(this->child)}}; }
};

template <class Sender, class Scheduler = decltype(std::declval<Sender>().data.template get<0>()),
          class Closure = decltype(std::declval<Sender>().data.template get<1>()),
          class There = made_t<continues_on_t, decltype((std::declval<Sender>().child)), Scheduler>>
concept nothrow_closure_of_on =
    nothrow_applies_to<Closure, There> && kit::nothrow_storable<applied_t<Closure, There>>;

template <class Sender>
concept nothrow_on = kit::nothrow_storable<Sender> &&
                     (scheduler<decltype(std::declval<Sender>().data)> || nothrow_closure_of_on<Sender>);

}  // namespace detail

/// `on(scheduler, sender)` and `on(sender, scheduler, closure)` run work on the scheduler and come back.
struct on_t
    : kit::adaptor<on_t, why::expected_a_scheduler_and_a_sender_or_else_a_sender_a_scheduler_and_an_adaptor> {
    template <scheduler Scheduler, sender Sender>
    static constexpr detail::on_sender<Scheduler, std::decay_t<Sender>> make_sender(
        Scheduler scheduler, Sender&& sender) noexcept(kit::nothrow_storable<Sender>) {
        return {{std::move(scheduler), std::forward<Sender>(sender)}};
    }

    template <sender Sender, scheduler Scheduler, detail::closure Closure>
        requires kit::storable<Closure>
    static constexpr detail::on_sender<kit::pack<Scheduler, std::decay_t<Closure>>, std::decay_t<Sender>>
    make_sender(Sender&& sender, Scheduler scheduler,
                Closure&& closure) noexcept(kit::nothrow_storable<Sender, Closure>) {
        return {{kit::make_pack(std::move(scheduler), std::forward<Closure>(closure)),
                 std::forward<Sender>(sender)}};
    }

    template <detail::sender_for<on_t> Sender, class Env>
        requires detail::answers<env_of_t<Sender>, get_completion_scheduler_t<set_value_t>, const Env&>
    static constexpr auto transform_sender(set_value_t /*pass*/, Sender&& sender,
                                           const Env& env) noexcept(detail::nothrow_on<Sender>) {
        auto origin = get_env(sender).query(get_completion_scheduler<set_value_t>, env);
        // NOLINTBEGIN(bugprone-use-after-move): each member is taken once
        if constexpr (scheduler<decltype(sender.data)>) {
            return continues_on_t::make_sender(
                starts_on_t::make_sender(sender.data, std::forward<Sender>(sender).child), std::move(origin));
        } else {
            auto there = continues_on_t::make_sender(std::forward<Sender>(sender).child,
                                                     sender.data.template get<0>());
            return continues_on_t::make_sender(
                detail::apply_closure(std::forward<Sender>(sender).data.template get<1>(), std::move(there)),
                std::move(origin));
        }
        // NOLINTEND(bugprone-use-after-move)
    }
};
inline constexpr on_t on{};

}  // namespace ex
