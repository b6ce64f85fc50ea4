// Two receivers for an operation to give its children. Each is a pointer back into the operation.
#pragma once

#include <type_traits>
#include <utility>

#include <ex/core/completions.hpp>
#include <ex/core/late_call.hpp>
#include <ex/core/receiver.hpp>
#include <ex/detail/config.hpp>
#include <ex/kit/child_env.hpp>

namespace ex::kit {

/// Hands every completion to `operation->child_completed(channel, args...)`, and takes its environment from
/// `operation->env_for_child()`. An operation with several kinds of child names an empty type for each as
/// `Kind`, and both calls then get one of those first.
///
/// `Env` is spelled out because the operation is still an incomplete type when its child is connected.
template <class Operation, class Env, class... Kind>
struct reporting_receiver {
    using receiver_concept = receiver_tag;

    using called_operation = Operation;

    Operation* operation;

    template <class... Values>
    EX_INLINE void set_value(Values&&... values) && noexcept {
        if constexpr (detail::was_complete<Operation>) {
            operation->child_completed(Kind{}..., ex::set_value, std::forward<Values>(values)...);
        } else {
            late::complete(*this, ex::set_value, std::forward<Values>(values)...);
        }
    }

    template <class Error>
    EX_INLINE void set_error(Error&& error) && noexcept {
        if constexpr (detail::was_complete<Operation>) {
            operation->child_completed(Kind{}..., ex::set_error, std::forward<Error>(error));
        } else {
            late::complete(*this, ex::set_error, std::forward<Error>(error));
        }
    }

    EX_INLINE void set_stopped() && noexcept {
        if constexpr (detail::was_complete<Operation>) {
            operation->child_completed(Kind{}..., ex::set_stopped);
        } else {
            late::complete(*this, ex::set_stopped);
        }
    }

    EX_INLINE Env get_env() const noexcept {
        if constexpr (detail::was_complete<Operation>) {
            return operation->env_for_child(Kind{}...);
        } else {
            return late::template get_env<Env>(*this);
        }
    }

private:
    using late = detail::late_call<reporting_receiver>;
    friend late;

    template <class Channel, class... Args>
    void call_now(Channel channel, Args&&... args) const noexcept {
        operation->child_completed(Kind{}..., channel, static_cast<Args&&>(args)...);
    }

    Env env_now() const noexcept { return operation->env_for_child(Kind{}...); }
};

/// Passes every completion straight on to the operation's own receiver. Its environment is a last_child_env.
template <class Receiver, class Extra = env<>>
struct receiver_ref {
    using receiver_concept = receiver_tag;
    static constexpr bool has_extra = !std::is_same_v<Extra, env<>>;

    Receiver* receiver;
    const Extra* extra = nullptr;

    template <class... Values>
    EX_INLINE void set_value(Values&&... values) && noexcept {
        ex::set_value(std::move(*receiver), std::forward<Values>(values)...);
    }

    template <class Error>
    void set_error(Error&& error) && noexcept {
        ex::set_error(std::move(*receiver), std::forward<Error>(error));
    }

    void set_stopped() && noexcept { ex::set_stopped(std::move(*receiver)); }

    last_child_env_t<Receiver, Extra> get_env() const noexcept {
        if constexpr (has_extra) {
            return kit::last_child_env(*receiver, *extra);
        } else {
            return kit::last_child_env(*receiver);
        }
    }
};

}  // namespace ex::kit
