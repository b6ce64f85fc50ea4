// continues_on moves the rest of a pipeline to another scheduler.
//
//     read_file(path) | ex::continues_on(pool.get_scheduler()) | ex::then(parse)
//
// The child's completion, whether values, an error or a stop, is stored, carried over and delivered there.
// If the hop itself fails or is cancelled, that is what the receiver hears instead.
#pragma once

#include <type_traits>
#include <utility>

#include <ex/algorithms/hop.hpp>
#include <ex/algorithms/schedule_from.hpp>
#include <ex/core/inline_scheduler.hpp>
#include <ex/kit/algorithm.hpp>
#include <ex/kit/attributes.hpp>
#include <ex/kit/child_env.hpp>
#include <ex/kit/child_receiver.hpp>
#include <ex/kit/context_hold.hpp>
#include <ex/kit/operation_base.hpp>
#include <ex/kit/sender_base.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/stored_completion.hpp>

namespace ex {

struct continues_on_t;

namespace why {
struct expected_a_sender_and_then_a_scheduler;
}  // namespace why

namespace detail {

template <class Child, class... Env>
using carried_signatures_t = kit::stored_signatures_t<continues_on_t, kit::child_signatures_t<Child, Env...>>;

template <class Scheduler, class Child, class Receiver>
class continues_on_operation : public kit::operation_base<Receiver> {
    using hop_receiver = kit::reporting_receiver<continues_on_operation, kit::child_env_t<Receiver>, hop>;

public:
    using child_receiver = kit::reporting_receiver<continues_on_operation, kit::last_child_env_t<Receiver>>;

    continues_on_operation(Scheduler scheduler, Child&& child, Receiver&& next)
        : continues_on_operation::operation_base(std::move(next)),
          hold_(scheduler),
          hop_(ex::connect(ex::schedule(scheduler), hop_receiver{this})),
          child_(ex::connect(std::forward<Child>(child), child_receiver{this})) {}

    void start() & noexcept {
        hold_.take();
        ex::start(child_);
    }

private:
    friend child_receiver;
    friend hop_receiver;

    template <class Channel, class... Args>
    void child_completed(Channel channel, Args&&... args) noexcept {
        result_.store(channel, std::forward<Args>(args)...);
        ex::start(hop_);
    }

    template <class Channel, class... Error>
    void child_completed(hop /*kind*/, [[maybe_unused]] Channel pass_on, Error&&... error) noexcept {
        hold_.release();
        if constexpr (std::is_same_v<Channel, set_value_t>) {
            result_.send_to(this->receiver);
        } else {
            result_.end_use();
            pass_on(std::move(this->receiver), std::forward<Error>(error)...);
        }
    }

    kit::last_child_env_t<Receiver> env_for_child() const noexcept {
        return kit::last_child_env(this->receiver);
    }
    kit::child_env_t<Receiver> env_for_child(hop /*kind*/) const noexcept {
        return kit::child_env(this->receiver);
    }

    EX_NO_UNIQUE_ADDRESS later_hold<Scheduler> hold_;
    kit::stored_completion<carried_signatures_t<Child, env_of_t<Receiver>>> result_;
    connect_result_t<hop_sender_t<Scheduler>, hop_receiver> hop_;
    connect_result_t<Child, child_receiver> child_;
};

/// The domain of completions that come through a hop, or are the hop's own.
template <class Channel, class Scheduler, class Env>
using arrival_domain_t = kit::common_domain_t<
    scheduler_domain_t<Scheduler, Env>,
    std::conditional_t<std::is_same_v<Channel, set_value_t>, void,
                       kit::domain_of_t<Channel, hop_sender_t<Scheduler>, forwarding_env_t<Env>>>>;

template <class Scheduler, class Child>
struct continues_on_attributes : kit::forwarded_attributes<Child> {
    using kit::forwarded_attributes<Child>::query;
    Scheduler scheduler;

    /// An error or a stop is sure to arrive on the scheduler only if the hop has none of its own.
    template <class Channel, class... Env>
        requires std::is_same_v<Channel, set_value_t> ||
                 (!may_send<hop_failures_t<Scheduler, Env...>, Channel>)
    constexpr auto query([[maybe_unused]] get_completion_scheduler_t<Channel> ask,
                         [[maybe_unused]] const Env&... env) const noexcept {
        if constexpr (std::is_same_v<Scheduler, inline_scheduler> &&
                      names_scheduler<Channel, env_of_t<const Child&>, Env...>) {
            return ask(this->inner, env...);  // this hop goes nowhere
        } else {
            return scheduler;
        }
    }

    template <completion_channel Channel, class Env>
        requires(!std::is_same_v<Scheduler, inline_scheduler>)
    static constexpr arrival_domain_t<Channel, Scheduler, Env> query(get_completion_domain_t<Channel> /*ask*/,
                                                                     const Env& /*env*/) noexcept {
        return {};
    }
};

template <class Scheduler, class Child>
struct [[nodiscard]] continues_on_sender
    : kit::sender_base<continues_on_sender<Scheduler, Child>, carried_signatures_t<Child>, continues_on_t,
                       Scheduler, Child> {
    using continues_on_sender::sender_base::connect;

    template <class Self, class... Env>
    static consteval auto get_completion_signatures() {
        return kit::merge_t<carried_signatures_t<kit::like_t<Self, Child>, Env...>,
                            hop_failures_t<Scheduler, Env...>>{};
    }

    template <class Self, class Receiver,
              class Operation = continues_on_operation<Scheduler, kit::like_t<Self, Child>, Receiver>>
    static Operation connect(Self&& self, Receiver receiver) noexcept(
        nothrow_hop<Scheduler, env_of_t<Receiver>> &&
        kit::nothrow_connectable<kit::like_t<Self, Child>, typename Operation::child_receiver>) {
        return {kit::forward_like<Self>(self.data), kit::forward_like<Self>(self.child), std::move(receiver)};
    }

    continues_on_attributes<Scheduler, Child> get_env() const noexcept {
        return {{ex::get_env(this->child)}, this->data};
    }
};

}  // namespace detail

/// `continues_on(sender, scheduler)` delivers the sender's completion on the scheduler.
struct continues_on_t : kit::adaptor<continues_on_t, why::expected_a_sender_and_then_a_scheduler> {
    template <sender Sender, scheduler Scheduler>
    static constexpr detail::continues_on_sender<Scheduler, detail::made_t<schedule_from_t, Sender>>
    make_sender(Sender&& sender,
                Scheduler scheduler) noexcept(kit::nothrow_storable<Sender, std::decay_t<Sender>>) {
        return {{std::move(scheduler), schedule_from_t::make_sender(std::forward<Sender>(sender))}};
    }
};
inline constexpr continues_on_t continues_on{};

}  // namespace ex
