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
#include <ex/algorithms/starts_on.hpp>
#include <ex/detail/pack.hpp>
#include <ex/kit/algorithm.hpp>

namespace ex {

struct on_t;

namespace why {
struct expected_a_scheduler_and_a_sender_or_else_a_sender_a_scheduler_and_an_adaptor;
struct there_is_no_scheduler_to_come_back_to_did_you_mean_starts_on;
}  // namespace why

namespace detail {

/// The first form comes back to the start scheduler, the second to where its child sends its values.
template <class Data, class Child>
struct on_attributes : forwarded_attributes<Child> {
    using forwarded_attributes<Child>::query;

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
};

template <class Data, class Child, class Tag = on_t>
struct [[nodiscard]] on_sender {
    using sender_concept = sender_tag;

    EX_NO_UNIQUE_ADDRESS Tag tag;
    Data data;  // the scheduler, or the scheduler and the closure
    Child child;

    // With somewhere to come back to, the sender is replaced and this is never asked.
    template <class Self, class Env>
    static consteval auto get_completion_signatures() {
        return mistake<Tag, why::there_is_no_scheduler_to_come_back_to_did_you_mean_starts_on>{};
    }

    template <receiver Receiver>
    auto connect(Receiver receiver) && {
        return ex::connect(std::move(*this), std::move(receiver));
    }

    template <receiver Receiver>
        requires copyable<Data, Child>
    auto connect(Receiver receiver) const& {
        return ex::connect(*this, std::move(receiver));
    }

    on_attributes<Data, Child> get_env() const noexcept { return {{ex::get_env(child)}}; }
};

}  // namespace detail

/// `on(scheduler, sender)` and `on(sender, scheduler, closure)` run work on the scheduler and come back.
struct on_t
    : detail::adaptor<on_t,
                      why::expected_a_scheduler_and_a_sender_or_else_a_sender_a_scheduler_and_an_adaptor> {
    template <scheduler Scheduler, sender Sender>
    static constexpr detail::on_sender<Scheduler, std::decay_t<Sender>> make_sender(
        Scheduler scheduler, Sender&& sender) noexcept(detail::nothrow_storable<Sender>) {
        return {{}, std::move(scheduler), std::forward<Sender>(sender)};
    }

    template <sender Sender, scheduler Scheduler, detail::closure Closure>
        requires detail::storable<Closure>
    static constexpr detail::on_sender<detail::pack<Scheduler, std::decay_t<Closure>>, std::decay_t<Sender>>
    make_sender(Sender&& sender, Scheduler scheduler,
                Closure&& closure) noexcept(detail::nothrow_storable<Sender, Closure>) {
        return {{}, {{std::move(scheduler)}, {std::forward<Closure>(closure)}}, std::forward<Sender>(sender)};
    }

    template <sender Sender, class Env>
        requires detail::answers<env_of_t<Sender>, get_completion_scheduler_t<set_value_t>, const Env&>
    static constexpr auto transform_sender(set_value_t /*pass*/, Sender&& sender,
                                           const Env& env) noexcept(detail::nothrow_storable<Sender>) {
        auto home = get_env(sender).query(get_completion_scheduler<set_value_t>, env);
        // NOLINTBEGIN(bugprone-use-after-move): each member is taken once
        if constexpr (scheduler<decltype(sender.data)>) {
            return continues_on_t::make_sender(
                starts_on_t::make_sender(sender.data, std::forward<Sender>(sender).child), std::move(home));
        } else {
            auto there = continues_on_t::make_sender(std::forward<Sender>(sender).child,
                                                     sender.data.template get<0>());
            return continues_on_t::make_sender(
                detail::apply_closure(std::forward<Sender>(sender).data.template get<1>(), std::move(there)),
                std::move(home));
        }
        // NOLINTEND(bugprone-use-after-move)
    }
};
inline constexpr on_t on{};

}  // namespace ex
