// A sender's attributes are what its get_env returns. They tell where it completes, which is how a later
// `bulk` knows that it is on a pool.
#pragma once

#include <type_traits>
#include <utility>

#include <ex/core/completion_queries.hpp>
#include <ex/core/env.hpp>
#include <ex/core/get_env.hpp>
#include <ex/core/inline_scheduler.hpp>
#include <ex/core/signature_sets.hpp>
#include <ex/core/signatures.hpp>

namespace ex::detail {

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

/// Whether `Set` has a signature of `Channel`, or is not known and so might.
template <class Set, class Channel>
concept may_send = !is_signature_set<Set> || count_of<Channel, Set> != 0;

template <class Domains>
struct common_domain_or_void : Domains::template as<common_domain> {};

template <>
struct common_domain_or_void<list<>> {
    using type = void;
};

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
        merged_domain_t<completion_domain_t<First, Child, Env...>, completion_domain_t<Second, Child, Env...>,
                        completion_domain_t<Rest, Child, Env...>...>;
};

}  // namespace ex::detail

namespace ex::kit {

/// `inline_attributes<Channels...>` are for a sender that completes inside start(), on one of those channels.
using detail::inline_attributes;

/// For an adaptor that cannot tell where it completes: the child's other forwarding queries.
template <class Child>
struct forwarded_attributes {
    env_of_t<const Child&> inner;

    // With a constraint in place of enable_if, clang 16 would ask the child all the same.
    template <detail::forwarded Query, class... Args,
              std::enable_if_t<!detail::is_completion_query<Query>, int> = 0>
        requires detail::answers<env_of_t<const Child&>, Query, Args...>
    constexpr detail::answer_t<env_of_t<const Child&>, Query, Args...> query(Query query,
                                                                             Args&&... args) const
        noexcept(detail::answers_without_throwing<env_of_t<const Child&>, Query, Args...>) {
        return std::as_const(inner).query(query, std::forward<Args>(args)...);
    }
};

/// For an adaptor that completes wherever its child did, after changing completions on `Rule::channel`.
///
/// Forwarding the child's answers as they are would be wrong: the errors of `then` come both from the child's
/// errors and from its values. So this names a scheduler only for a channel that has a single source.
template <class Child, class Rule = detail::unchanged_rule>
struct adaptor_attributes : forwarded_attributes<Child> {
    using forwarded_attributes<Child>::query;

    template <class Out, class... Env>
    using sources_t = typename detail::sources<Child, Rule, Out, detail::forwarding_env_t<Env>...>::type;

    template <class Out, class... Env>
    using domain_t = typename detail::domain_of_sources<sources_t<Out, Env...>, Child,
                                                        detail::forwarding_env_t<Env>...>::type;

    template <class Out, class... Env>
        requires(sources_t<Out, Env...>::size == 1) &&
                detail::names_scheduler<detail::front_t<sources_t<Out, Env...>>, env_of_t<const Child&>,
                                        detail::forwarding_env_t<Env>...>
    constexpr auto query(get_completion_scheduler_t<Out> /*query*/, const Env&... env) const noexcept {
        return get_completion_scheduler<detail::front_t<sources_t<Out, Env...>>>(
            this->inner, detail::as_forwarding(env)...);
    }

    template <detail::completion_channel Out, class... Env>
        requires(!std::is_void_v<domain_t<Out, Env...>>)
    static constexpr auto query(get_completion_domain_t<Out> /*query*/, const Env&... /*env*/) noexcept {
        return domain_t<Out, Env...>();
    }
};

/// The domain in which a sender makes its completions of `Channel`, or void if it makes none.
template <class Channel, class Sender, class... Env>
using domain_of_t = std::conditional_t<detail::may_send<detail::signatures_t<Sender, Env...>, Channel>,
                                       detail::completion_domain_t<Channel, Sender, Env...>, void>;

/// The one domain that covers all of `Domains`, leaving out those that are void. It is void if all of them
/// are.
template <class... Domains>
using common_domain_t = typename detail::common_domain_or_void<typename detail::concat_t<std::conditional_t<
    std::is_void_v<Domains>, detail::list<>, detail::list<Domains>>...>::template as<detail::unique_t>>::type;

}  // namespace ex::kit
