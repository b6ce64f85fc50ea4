// Queries of a user's own, and short ways to ask a sender where it completes.
#pragma once

#include <ex/execution.hpp>

#include <type_traits>
#include <utility>

namespace test {

template <bool Forwards>
struct user_query {
    template <class Env>
    constexpr auto operator()(const Env& env) const noexcept -> std::decay_t<decltype(env.query(*this))> {
        return env.query(*this);
    }
    static constexpr bool query(ex::forwarding_query_t) noexcept { return Forwards; }
};

/// Crosses adaptors.
inline constexpr user_query<true> get_colour{};
/// Does not.
inline constexpr user_query<false> get_secret{};

/// An environment that answers both: colour 1, secret 2.
struct user_env {
    static constexpr int query(user_query<true>) noexcept { return 1; }
    static constexpr int query(user_query<false>) noexcept { return 2; }
};

/// Asks `Query`, and gives 0 if there is no answer.
template <auto Query>
struct or_zero {
    template <class Env>
    constexpr int operator()([[maybe_unused]] const Env& env) const noexcept {
        if constexpr (std::is_invocable_v<decltype(Query), const Env&>) {
            return Query(env);
        } else {
            return 0;
        }
    }
};

template <class Channel, class Sender, class... Env>
concept names_scheduler =
    std::is_invocable_v<ex::get_completion_scheduler_t<Channel>, ex::env_of_t<Sender>, Env...>;

template <class Channel, class Sender, class... Env>
auto scheduler_of(const Sender& sender, const Env&... env) {
    return ex::get_completion_scheduler<Channel>(ex::get_env(sender), env...);
}

template <class Channel, class Sender, class... Env>
using domain_of = std::invoke_result_t<ex::get_completion_domain_t<Channel>, ex::env_of_t<Sender>, Env...>;

}  // namespace test
