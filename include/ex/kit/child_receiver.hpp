// The receivers that an operation gives its children: each is a pointer back into the operation.
#pragma once

#include <type_traits>
#include <utility>

#include <ex/core/completions.hpp>
#include <ex/core/connect.hpp>
#include <ex/core/env.hpp>
#include <ex/core/get_env.hpp>
#include <ex/core/queries.hpp>
#include <ex/core/receiver.hpp>
#include <ex/detail/config.hpp>
#include <ex/kit/claim.hpp>
#include <ex/stop/inplace_stop_token.hpp>

namespace ex::detail {

/// Hands every completion to `operation->child_completed(channel, args...)`. `Env` is spelled out because
/// the operation is still an incomplete type when its child is connected.
template <class Operation, class Env>
struct reporting_receiver {
    using receiver_concept = receiver_tag;
    Operation* operation;

    template <class... Values>
    EX_INLINE void set_value(Values&&... values) && noexcept {
        operation->child_completed(ex::set_value, std::forward<Values>(values)...);
    }
    template <class Error>
    EX_INLINE void set_error(Error&& error) && noexcept {
        operation->child_completed(ex::set_error, std::forward<Error>(error));
    }
    EX_INLINE void set_stopped() && noexcept { operation->child_completed(ex::set_stopped); }
    EX_INLINE Env get_env() const noexcept { return operation->env_for_child(); }
};

template <class Child, class Operation, class Receiver>
concept nothrow_reporting_to =
    nothrow_connectable<Child, reporting_receiver<Operation, child_env_t<Receiver>>>;

/// Passes every completion on to the operation's own receiver, and has that one's whole environment.
template <class Receiver>
struct receiver_ref {
    using receiver_concept = receiver_tag;
    Receiver* receiver;

    template <class... Values>
    EX_INLINE void set_value(Values&&... values) && noexcept {
        ex::set_value(std::move(*receiver), std::forward<Values>(values)...);
    }
    template <class Error>
    void set_error(Error&& error) && noexcept {
        ex::set_error(std::move(*receiver), std::forward<Error>(error));
    }
    void set_stopped() && noexcept { ex::set_stopped(std::move(*receiver)); }
    env_of_t<Receiver> get_env() const noexcept { return ex::get_env(*receiver); }
};

/// The same, with only the forwarding queries and the claim, as an adaptor's child should.
template <class Receiver>
struct child_receiver_ref : receiver_ref<Receiver> {
    last_child_env_t<Receiver> get_env() const noexcept { return detail::last_child_env(*this->receiver); }
};

/// `Extra` in front of the forwarding queries of `Env`.
template <class Extra, class Env>
using joined_env_t = std::conditional_t<std::is_same_v<Extra, env<>>, forwarding_env_t<Env>,
                                        env<const Extra&, forwarding_env_t<Env>>>;

template <class Extra, class Env>
constexpr auto join_env([[maybe_unused]] const Extra& extra, const Env& outer) noexcept {
    if constexpr (std::is_same_v<Extra, env<>>) {
        return detail::as_forwarding(outer);
    } else {
        return env<const Extra&, decltype(detail::as_forwarding(outer))>{extra, detail::as_forwarding(outer)};
    }
}

/// The same, with `Extra` in front of the forwarding queries.
template <class Extra, class Receiver>
struct receiver_with_env : receiver_ref<Receiver> {
    const Extra* extra;

    using env_type = std::conditional_t<std::is_same_v<Extra, env<>>, last_child_env_t<Receiver>,
                                        env<const Extra&, last_child_env_t<Receiver>>>;

    env_type get_env() const noexcept {
        if constexpr (std::is_same_v<Extra, env<>>) {
            return detail::last_child_env(*this->receiver);
        } else {
            return {*extra, detail::last_child_env(*this->receiver)};
        }
    }
};

/// What an algorithm with a stop source of its own shows its children.
template <class Env>
using stoppable_env_t = env<prop<get_stop_token_t, inplace_stop_token>, forwarding_env_t<Env>>;

template <class Receiver>
EX_INLINE stoppable_env_t<env_of_t<Receiver>> stoppable_env(inplace_stop_token token,
                                                            const Receiver& receiver) noexcept {
    return {{{}, token}, detail::child_env(receiver)};
}

}  // namespace ex::detail
