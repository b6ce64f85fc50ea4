// The queries that are a plain look-up. Those about schedulers and domains are in completion_queries.hpp.
#pragma once

#include <type_traits>

#include <ex/core/env.hpp>
#include <ex/detail/config.hpp>
#include <ex/stop/stop_token.hpp>

namespace ex {
namespace why {
struct a_query_takes_an_environment_that_answers_it_did_you_mean_read_env;
}  // namespace why

namespace detail {

using unanswered = why::a_query_takes_an_environment_that_answers_it_did_you_mean_read_env;

/// A task answers with a mere pointer to its scheduler, for its child tasks to share. Others get a copy.
template <class Answer>
struct unborrowed {
    using type = Answer;
};

template <class Answer>
    requires requires { typename std::remove_cvref_t<Answer>::borrowed_type; }
struct unborrowed<Answer> {
    using type = typename std::remove_cvref_t<Answer>::borrowed_type;
};

template <class Env, class Query>
using unborrowed_answer_t = typename unborrowed<answer_t<Env, Query>>::type;

/// A forwarding query that has no default answer.
template <class Query>
struct plain_query {
    template <answers_checked<Query> Env>
    constexpr unborrowed_answer_t<Env, Query> operator()(const Env& env) const noexcept {
        return env.query(Query{});
    }

    template <class... Env, class Why = unanswered>
    auto operator()(const Env&... env) const;

    static constexpr bool query(forwarding_query_t /*query*/) noexcept { return true; }
};

}  // namespace detail

/// Asks an environment for its stop token. The default is never_stop_token.
struct get_stop_token_t {
    template <detail::answers_checked<get_stop_token_t> Env>
    EX_INLINE constexpr detail::answer_t<Env, get_stop_token_t> operator()(const Env& env) const noexcept {
        static_assert(stoppable_token<std::remove_cvref_t<decltype(env.query(*this))>>,
                      "the answer to get_stop_token must be a stop token");
        return env.query(*this);
    }

    template <class Env>
    EX_INLINE constexpr never_stop_token operator()(const Env& /*env*/) const noexcept {
        return {};
    }

    template <class Why = detail::unanswered>
    auto operator()() const;

    static constexpr bool query(forwarding_query_t /*query*/) noexcept { return true; }
};
inline constexpr get_stop_token_t get_stop_token{};

/// The type of an environment's stop token.
template <class Env>
using stop_token_of_t = std::remove_cvref_t<decltype(get_stop_token(std::declval<Env>()))>;

/// Asks an environment which allocator the work should use.
struct get_allocator_t : detail::plain_query<get_allocator_t> {};
inline constexpr get_allocator_t get_allocator{};

/// Asks an environment for the scheduler on which the operation is started.
struct get_start_scheduler_t : detail::plain_query<get_start_scheduler_t> {};
inline constexpr get_start_scheduler_t get_start_scheduler{};

/// Asks an environment for a scheduler that runs work on the thread which is blocked waiting for it.
struct get_delegation_scheduler_t : detail::plain_query<get_delegation_scheduler_t> {};
inline constexpr get_delegation_scheduler_t get_delegation_scheduler{};

/// Asks a sender's attributes for an adaptor to apply to it before it is awaited.
struct get_await_completion_adaptor_t : detail::plain_query<get_await_completion_adaptor_t> {};
inline constexpr get_await_completion_adaptor_t get_await_completion_adaptor{};

namespace detail {

/// Asks a query of the library's own that an environment need not know. No answer is false, or null.
template <class Query, class Answer = bool>
struct optional_query {
    template <class Env>
    EX_INLINE constexpr Answer operator()([[maybe_unused]] const Env& env) const noexcept {
        if constexpr (answers<Env, Query>) {
            return env.query(Query{});
        } else {
            return {};
        }
    }
};

/// Whether the operation may be started somewhere other than on its start scheduler. That happens after a
/// sender that cannot say where it completes, as in `when_all(a, b) | let_value(f)`.
struct may_start_elsewhere_t : optional_query<may_start_elsewhere_t> {
    static constexpr bool query(forwarding_query_t /*query*/) noexcept { return true; }
};
inline constexpr may_start_elsewhere_t may_start_elsewhere{};

/// Asked inside a stop callback: whether the receiver would have the operation complete as stopped right
/// here, instead of on its own context.
struct may_stop_here_t : optional_query<may_stop_here_t> {};
inline constexpr may_stop_here_t may_stop_here{};

/// Asks for the stop_slot of the task or loop around the work.
struct get_stop_slot_t {
    static constexpr bool query(forwarding_query_t /*query*/) noexcept { return true; }
};
class stop_slot;
inline constexpr optional_query<get_stop_slot_t, stop_slot*> stop_slot_in{};

/// Asks for the innermost value that a task_local has been given around the work. The answer may be null.
struct get_task_locals_t {
    static constexpr bool query(forwarding_query_t /*query*/) noexcept { return true; }
};
struct local_binding;
inline constexpr optional_query<get_task_locals_t, const local_binding*> task_locals_in{};

/// Asks for the yield_queue of the tasks around the work. The answer may be null.
struct get_yield_queue_t {
    static constexpr bool query(forwarding_query_t /*query*/) noexcept { return true; }
};

}  // namespace detail

}  // namespace ex
