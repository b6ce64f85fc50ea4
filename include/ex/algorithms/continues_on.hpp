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
#include <ex/kit/child_receiver.hpp>
#include <ex/kit/context_hold.hpp>
#include <ex/kit/stored_completion.hpp>

namespace ex {

struct continues_on_t;

namespace why {
struct expected_a_sender_and_then_a_scheduler;
}  // namespace why

namespace detail {

template <class Child, class... Env>
using carried_signatures_t = stored_signatures_t<continues_on_t, child_signatures_t<Child, Env...>>;

template <class Scheduler, class Child, class Receiver>
class continues_on_operation {
    using child_receiver = reporting_receiver<continues_on_operation, child_env_t<Receiver>>;
    using arrival = hop_receiver<continues_on_operation, child_env_t<Receiver>>;

public:
    using operation_state_concept = operation_state_tag;

    continues_on_operation(Scheduler scheduler, Child&& child, Receiver& target)
        : receiver_(std::move(target)),
          hold_(scheduler),
          hop_(ex::connect(ex::schedule(scheduler), arrival{this})),
          child_(ex::connect(std::forward<Child>(child), child_receiver{this})) {}
    continues_on_operation(continues_on_operation&&) = delete;

    void start() & noexcept {
        hold_.take();
        ex::start(child_);
    }

private:
    friend child_receiver;
    friend arrival;

    template <class Channel, class... Args>
    void child_completed(Channel channel, Args&&... args) noexcept {
        result_.store(channel, std::forward<Args>(args)...);
        ex::start(hop_);
    }

    void arrived() noexcept {
        hold_.release();
        result_.send_to(receiver_);
    }

    Receiver&& release_receiver() noexcept {
        hold_.release();
        result_.reset();  // it may be a permit, which other work is waiting for
        return std::move(receiver_);
    }
    child_env_t<Receiver> env_for_child() const noexcept { return detail::child_env(receiver_); }

    Receiver receiver_;
    EX_NO_UNIQUE_ADDRESS later_hold<Scheduler> hold_;
    stored_completion<carried_signatures_t<Child, env_of_t<Receiver>>> result_;
    connect_result_t<hop_sender_t<Scheduler>, arrival> hop_;
    connect_result_t<Child, child_receiver> child_;
};

template <class Scheduler, class Child>
struct continues_on_attributes : forwarded_attributes<Child> {
    using forwarded_attributes<Child>::query;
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
};

template <class Scheduler, class Child, class Tag = continues_on_t>
struct [[nodiscard]] continues_on_sender : with_value_tuple<carried_signatures_t<Child>> {
    using sender_concept = sender_tag;

    EX_NO_UNIQUE_ADDRESS Tag tag;
    Scheduler scheduler;
    Child child;

    template <class Self, class... Env>
    static consteval auto get_completion_signatures() {
        return merge_t<carried_signatures_t<member_t<Self, Child>, Env...>,
                       hop_failures_t<Scheduler, Env...>>{};
    }

    template <receiver Receiver>
    continues_on_operation<Scheduler, Child, Receiver> connect(Receiver receiver) && noexcept(
        nothrow_hop<Scheduler, env_of_t<Receiver>> &&
        nothrow_reporting_to<Child, continues_on_operation<Scheduler, Child, Receiver>, Receiver>) {
        return {std::move(scheduler), std::move(child), receiver};
    }

    template <receiver Receiver>
        requires copyable<Child>
    continues_on_operation<Scheduler, const Child&, Receiver> connect(Receiver receiver) const& noexcept(
        nothrow_hop<Scheduler, env_of_t<Receiver>> &&
        nothrow_reporting_to<const Child&, continues_on_operation<Scheduler, const Child&, Receiver>,
                             Receiver>) {
        return {scheduler, child, receiver};
    }

    continues_on_attributes<Scheduler, Child> get_env() const noexcept {
        return {{ex::get_env(child)}, scheduler};
    }
};

}  // namespace detail

/// `continues_on(sender, scheduler)` delivers the sender's completion on the scheduler.
struct continues_on_t : detail::adaptor<continues_on_t, why::expected_a_sender_and_then_a_scheduler> {
    template <sender Sender, scheduler Scheduler>
    static constexpr detail::continues_on_sender<Scheduler, detail::made_t<schedule_from_t, Sender>>
    make_sender(Sender&& sender, Scheduler scheduler) noexcept(detail::nothrow_storable<Sender>) {
        return {{}, {}, std::move(scheduler), schedule_from_t::make_sender(std::forward<Sender>(sender))};
    }
};
inline constexpr continues_on_t continues_on{};

}  // namespace ex
