// starts_on hops to a scheduler and starts its child there. It does not hop back.
//
//     ex::starts_on(pool.get_scheduler(), compress(data))
//
// The child is connected after the hop, and sees the scheduler as get_start_scheduler.
#pragma once

#include <memory>
#include <type_traits>
#include <utility>

#include <ex/algorithms/call_sender.hpp>
#include <ex/algorithms/continues_on.hpp>
#include <ex/algorithms/hop.hpp>
#include <ex/algorithms/write_env.hpp>
#include <ex/kit/algorithm.hpp>
#include <ex/kit/attributes.hpp>
#include <ex/kit/child_env.hpp>
#include <ex/kit/child_receiver.hpp>
#include <ex/kit/operation_base.hpp>
#include <ex/kit/sender_base.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/user_code.hpp>

namespace ex {

struct starts_on_t;

namespace why {
struct expected_a_scheduler_and_then_a_sender;
}  // namespace why

namespace detail {

/// A scheduler may stand for another, as inline_scheduler does. The child is told of the one where it really
/// starts.
template <class Scheduler, class Env>
using start_place_t = scheduler_env<completion_scheduler_t<set_value_t, Scheduler, forwarding_env_t<Env>>>;

template <class Scheduler, class Env>
using started_env_t = kit::joined_env_t<start_place_t<Scheduler, Env>, Env>;

template <class Scheduler, class Child, class... Env>
constexpr auto starts_on_signatures() {
    using of_child = kit::signatures_t<Child, started_env_t<Scheduler, Env>...>;
    constexpr bool nothrow = requires {
        requires is_signature_set<of_child> &&
                     kit::never_throws_in<Child, started_env_t<Scheduler, front_t<list<Env..., env<>>>>>;
    };
    return kit::merge_t<of_child, kit::exception_unless<nothrow>, hop_failures_t<Scheduler, Env...>>{};
}

template <class Scheduler, class Child, class Receiver>
class starts_on_operation : public kit::operation_base<Receiver> {
    using place = start_place_t<Scheduler, env_of_t<Receiver>>;
    using hop_receiver = kit::reporting_receiver<starts_on_operation, kit::child_env_t<Receiver>>;
    using hop_operation = connect_result_t<hop_sender_t<Scheduler>, hop_receiver>;
    using child_receiver = kit::receiver_ref<Receiver, place>;
    using child_operation = connect_result_t<Child, child_receiver>;

public:
    template <class Source>
    starts_on_operation(Scheduler scheduler, Source&& child, Receiver&& next)
        : starts_on_operation::operation_base(std::move(next)),
          place_{get_completion_scheduler<set_value_t>(scheduler, env_for_child())},
          sender_(std::forward<Source>(child)) {
        running_.emplace_from([&] { return ex::connect(ex::schedule(scheduler), hop_receiver{this}); });
    }

    EX_INLINE void start() & noexcept { ex::start(running_.template get<hop_operation>()); }

private:
    friend hop_receiver;

    kit::child_env_t<Receiver> env_for_child() const noexcept { return kit::child_env(this->receiver); }

    EX_HOT void child_completed(set_value_t /*channel*/) noexcept {
        constexpr bool nothrow = kit::never_throws_in<Child, env_of_t<child_receiver>>;
        const auto connect_child = [this] {
            return ex::connect(std::move(sender_),
                               child_receiver{std::addressof(this->receiver), std::addressof(place_)});
        };
        if (kit::try_or_set_error<nothrow>(this->receiver, [&] { running_.emplace_from(connect_child); })) {
            ex::start(running_.template get<child_operation>());
        }
    }

    template <class Channel, class... Error>
    void child_completed(Channel pass_on, Error&&... error) noexcept {
        pass_on(std::move(this->receiver), std::forward<Error>(error)...);
    }

