// The attributes of the library's senders: how they tell where they complete.
#pragma once

#include <type_traits>
#include <utility>

#include <ex/core/completion_queries.hpp>
#include <ex/core/env.hpp>
#include <ex/core/get_env.hpp>
#include <ex/core/signature_sets.hpp>
#include <ex/core/signatures.hpp>

namespace ex::detail {

/// For a sender that completes inside start(), on one of `Channels`.
template <class... Channels>
struct inline_attributes {
    template <among<Channels...> Channel, class Env>
        requires answers<Env, get_start_scheduler_t> || answers<Env, get_scheduler_t>
    static constexpr auto query(get_completion_scheduler_t<Channel> /*query*/, const Env& env) noexcept {
        if constexpr (answers<Env, get_start_scheduler_t>) {
            return get_completion_scheduler<set_value_t>(get_start_scheduler(env),
                                                         without_scheduler<Env>{env});
        } else {
            return get_scheduler(env);
        }
    }

    template <among<Channels...> Channel, class Env>
    static constexpr start_domain_t<Env> query(get_completion_domain_t<Channel> /*query*/,
                                               const Env& /*env*/) noexcept {
        return {};
    }
};

/// For the sender of a context: its completions of `Channels` happen on `Scheduler`.
template <class Scheduler, class... Channels>
struct scheduler_attributes {
    Scheduler scheduler;

    template <among<Channels...> Channel>
    constexpr Scheduler query(get_completion_scheduler_t<Channel> /*query*/) const noexcept {
        return scheduler;
    }
};

template <class Query>
inline constexpr bool is_completion_query = false;
template <class Channel>
inline constexpr bool is_completion_query<get_completion_scheduler_t<Channel>> = true;
template <class Channel>
inline constexpr bool is_completion_query<get_completion_domain_t<Channel>> = true;

/// For an adaptor that does not know where it completes: the child's other forwarding queries.
template <class Child>
struct forwarded_attributes {
    env_of_t<const Child&> inner;

    template <forwarded Query, class... Args>
        requires(!is_completion_query<Query>) && answers<env_of_t<const Child&>, Query, Args...>
    constexpr decltype(auto) query(Query query, Args&&... args) const
        noexcept(answers_without_throwing<env_of_t<const Child&>, Query, Args...>) {
        return std::as_const(inner).query(query, std::forward<Args>(args)...);
    }
};

template <class Channel>
struct keep_only_rule {
    template <class Other, class... Args>
        requires(!std::is_same_v<Other, Channel>)
    static completion_signatures<> rewrite(Other (*)(Args...));
};

/// The signatures of `Channel` in `Set`.
template <class Channel, class Set>
using only_t = rewrite_t<Set, keep_only_rule<Channel>>;

/// Whether `Set` has a signature of `Channel`, or is not known and so might.
template <class Set, class Channel>
concept may_send = !is_signature_set<Set> || count_of<Channel, Set> != 0;

/// A list of the domain of a sender's completions on `Channel`; empty if it has none.
template <class Channel, class Sender, class... Env>
using domain_if_sent_t = std::conditional_t<may_send<signatures_t<Sender, Env...>, Channel>,
                                            list<completion_domain_t<Channel, Sender, Env...>>, list<>>;

template <class Domains>
using common_domain_of_t =
    typename instantiate<common_domain_t,
                         std::conditional_t<Domains::size == 0, list<default_domain>, Domains>>::type;

/// The rule of an adaptor that changes no completion.
struct unchanged_rule {
    using channel = void;
};

/// Whether an adaptor with `Rule` can turn a completion of its child on `In` into one on `Out`.
template <class ChildSet, class Rule, class In, class Out>
concept leads_to =
    (std::is_same_v<In, typename Rule::channel> && may_send<rewrite_t<only_t<In, ChildSet>, Rule>, Out>) ||
    (!std::is_same_v<In, typename Rule::channel> && std::is_same_v<In, Out> && may_send<ChildSet, In>);

template <class Child, class Rule, class Out, class... Env>
struct sources {
    template <class In>
    using if_source =
        std::conditional_t<leads_to<signatures_t<Child, Env...>, Rule, In, Out>, list<In>, list<>>;

    using type = concat_t<if_source<set_value_t>, if_source<set_error_t>, if_source<set_stopped_t>>;
};

// The usual case, which every connect asks about, needs no signatures.
template <class Child, class Rule, class... Env>
    requires among<typename Rule::channel, set_value_t, void>
struct sources<Child, Rule, set_value_t, Env...> {
    using type = list<set_value_t>;
};

template <class Sources, class Child, class... Env>
struct domain_of_sources {
    using type = void;
};
template <class Source, class Child, class... Env>
struct domain_of_sources<list<Source>, Child, Env...> {
    using type = found_domain_t<Source, env_of_t<const Child&>, Env...>;
};
template <class First, class Second, class... Rest, class Child, class... Env>
struct domain_of_sources<list<First, Second, Rest...>, Child, Env...> {
    using type =
        common_domain_t<completion_domain_t<First, Child, Env...>, completion_domain_t<Second, Child, Env...>,
                        completion_domain_t<Rest, Child, Env...>...>;
};

/// For an adaptor that completes wherever its child did, after changing completions on `Rule::channel`.
///
/// Forwarding the child's answers blindly would lie: the errors of `then` come both from the child's
/// errors and from its values. So it names a scheduler only for a channel that has a single source.
template <class Child, class Rule = unchanged_rule>
struct adaptor_attributes : forwarded_attributes<Child> {
    using forwarded_attributes<Child>::query;

    template <class Out, class... Env>
    using sources_t = typename sources<Child, Rule, Out, forwarding_env_t<Env>...>::type;

    template <class Out, class... Env>
    using domain_t =
        typename domain_of_sources<sources_t<Out, Env...>, Child, forwarding_env_t<Env>...>::type;

    template <class Out, class... Env>
        requires(sources_t<Out, Env...>::size == 1) &&
                names_scheduler<front_t<sources_t<Out, Env...>>, env_of_t<const Child&>,
                                forwarding_env_t<Env>...>
    constexpr auto query(get_completion_scheduler_t<Out> /*query*/, const Env&... env) const noexcept {
        return get_completion_scheduler<front_t<sources_t<Out, Env...>>>(this->inner,
                                                                         detail::as_forwarding(env)...);
    }

    template <completion_channel Out, class... Env>
        requires(!std::is_void_v<domain_t<Out, Env...>>)
    static constexpr domain_t<Out, Env...> query(get_completion_domain_t<Out> /*query*/,
                                                 const Env&... /*env*/) noexcept {
        return {};
    }
};

}  // namespace ex::detail
