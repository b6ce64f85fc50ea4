#pragma once

#include <utility>

#include <ex/core/receiver.hpp>

namespace ex::detail {

/// reporting_receiver for an operation's other child, such as a trigger, a timer or a cleanup. It hands
/// every completion to `operation->step_completed(channel, args...)`.
template <class Operation, class Env>
struct step_receiver {
    using receiver_concept = receiver_tag;
    Operation* operation;

    template <class... Values>
    void set_value(Values&&... values) && noexcept {
        operation->step_completed(ex::set_value, std::forward<Values>(values)...);
    }
    template <class Error>
    void set_error(Error&& error) && noexcept {
        operation->step_completed(ex::set_error, std::forward<Error>(error));
    }
    void set_stopped() && noexcept { operation->step_completed(ex::set_stopped); }
    Env get_env() const noexcept { return operation->env_for_step(); }
};

}  // namespace ex::detail
