// A hop is the schedule operation by which an algorithm gets onto a scheduler.
#pragma once

#include <utility>

#include <ex/core/connect.hpp>
#include <ex/core/get_env.hpp>
#include <ex/core/scheduler.hpp>
#include <ex/core/signatures.hpp>
#include <ex/kit/signatures.hpp>

namespace ex::detail {

/// The kind of child that a hop is, for reporting_receiver.
struct hop {};

template <class Scheduler>
using hop_sender_t = schedule_result_t<Scheduler&>;

/// The errors and the stop that a hop adds to an algorithm's signatures.
template <class Scheduler, class... Env>
using hop_failures_t = kit::without_t<set_value_t, kit::child_signatures_t<hop_sender_t<Scheduler>, Env...>>;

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
