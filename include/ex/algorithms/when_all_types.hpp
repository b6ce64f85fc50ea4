// What when_all sends and where it completes. when_all.hpp has what it does.
#pragma once

#include <type_traits>

#include <ex/kit/attributes.hpp>
#include <ex/kit/child_env.hpp>
#include <ex/kit/children.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/stored_completion.hpp>

namespace ex {

struct when_all_t;

namespace why {
struct a_child_sends_values_of_several_kinds_did_you_mean_when_all_with_variant;
}  // namespace why

/// What a child sends. It sees when_all's stop token in place of the one in `Env`.
template <class Child, class... Env>
using when_all_child_signatures_t = kit::signatures_t<Child, kit::stoppable_env_t<Env>...>;

/// Room for the values of a child whose value signatures are `Set`.
template <class Set>
struct when_all_room {
    using type = kit::child_values<>;
};

template <class... Values>
struct when_all_room<completion_signatures<set_value_t(Values...)>> {
    using type = kit::child_values<std::decay_t<Values>...>;
};

template <class Set>
using when_all_room_t = typename when_all_room<kit::only_t<set_value_t, Set>>::type;

/// One value signature with the values of all the sets in a row. There is none if some child never succeeds.
template <class... Sets>
struct when_all_values {
    using type = completion_signatures<>;
};

template <class... Values>
struct when_all_values<completion_signatures<set_value_t(Values...)>> {
    using type = completion_signatures<set_value_t(std::decay_t<Values>...)>;
};

template <class... First, class... Second, class... Rest>
struct when_all_values<completion_signatures<set_value_t(First...)>,
                       completion_signatures<set_value_t(Second...)>, Rest...>
    : when_all_values<completion_signatures<set_value_t(First..., Second...)>, Rest...> {};

/// One child's errors and stop, as they are after being stored.
template <class Set>
using when_all_failures_t = std::conditional_t<
    (kit::count_of<set_value_t, Set> > 1),
    mistake<when_all_t, why::a_child_sends_values_of_several_kinds_did_you_mean_when_all_with_variant,
            kit::only_t<set_value_t, Set>>,
    kit::without_t<set_value_t, kit::stored_signatures_t<when_all_t, Set>>>;

/// What when_all sends, if its children's signatures are `Sets`.
template <class... Sets>
using when_all_signatures_t = kit::merge_t<typename when_all_values<kit::only_t<set_value_t, Sets>...>::type,
                                           when_all_failures_t<Sets>...>;

/// It completes where its last child does, which could be any of them. So it names a domain, but no
/// scheduler.
template <class... Children>
struct when_all_domains {
    template <class Channel, class Child, class... Env>
    using domain_of = kit::domain_of_t<Channel, Child, kit::stoppable_env_t<Env>...>;

    template <class... Env, class Domain = kit::common_domain_t<domain_of<set_value_t, Children, Env...>...>>
        requires(!std::is_void_v<Domain>)
    static constexpr Domain query(get_completion_domain_t<set_value_t> /*ask*/,
                                  const Env&... /*env*/) noexcept {
        return {};
    }

    /// A failure is sent by whichever child is the last, however that one ended.
    template <class Out, class... Env>
        requires(!std::is_void_v<Out>) && (!std::is_same_v<Out, set_value_t>) &&
                (kit::count_of<Out,
                               when_all_signatures_t<when_all_child_signatures_t<Children, Env...>...>> != 0)
    static constexpr auto query(get_completion_domain_t<Out> /*ask*/, const Env&... /*env*/) noexcept {
        return kit::common_domain_t<domain_of<set_value_t, Children, Env...>...,
                                    domain_of<set_error_t, Children, Env...>...,
                                    domain_of<set_stopped_t, Children, Env...>...>();
    }
};

/// The attributes of when_all. With only one child, that child's other forwarding queries show through.
template <class... Children>
struct when_all_attributes : when_all_domains<Children...> {
    explicit when_all_attributes(const kit::pack<Children...>& /*children*/) noexcept {}
};

template <class Child>
struct when_all_attributes<Child> : when_all_domains<Child>, kit::forwarded_attributes<Child> {
    using when_all_domains<Child>::query;
    using kit::forwarded_attributes<Child>::query;

    explicit when_all_attributes(const kit::pack<Child>& children) noexcept
        : kit::forwarded_attributes<Child>{ex::get_env(children.template get<0>())} {}
};

}  // namespace ex
