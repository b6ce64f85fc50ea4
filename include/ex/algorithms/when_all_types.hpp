// What when_all sends and where it completes. when_all.hpp has what it does.
#pragma once

#include <cstddef>
#include <type_traits>

#include <ex/kit/attributes.hpp>
#include <ex/kit/child_receiver.hpp>
#include <ex/kit/stored_completion.hpp>

namespace ex {

struct when_all_t;

namespace why {
struct a_child_sends_values_of_several_kinds_did_you_mean_when_all_with_variant;
}  // namespace why

namespace detail {

template <class... Values>
using sends_values = completion_signatures<set_value_t(std::decay_t<Values>...)>;

/// One child's share of the signatures: its errors and stop, as they are after being stored.
template <class Set>
constexpr auto when_all_failures() {
    if constexpr (requires { requires argument_lists_t<set_value_t, Set>::size > 1; }) {
        return mistake<when_all_t,
                       why::a_child_sends_values_of_several_kinds_did_you_mean_when_all_with_variant,
                       only_t<set_value_t, Set>>{};
    } else {
        return without_t<set_value_t, stored_signatures_t<when_all_t, Set>>{};
    }
}

/// The values of all the children in a row. There are none if some child never succeeds.
template <class... Sets>
struct joined_values {
    static constexpr bool possible = false;
    using types = list<>;
    using signature = completion_signatures<>;

    static consteval std::size_t offset_of(std::size_t /*child*/) { return 0; }
};

template <class... Sets>
    requires(bool(((argument_lists_t<set_value_t, Sets>::size == 1) && ...)))
struct joined_values<Sets...> {
    static constexpr bool possible = true;
    using types = concat_t<front_t<argument_lists_t<set_value_t, Sets>>...>;
    using signature = typename instantiate<sends_values, types>::type;

    /// Where in the row a child's values begin.
    static consteval std::size_t offset_of(std::size_t child) {
        const std::size_t counts[] = {front_t<argument_lists_t<set_value_t, Sets>>::size...};
        std::size_t offset = 0;
        for (std::size_t earlier = 0; earlier < child; ++earlier) offset += counts[earlier];
        return offset;
    }
};

template <class... Sets>
using when_all_signatures_t =
    merge_t<typename joined_values<Sets...>::signature, decltype(detail::when_all_failures<Sets>())...>;

/// It completes where its last child does, which could be any of them: so a domain, but no scheduler.
template <class... Children>
struct when_all_attributes {
    template <class Channel, class Child, class... Env>
    using domain_of = domain_if_sent_t<Channel, Child, stoppable_env_t<Env>...>;

    template <completion_channel Out, class... Env>
    static constexpr auto query(get_completion_domain_t<Out> /*ask*/, const Env&... /*env*/) noexcept {
        using succeeded = concat_t<domain_of<set_value_t, Children, Env...>...>;
        if constexpr (std::is_same_v<Out, set_value_t>) {
            return common_domain_of_t<succeeded>();
        } else {
            return common_domain_of_t<concat_t<succeeded, domain_of<set_error_t, Children, Env...>...,
                                               domain_of<set_stopped_t, Children, Env...>...>>();
        }
    }
};

}  // namespace detail
}  // namespace ex