    place place_;
    Child sender_;
    kit::one_of<hop_operation, child_operation> running_;
};

/// Values come from the child alone. An error or a stop may also come from the hop.
template <class Scheduler, class Child>
struct starts_on_attributes : kit::forwarded_attributes<Child> {
    using kit::forwarded_attributes<Child>::query;

    template <class Env>
    using of_child = attributes_in_env<Child, start_place_t<Scheduler, Env>>;

    Scheduler scheduler;

    // Even with no outer environment, the child has one: this scheduler.
    template <among<get_completion_scheduler_t<set_value_t>, get_completion_domain_t<set_value_t>> Query,
              class Env = env<>>
        requires answers<of_child<Env>, Query, const Env&>
    constexpr auto query(Query ask, const Env& outer = {}) const noexcept {
        return of_child<Env>{{this->inner},
                             {get_completion_scheduler<set_value_t>(scheduler, detail::as_forwarding(outer))}}
            .query(ask, outer);
    }

    template <among<set_error_t, set_stopped_t> Channel, class Env>
        requires may_send<decltype(detail::starts_on_signatures<Scheduler, Child, Env>()), Channel>
    static constexpr auto query(get_completion_domain_t<Channel> /*ask*/, const Env& /*env*/) noexcept {
        return kit::common_domain_t<arrival_domain_t<Channel, Scheduler, Env>,
                                    kit::domain_of_t<Channel, Child, started_env_t<Scheduler, Env>>>();
    }
};

template <class Scheduler, class Child>
struct [[nodiscard]] starts_on_sender
    : kit::sender_base<starts_on_sender<Scheduler, Child>, kit::signatures_t<Child>, starts_on_t, Scheduler,
                       Child> {
    using starts_on_sender::sender_base::connect;

    template <class Env>
    using env_for_children = started_env_t<Scheduler, Env>;

    template <class Env>
    static constexpr bool has_library_domains =
        library_domains<scheduler_domain_t<Scheduler, Env>,
                        found_domain_t<set_value_t, starts_on_attributes<Scheduler, Child>, Env>>;

    template <class Self, class... Env>
    static consteval auto get_completion_signatures() {
        return decltype(detail::starts_on_signatures<Scheduler, Child, Env...>()){};
    }

    template <class Self, class Receiver>
    static starts_on_operation<Scheduler, Child, Receiver> connect(Self&& self, Receiver receiver) noexcept(
        nothrow_hop<Scheduler, env_of_t<Receiver>> && kit::nothrow_storable<kit::like_t<Self, Child>>) {
        return {kit::forward_like<Self>(self.data), kit::forward_like<Self>(self.child), std::move(receiver)};
    }

    starts_on_attributes<Scheduler, Child> get_env() const noexcept {
        return {{ex::get_env(this->child)}, this->data};
    }
};

}  // namespace detail

/// `starts_on(scheduler, sender)` starts the sender on the scheduler.
struct starts_on_t : kit::algorithm<starts_on_t, why::expected_a_scheduler_and_then_a_sender> {
    template <scheduler Scheduler, sender Sender>
    static constexpr detail::starts_on_sender<Scheduler, std::decay_t<Sender>> make_sender(
        Scheduler scheduler, Sender&& sender) noexcept(kit::nothrow_storable<Sender>) {
        return {{std::move(scheduler), std::forward<Sender>(sender)}};
    }

    /// What it stands for, for a domain that replaces those algorithms.
    template <detail::sender_for<starts_on_t> Sender, class Env>
    static constexpr auto transform_sender(
        set_value_t /*pass*/, Sender&& sender,
        const Env& /*env*/) noexcept(kit::nothrow_storable<Sender, std::decay_t<Sender>>) {
        return let_value_t::make_sender(
            continues_on_t::make_sender(just_t::make_sender(), sender.data),
            detail::returning<decltype(sender.child)>{kit::forward_like<Sender>(sender.child)});
    }
};
inline constexpr starts_on_t starts_on{};

}  // namespace ex
