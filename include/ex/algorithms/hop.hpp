// A hop is the schedule operation by which an algorithm gets onto a scheduler.
#pragma once

#include <utility>

#include <ex/core/connect.hpp>
#include <ex/core/get_env.hpp>
#include <ex/core/scheduler.hpp>
#include <ex/core/signatures.hpp>

namespace ex::detail {

/// On arrival calls `operation->arrived()`. If the hop fails or is cancelled, so is the operation.
template <class Operation, class Env>
struct hop_receiver {
    using receiver_concept = receiver_tag;
    Operation* operation;

    void set_value() && noexcept { operation->arrived(); }
    template <class Error>
    void set_error(Error&& error) && noexcept {
        ex::set_error(std::move(operation->receiver()), std::forward<Error>(error));
    }
    void set_stopped() && noexcept { ex::set_stopped(std::move(operation->receiver())); }
    Env get_env() const noexcept { return detail::child_env(operation->receiver()); }
};

template <class Scheduler>
using hop_sender_t = schedule_result_t<Scheduler&>;

/// The errors and the stop that a hop adds to an algorithm's signatures.
template <class Scheduler, class... Env>
using hop_failures_t = without_t<set_value_t, child_signatures_t<hop_sender_t<Scheduler>, Env...>>;

template <class Scheduler, class Env>
concept nothrow_hop = noexcept(ex::schedule(std::declval<Scheduler&>())) &&
                      nothrow_connectable_in<hop_sender_t<Scheduler>, forwarding_env_t<Env>>;

}  // namespace ex::detail
