// A hop is the schedule operation by which an algorithm gets onto a scheduler.
#pragma once

#include <utility>

#include <ex/core/connect.hpp>
#include <ex/core/get_env.hpp>
#include <ex/core/scheduler.hpp>
#include <ex/core/signatures.hpp>

namespace ex::detail {

/// On arrival calls `operation->arrived()`. If the hop fails or is cancelled, so is the operation,
/// which lets go of what it holds in `release_receiver()`.
template <class Operation, class Env>
struct hop_receiver {
    using receiver_concept = receiver_tag;
    Operation* operation;

    void set_value() && noexcept { operation->arrived(); }
    template <class Error>
    void set_error(Error&& error) && noexcept {
        ex::set_error(operation->release_receiver(), std::forward<Error>(error));
    }
    void set_stopped() && noexcept { ex::set_stopped(operation->release_receiver()); }
    Env get_env() const noexcept { return operation->env_for_child(); }
};

template <class Scheduler>
using hop_sender_t = schedule_result_t<Scheduler&>;

/// The errors and the stop that a hop adds to an algorithm's signatures.
template <class Scheduler, class... Env>
using hop_failures_t = without_t<set_value_t, child_signatures_t<hop_sender_t<Scheduler>, Env...>>;

template <class Scheduler, class Env>
concept nothrow_hop = noexcept(ex::schedule(std::declval<Scheduler&>())) &&
                      nothrow_connectable_in<hop_sender_t<Scheduler>, forwarding_env_t<Env>>;

template <class Scheduler, class Env>
concept infallible_scheduler =
    std::is_same_v<hop_failures_t<Scheduler, Env>, completion_signatures<>> ||
    (!unstoppable_token<stop_token_of_t<Env>> &&
     std::is_same_v<hop_failures_t<Scheduler, Env>, completion_signatures<set_stopped_t()>>);

/// Simple schedulers and the parallel scheduler have to declare errors whether or not they have any. They
/// are taken on trust, or no task could run on them.
template <class Scheduler, class Env = env<>>
concept dependable_scheduler = infallible_scheduler<Scheduler, Env> || simple_scheduler<Scheduler> ||
                               requires { requires Scheduler::declares_errors_only_as_a_formality; };

}  // namespace ex::detail
