// starts_on hops to a scheduler and starts its child there. It does not hop back.
//
//     ex::starts_on(pool.get_scheduler(), compress(data))
//
// The child is connected after the hop, and sees the scheduler as get_start_scheduler.
#pragma once

#include <memory>
#include <type_traits>
#include <utility>

#include <ex/algorithms/hop.hpp>
#include <ex/algorithms/write_env.hpp>
#include <ex/detail/slot.hpp>
#include <ex/kit/algorithm.hpp>
#include <ex/kit/child_receiver.hpp>
#include <ex/kit/user_code.hpp>

namespace ex {

struct starts_on_t;

namespace why {
struct expected_a_scheduler_and_then_a_sender;
}  // namespace why

namespace detail {

template <class Scheduler, class Env>
using started_env_t = joined_env_t<scheduler_env<Scheduler>, Env>;

template <class Scheduler, class Child, class... Env>
constexpr auto starts_on_signatures() {
    using of_child = signatures_t<Child, started_env_t<Scheduler, Env>...>;
    constexpr bool nothrow = never_throws_in<Child, started_env_t<Scheduler, front_t<list<Env..., env<>>>>>;
    return merge_t<of_child, exception_unless<nothrow>, hop_failures_t<Scheduler, Env...>>{};
}

template <class Scheduler, class Child, class Receiver>
class starts_on_operation {
    using arrival = hop_receiver<starts_on_operation, child_env_t<Receiver>>;
    using child_receiver = receiver_with_env<scheduler_env<Scheduler>, Receiver>;

public:
    using operation_state_concept = operation_state_tag;

    template <class Source>
    starts_on_operation(Scheduler scheduler, Source&& child, Receiver& target)
        : receiver_(std::move(target)),
          place_{std::move(scheduler)},
          sender_(std::forward<Source>(child)),
          hop_(ex::connect(ex::schedule(place_.scheduler), arrival{this})) {}
    starts_on_operation(starts_on_operation&&) = delete;

    EX_INLINE void start() & noexcept { ex::start(hop_); }

private:
    friend arrival;

    EX_HOT void arrived() noexcept {
        constexpr bool nothrow = never_throws_in<Child, env_of_t<child_receiver>>;
        const auto connect_child = [this] {
            return ex::connect(std::move(sender_), child_receiver{{std::addressof(receiver_)}, &place_});
        };
        if (detail::try_or_set_error<nothrow>(receiver_, [&] { child_.emplace_from(connect_child); })) {
            ex::start(*child_);
        }
    }

    Receiver&& release_receiver() noexcept { return std::move(receiver_); }
    child_env_t<Receiver> env_for_child() const noexcept { return detail::child_env(receiver_); }

    Receiver receiver_;
    scheduler_env<Scheduler> place_;
    Child sender_;
    connect_result_t<hop_sender_t<Scheduler>, arrival> hop_;
    slot<connect_result_t<Child, child_receiver>> child_;
};

/// Values come from the child alone. An error or a stop may also come from the hop.
template <class Scheduler, class Child>
struct starts_on_attributes : forwarded_attributes<Child> {
    using forwarded_attributes<Child>::query;
    using of_child = attributes_in_env<Child, scheduler_env<Scheduler>>;
    Scheduler scheduler;

    // Even with no outer environment, the child has one: this scheduler.
    template <among<get_completion_scheduler_t<set_value_t>, get_completion_domain_t<set_value_t>> Query,
              class Env = env<>>
        requires answers<of_child, Query, const Env&>
    constexpr auto query(Query ask, const Env& outer = {}) const noexcept {
        return of_child{{this->inner}, {scheduler}}.query(ask, outer);
    }
};

template <class Scheduler, class Child, class Tag = starts_on_t>
struct [[nodiscard]] starts_on_sender : with_value_tuple<signatures_t<Child>> {
    using sender_concept = sender_tag;

    EX_NO_UNIQUE_ADDRESS Tag tag;
    Scheduler scheduler;
    Child child;

    template <class Self, class... Env>
    static consteval auto get_completion_signatures() {
        return decltype(detail::starts_on_signatures<Scheduler, Child, Env...>()){};
    }

    template <receiver Receiver>
    starts_on_operation<Scheduler, Child, Receiver> connect(Receiver receiver) && noexcept(
        nothrow_hop<Scheduler, env_of_t<Receiver>> && nothrow_storable<Child>) {
        return {std::move(scheduler), std::move(child), receiver};
    }

    template <receiver Receiver>
        requires copyable<Child>
    starts_on_operation<Scheduler, Child, Receiver> connect(Receiver receiver) const& noexcept(
        nothrow_hop<Scheduler, env_of_t<Receiver>> && nothrow_storable<const Child&>) {
        return {scheduler, child, receiver};
    }

    starts_on_attributes<Scheduler, Child> get_env() const noexcept {
        return {{ex::get_env(child)}, scheduler};
    }
};

}  // namespace detail

/// `starts_on(scheduler, sender)` starts the sender on the scheduler.
struct starts_on_t : detail::algorithm<starts_on_t, why::expected_a_scheduler_and_then_a_sender> {
    template <scheduler Scheduler, sender Sender>
    static constexpr detail::starts_on_sender<Scheduler, std::decay_t<Sender>> make_sender(
        Scheduler scheduler, Sender&& sender) noexcept(detail::nothrow_storable<Sender>) {
        return {{}, {}, std::move(scheduler), std::forward<Sender>(sender)};
    }
};
inline constexpr starts_on_t starts_on{};

}  // namespace ex
