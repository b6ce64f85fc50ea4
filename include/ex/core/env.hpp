// Environments: objects that answer queries. A receiver's tells the work about its surroundings; a
// sender's, called its attributes, tells where the work completes.
#pragma once

#include <concepts>
#include <type_traits>
#include <utility>

#include <ex/detail/config.hpp>
#include <ex/detail/meta.hpp>

namespace ex {

/// Asks a query whether adaptors should pass it on. A query opts in by deriving from this type.
struct forwarding_query_t {
    template <class Query>
    constexpr bool operator()([[maybe_unused]] Query&& query) const noexcept {
        if constexpr (requires { static_cast<Query&&>(query).query(*this); }) {
            return static_cast<Query&&>(query).query(*this);
        } else {
            return std::derived_from<std::remove_cvref_t<Query>, forwarding_query_t>;
        }
    }
};
inline constexpr forwarding_query_t forwarding_query{};

namespace detail {

template <class Env, class Query, class... Args>
concept answers = requires(const std::remove_reference_t<Env>& env, const Query& query, Args&&... args) {
    env.query(query, static_cast<Args&&>(args)...);
};

// This is a class because g++ looks into an alias as soon as `Env` is known, and finds no `query` in env<>.
template <class Env, class Query, class... Args>
struct answer {};

template <class Env, class Query, class... Args>
    requires answers<Env, Query, Args...>
struct answer<Env, Query, Args...> {
    using type = decltype(std::declval<const std::remove_reference_t<Env>&>().query(
        std::declval<const Query&>(), std::declval<Args>()...));
};

template <class Env, class Query, class... Args>
using answer_t = typename answer<Env, Query, Args...>::type;

template <class Env, class Query, class... Args>
concept answers_without_throwing =
    requires(const std::remove_reference_t<Env>& env, const Query& query, Args&&... args) {
        { env.query(query, static_cast<Args&&>(args)...) } noexcept;
    };

template <class Query>
concept forwarded = forwarding_query(Query{}) ||
                    (!std::is_default_constructible_v<Query> && std::is_base_of_v<forwarding_query_t, Query>);

/// The return type is deduced so that the error comes at once, while the compiler can still name the user's
/// call.
template <class Env, class Query>
auto refuse_throwing_query() {
    static_assert(noexcept(std::declval<const Env&>().query(Query{})),
                  "an environment's query member must be noexcept");
}

/// For the library's own queries, all of which must be answered without throwing.
template <class Env, class Query>
concept answers_checked = answers_without_throwing<Env, Query> ||
                          (answers<Env, Query> && requires { detail::refuse_throwing_query<Env, Query>(); });

}  // namespace detail

/// An environment that answers one query: `prop{get_stop_token, token}`. Use std::ref to keep a reference.
template <class Query, class Value>
struct prop {
    EX_NO_UNIQUE_ADDRESS const Query asked;  // const, because environments are not assignable
    Value answer;

    template <class... Ignored>
    EX_INLINE constexpr const Value& query(Query /*query*/, Ignored&&... /*args*/) const noexcept {
        return answer;
    }
};

template <class Query, class Value>
prop(Query, Value) -> prop<Query, std::unwrap_reference_t<Value>>;

/// Several environments as one. The first that answers a query wins.
template <class... Envs>
class env {
public:
    env() = default;
    env(const env&) = default;
    env& operator=(const env&) = delete;
};

template <class First, class... Rest>
class env<First, Rest...> {
public:
    env() = default;
    EX_INLINE constexpr env(First first, Rest... rest) noexcept(  // NOLINT: implicit, like an aggregate
        std::is_nothrow_move_constructible_v<First> && (std::is_nothrow_move_constructible_v<Rest> && ...))
        : first_(static_cast<First&&>(first)), rest_(static_cast<Rest&&>(rest)...) {}
    env(const env&) = default;
    env(env&&) = default;  // NOLINT: as noexcept as its members
    env& operator=(const env&) = delete;

    template <class Query, class... Args>
        requires detail::answers<First, Query, Args...>
    EX_INLINE constexpr detail::answer_t<First, Query, Args...> query(Query query, Args&&... args) const
        noexcept(detail::answers_without_throwing<First, Query, Args...>) {
        return static_cast<const std::remove_reference_t<First>&>(first_).query(query,
                                                                                static_cast<Args&&>(args)...);
    }

    template <class Query, class... Args>
        requires(!detail::answers<First, Query, Args...>) && detail::answers<env<Rest...>, Query, Args...>
    constexpr decltype(auto) query(Query query, Args&&... args) const
        noexcept(detail::answers_without_throwing<env<Rest...>, Query, Args...>) {
        return rest_.query(query, static_cast<Args&&>(args)...);
    }

private:
    First first_;
    EX_NO_UNIQUE_ADDRESS env<Rest...> rest_;
};

template <class... Envs>
env(Envs...) -> env<std::unwrap_reference_t<Envs>...>;

namespace detail {

/// As `prop`, but the answer is a copy. The library's environments are temporaries, so a reference would
/// dangle.
template <class Query, class Value>
struct copied_prop {
    Value answer;

    EX_INLINE constexpr Value query(Query /*query*/) const noexcept { return answer; }
};

/// What crosses an adaptor: the forwarding queries of `Env`, and no others.
template <class Env>
struct forwarding_env {
    Env inner;

    template <forwarded Query, class... Args>
        requires answers<Env, Query, Args...>
    EX_INLINE constexpr answer_t<Env, Query, Args...> query(Query query, Args&&... args) const
        noexcept(answers_without_throwing<Env, Query, Args...>) {
        return static_cast<const std::remove_reference_t<Env>&>(inner).query(query,
                                                                             static_cast<Args&&>(args)...);
    }
};

// Filtering twice changes nothing, so a long pipeline has one environment type and not one for each step.
template <class Env>
struct forwarding_env_for {
    using type = forwarding_env<Env>;
};
template <class Env>
struct forwarding_env_for<forwarding_env<Env>> {
    using type = forwarding_env<Env>;
};
template <>
struct forwarding_env_for<env<>> {
    using type = env<>;
};

template <class Env>
using forwarding_env_t = typename forwarding_env_for<Env>::type;

/// The forwarding queries of `env`, for the length of one query. One that cannot be copied is referred to.
template <class Env>
constexpr auto as_forwarding(const Env& env) noexcept {
    return forwarding_env_t<std::conditional_t<std::is_copy_constructible_v<Env>, Env, const Env&>>{env};
}

}  // namespace detail
}  // namespace ex
