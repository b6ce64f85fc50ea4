// read_env sends the answer that its receiver's environment gives to a query.
//
//     ex::read_env(ex::get_stop_token) | ex::then([](auto token) { return token.stop_requested(); })
#pragma once

#include <type_traits>
#include <utility>

#include <ex/kit/algorithm.hpp>
#include <ex/kit/attributes.hpp>
#include <ex/kit/operation_base.hpp>
#include <ex/kit/sender_base.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/user_code.hpp>

namespace ex {

struct read_env_t;

namespace why {
struct expected_a_query_such_as_get_stop_token;
struct the_environment_does_not_answer_this_query;
struct there_is_no_get_scheduler_here_did_you_mean_get_start_scheduler;
struct a_task_or_an_any_sender_hides_this_query_so_use_a_task_local_or_pass_a_parameter;
}  // namespace why

namespace detail {

template <class Query, class Receiver>
struct read_env_operation : kit::operation_base<Receiver, Query> {
    using read_env_operation::operation_base::operation_base;

    void start() & noexcept { kit::send_result_of(this->receiver, this->data, ex::get_env(this->receiver)); }
};

template <class Query>
struct [[nodiscard]] read_env_sender
    : kit::sender_base<read_env_sender<Query>, dependent, read_env_t, Query> {
    using read_env_sender::sender_base::connect;

    static constexpr bool completes_where_started = true;

    // There is no form without an environment, and that makes the sender dependent.
    template <class Self, class Env>
    static consteval auto get_completion_signatures() {
        if constexpr (requires { requires !std::is_void_v<invoke_result_t<Query&, Env>>; }) {
            return kit::merge_t<completion_signatures<set_value_t(invoke_result_t<Query&, Env>)>,
                                kit::exception_unless<nothrow_invocable<Query&, Env>>>{};
        } else if constexpr (std::is_same_v<Query, get_scheduler_t> && answers<Env, get_start_scheduler_t>) {
            return mistake<read_env_t,
                           why::there_is_no_get_scheduler_here_did_you_mean_get_start_scheduler>{};
        } else if constexpr (answers<Env, get_yield_queue_t>) {  // only a task or an any_sender does
            return mistake<
                read_env_t,
                why::a_task_or_an_any_sender_hides_this_query_so_use_a_task_local_or_pass_a_parameter,
                Query>{};
        } else {
            return mistake<read_env_t, why::the_environment_does_not_answer_this_query, Query>{};
        }
    }

    template <class Self, class Receiver>
    static read_env_operation<Query, Receiver> connect(Self&& self, Receiver receiver) noexcept(
        kit::nothrow_connect<Self, Receiver>) {
        return read_env_operation<Query, Receiver>(std::move(receiver), kit::forward_like<Self>(self.data));
    }

    static constexpr kit::inline_attributes<set_value_t> get_env() noexcept { return {}; }
};

}  // namespace detail

/// `read_env(query)` sends `query(environment)`, asked when the operation starts.
struct read_env_t : kit::algorithm<read_env_t, why::expected_a_query_such_as_get_stop_token> {
    template <class Query>
        requires detail::copyable<Query>
    static constexpr detail::read_env_sender<Query> make_sender(Query query) noexcept(
        kit::nothrow_storable<Query>) {
        return {{std::move(query)}};
    }
};
inline constexpr read_env_t read_env{};

}  // namespace ex
