// read_env sends the answer that its receiver's environment gives to a query.
//
//     ex::read_env(ex::get_stop_token) | ex::then([](auto token) { return token.stop_requested(); })
#pragma once

#include <type_traits>
#include <utility>

#include <ex/kit/algorithm.hpp>
#include <ex/kit/attributes.hpp>
#include <ex/kit/user_code.hpp>

namespace ex {

struct read_env_t;

namespace why {
struct expected_a_query_such_as_get_stop_token;
struct the_environment_does_not_answer_this_query;
}  // namespace why

namespace detail {

template <class Query, class Receiver>
class read_env_operation {
public:
    using operation_state_concept = operation_state_tag;

    read_env_operation(Query query, Receiver receiver)
        : query_(std::move(query)), receiver_(std::move(receiver)) {}
    read_env_operation(read_env_operation&&) = delete;

    void start() & noexcept { detail::send_result_of(receiver_, query_, ex::get_env(receiver_)); }

private:
    EX_NO_UNIQUE_ADDRESS Query query_;
    EX_NO_UNIQUE_ADDRESS Receiver receiver_;
};

template <class Query, class Tag = read_env_t>
struct [[nodiscard]] read_env_sender {
    using sender_concept = sender_tag;
    static constexpr bool completes_where_started = true;

    EX_NO_UNIQUE_ADDRESS Tag tag;
    EX_NO_UNIQUE_ADDRESS Query query;

    // There is no form without an environment, and that makes the sender dependent.
    template <class Self, class Env>
    static consteval auto get_completion_signatures() {
        if constexpr (requires { requires !std::is_void_v<invoke_result_t<Query&, Env>>; }) {
            return merge_t<completion_signatures<set_value_t(invoke_result_t<Query&, Env>)>,
                           exception_unless<nothrow_invocable<Query&, Env>>>{};
        } else {
            return mistake<Tag, why::the_environment_does_not_answer_this_query, Query>{};
        }
    }

    template <receiver Receiver>
    read_env_operation<Query, Receiver> connect(Receiver receiver) const
        noexcept(nothrow_storable<const Query&>) {
        return {query, std::move(receiver)};
    }

    static constexpr inline_attributes<set_value_t> get_env() noexcept { return {}; }
};

}  // namespace detail

/// `read_env(query)` sends `query(environment)`, asked when the operation starts.
struct read_env_t : detail::algorithm<read_env_t, why::expected_a_query_such_as_get_stop_token> {
    template <class Query>
        requires detail::copyable<Query>
    static constexpr detail::read_env_sender<Query> make_sender(Query query) noexcept(
        detail::nothrow_storable<Query>) {
        return {{}, std::move(query)};
    }
};
inline constexpr read_env_t read_env{};

}  // namespace ex
