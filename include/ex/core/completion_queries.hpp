// The queries that say where work runs and where it completes: as a scheduler, and as a domain.
#pragma once

#include <type_traits>
#include <utility>

#include <ex/core/completions.hpp>
#include <ex/core/domains/domain.hpp>
#include <ex/core/env.hpp>
#include <ex/core/get_env.hpp>
#include <ex/core/queries.hpp>
#include <ex/core/scheduler.hpp>

namespace ex {

template <class Channel>
struct get_completion_scheduler_t;
struct get_scheduler_t;
struct get_domain_t;

namespace detail {

/// Completion queries may be answered with the receiver's environment in hand, or without it.
template <class Attributes, class Query, class... Env>
concept answers_in = answers<Attributes, Query, const Env&...> || answers<Attributes, Query>;

template <class Attributes, class Query, class... Env>
constexpr decltype(auto) ask_in(const Attributes& attributes, Query query,
                                [[maybe_unused]] const Env&... env) noexcept {
    if constexpr (answers<Attributes, Query, const Env&...>) {
        return attributes.query(query, env...);
    } else {
        return attributes.query(query);
    }
}

template <class Attributes, class Query, class... Env>
using answer_in_t = std::remove_cvref_t<decltype(detail::ask_in(
    std::declval<Attributes>(), std::declval<Query>(), std::declval<Env>()...))>;

/// A scheduler may stand for another, as inline_scheduler does. Follows them to the last.
template <class Scheduler, class... Env, class Query = get_completion_scheduler_t<set_value_t>>
constexpr auto final_scheduler(Scheduler scheduler, [[maybe_unused]] const Env&... env) noexcept {
    if constexpr (!answers_in<Scheduler, Query, Env...>) {
        return scheduler;
    } else if constexpr (std::is_same_v<answer_in_t<Scheduler, Query, Env...>, Scheduler>) {
        for (Scheduler next = detail::ask_in(scheduler, Query{}, env...); !(next == scheduler);
             next = detail::ask_in(scheduler, Query{}, env...)) {
            scheduler = next;
        }
        return scheduler;
    } else {
        return detail::final_scheduler(detail::ask_in(scheduler, Query{}, env...), env...);
    }
}

/// Keeps a scheduler that was found in an environment from being told to look there again.
template <class Env>
struct without_scheduler {
    const Env& inner;

    template <class Query, class... Args>
        requires(!among<Query, get_scheduler_t, get_start_scheduler_t, get_domain_t>) &&
                answers<Env, Query, Args...>
    constexpr decltype(auto) query(Query query, Args&&... args) const noexcept {
        return inner.query(query, std::forward<Args>(args)...);
    }
};

}  // namespace detail

/// Asks a sender's attributes on which scheduler its completions of `Channel` happen. Pass the receiver's
/// environment too, and a sender that completes where it is started can answer.
template <class Channel>
struct get_completion_scheduler_t {
    template <class Attributes, class... Env>
        requires detail::completion_channel<Channel> &&
                 (detail::answers_in<Attributes, get_completion_scheduler_t, Env...> ||
                  (sizeof...(Env) != 0 && scheduler<Attributes>))
    constexpr decltype(auto) operator()(const Attributes& attributes,
                                        [[maybe_unused]] const Env&... env) const noexcept {
        if constexpr (!detail::answers_in<Attributes, get_completion_scheduler_t, Env...>) {
            return Attributes(attributes);
        } else if constexpr (detail::answers_in<
                                 detail::answer_in_t<Attributes, get_completion_scheduler_t, Env...>,
                                 get_completion_scheduler_t<set_value_t>, Env...>) {
            return detail::final_scheduler(detail::ask_in(attributes, *this, env...), env...);
        } else {
            return detail::ask_in(attributes, *this, env...);
        }
    }

    static constexpr bool query(forwarding_query_t /*query*/) noexcept { return true; }
};
template <class Channel>
inline constexpr get_completion_scheduler_t<Channel> get_completion_scheduler{};

/// Asks an environment for the scheduler that it suggests for new work.
struct get_scheduler_t {
    template <detail::answers_checked<get_scheduler_t> Env>
    constexpr auto operator()(const Env& env) const noexcept
        -> std::remove_cvref_t<decltype(get_completion_scheduler<set_value_t>(
            env.query(*this), std::declval<detail::without_scheduler<Env>>()))> {
        return get_completion_scheduler<set_value_t>(env.query(*this), detail::without_scheduler<Env>{env});
    }

    template <class... Env, class Why = detail::unanswered>
    auto operator()(const Env&... env) const;

    static constexpr bool query(forwarding_query_t /*query*/) noexcept { return true; }
};
inline constexpr get_scheduler_t get_scheduler{};

template <class Channel = void>
struct get_completion_domain_t;

namespace detail {

template <class Channel, class Attributes, class... Env>
using completion_scheduler_t = std::remove_cvref_t<decltype(get_completion_scheduler<Channel>(
    std::declval<Attributes>(), std::declval<Env>()...))>;

template <class Channel, class Attributes, class... Env>
concept names_scheduler = requires { typename completion_scheduler_t<Channel, Attributes, Env...>; };

template <class Channel, class Attributes, class... Env>
concept names_scheduler_with_domain = answers_in<completion_scheduler_t<Channel, Attributes, Env...>,
                                                 get_completion_domain_t<set_value_t>, Env...>;

/// Its return type is the answer to get_completion_domain, or void if there is none.
template <class Channel, class Attributes, class... Env,
          class ValueQuery = get_completion_domain_t<set_value_t>>
constexpr auto find_completion_domain() {
    if constexpr (answers_in<Attributes, get_completion_domain_t<Channel>, Env...>) {
        return answer_in_t<Attributes, get_completion_domain_t<Channel>, Env...>();
    } else if constexpr (std::is_void_v<Channel>) {
        return detail::find_completion_domain<set_value_t, Attributes, Env...>();
    } else if constexpr (names_scheduler_with_domain<Channel, Attributes, Env...>) {
        return answer_in_t<completion_scheduler_t<Channel, Attributes, Env...>, ValueQuery, Env...>();
    } else if constexpr (sizeof...(Env) != 0 && scheduler<Attributes>) {
        return default_domain();
    }
}

template <class Channel, class Attributes, class... Env>
using found_domain_t =
    decltype(detail::find_completion_domain<Channel, std::remove_cvref_t<Attributes>, Env...>());

template <class Domain>
using or_default_domain = std::conditional_t<std::is_void_v<Domain>, default_domain, Domain>;

/// The domain in which `Sender` makes its completions of `Channel`; default_domain if it does not say.
template <class Channel, class Sender, class... Env>
using completion_domain_t = or_default_domain<found_domain_t<Channel, env_of_t<Sender>, Env...>>;

template <class Scheduler, class... Env>
using scheduler_domain_t = or_default_domain<found_domain_t<set_value_t, Scheduler, Env...>>;

/// The domain of the scheduler that `Env` gives for `Query`.
template <class Query, class Env>
struct domain_through {
    using type = default_domain;
};
template <class Query, answers<Query> Env>
struct domain_through<Query, Env> {
    using type = scheduler_domain_t<decltype(Query{}(std::declval<Env>())), without_scheduler<Env>>;
};

}  // namespace detail

/// Asks a sender's attributes in which domain its completions of `Channel` happen.
template <class Channel>
struct get_completion_domain_t {
    template <class Attributes, class... Env>
        requires(std::is_void_v<Channel> || detail::completion_channel<Channel>) &&
                (!std::is_void_v<detail::found_domain_t<Channel, Attributes, Env...>>)
    constexpr auto operator()(const Attributes& /*attributes*/, const Env&... /*env*/) const noexcept {
        return detail::found_domain_t<Channel, Attributes, Env...>();
    }

    static constexpr bool query(forwarding_query_t /*query*/) noexcept { return true; }
};
template <class Channel = void>
inline constexpr get_completion_domain_t<Channel> get_completion_domain{};

/// Asks an environment in which domain the operation is started. It may say so itself; otherwise its start
/// scheduler tells, and then its scheduler.
struct get_domain_t {
    template <class Env>
    constexpr auto operator()(const Env& /*env*/) const noexcept {
        if constexpr (detail::answers<Env, get_domain_t>) {
            return detail::answer_in_t<Env, get_domain_t>();
        } else if constexpr (std::is_same_v<typename detail::domain_through<get_start_scheduler_t, Env>::type,
                                            default_domain>) {
            return typename detail::domain_through<get_scheduler_t, Env>::type();
        } else {
            return typename detail::domain_through<get_start_scheduler_t, Env>::type();
        }
    }

    static constexpr bool query(forwarding_query_t /*query*/) noexcept { return true; }
};
inline constexpr get_domain_t get_domain{};

namespace detail {

template <class Env>
using start_domain_t = decltype(get_domain(std::declval<Env>()));

template <class Env>
using start_scheduler_t = std::remove_cvref_t<decltype(get_start_scheduler(std::declval<Env>()))>;

/// Tells a child that it is started on `Scheduler`.
template <class Scheduler>
struct scheduler_env {
    Scheduler scheduler;

    constexpr Scheduler query(get_start_scheduler_t /*query*/) const noexcept { return scheduler; }
    static constexpr auto query(get_domain_t /*query*/) noexcept {
        if constexpr (answers<Scheduler, get_domain_t>) {
            return answer_in_t<Scheduler, get_domain_t>();
        } else {
            return scheduler_domain_t<Scheduler>();
        }
    }
};

}  // namespace detail
}  // namespace ex
