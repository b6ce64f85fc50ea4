// What the let algorithms send and where they complete. let.hpp has what they do.
#pragma once

#include <type_traits>

#include <ex/core/connect.hpp>
#include <ex/detail/invoke.hpp>
#include <ex/kit/attributes.hpp>
#include <ex/kit/child_receiver.hpp>
#include <ex/kit/stored_completion.hpp>
#include <ex/kit/user_code.hpp>

namespace ex {
namespace why {
struct expected_a_sender_and_then_a_function_with_no_parameters;
struct the_function_must_return_a_sender_did_you_mean_then_or_upon;
}  // namespace why

namespace detail {

/// For a first sender that names no scheduler. The outer start scheduler still shows through, so work that
/// has promised to be there must check. `Domain` is void if that is not known either.
template <class Domain>
struct unknown_place {
    static constexpr bool query(may_start_elsewhere_t /*ask*/) noexcept { return true; }

    static constexpr Domain query(get_domain_t /*ask*/) noexcept
        requires(!std::is_void_v<Domain>)
    {
        return {};
    }
};

/// What the second sender is told about where it starts, which is where the first one completed.
template <class Channel, class Child, class Env>
constexpr auto where_it_completes([[maybe_unused]] const Child& child,
                                  [[maybe_unused]] const Env& outer) noexcept {
    using domain = found_domain_t<Channel, env_of_t<const Child&>, Env>;
    if constexpr (completes_where_started<Child> &&
                  (answers<Env, get_start_scheduler_t> || !answers<Env, get_scheduler_t>)) {
        return env<>{};  // the outer environment says all that there is to say
    } else if constexpr (names_scheduler<Channel, env_of_t<const Child&>, Env>) {
        return scheduler_env<completion_scheduler_t<Channel, env_of_t<const Child&>, Env>>{
            get_completion_scheduler<Channel>(ex::get_env(child), outer)};
    } else {
        return unknown_place<domain>{};
    }
}

template <class Channel, class Child, class Env>
using where_it_completes_t = decltype(detail::where_it_completes<Channel>(
    std::declval<const std::remove_cvref_t<Child>&>(), std::declval<forwarding_env_t<Env>>()));

template <class Channel, class Child, class Env>
using second_env_t = joined_env_t<where_it_completes_t<Channel, Child, Env>, Env>;

/// The function sees lvalues of the copies that the operation keeps.
template <class Function, class... Args>
using second_sender_t = invoke_result_t<Function, std::decay_t<Args>&...>;

template <class Tag, class Channel, class Function, class... SecondEnv>
struct let_rule {
    using channel = Channel;

    template <class... Args>
    static consteval bool nothrow() {
        if constexpr (nothrow_storable<Args...> && nothrow_invocable<Function, std::decay_t<Args>&...>) {
            return never_throws_in<second_sender_t<Function, Args...>, SecondEnv...>;
        }
        return false;
    }

    template <class... Args>
    static auto rewrite(Channel (*)(Args...)) {
        if constexpr (!storable<Args...>) {
            return stored_signatures_t<Tag, completion_signatures<Channel(Args...)>>{};
        } else if constexpr (!invocable<Function, std::decay_t<Args>&...>) {
            return detail::why_not_callable<Tag, Function, Channel(Args...), std::decay_t<Args>&...>();
        } else if constexpr (!sender<second_sender_t<Function, Args...>>) {
            return mistake<Tag, why::the_function_must_return_a_sender_did_you_mean_then_or_upon,
                           second_sender_t<Function, Args...>>{};
        } else {
            return merge_t<signatures_t<second_sender_t<Function, Args...>, SecondEnv...>,
                           exception_unless<nothrow<Args...>()>>{};
        }
    }
};

template <class Tag, class Channel, class Function, class Child, class... Env>
using let_rule_in = let_rule<Tag, Channel, Function, second_env_t<Channel, Child, Env>...>;

template <class Tag, class Channel, class Function, class Child, class... Env>
using let_signatures_t =
    rewrite_t<child_signatures_t<Child, Env...>, let_rule_in<Tag, Channel, Function, Child, Env...>>;

/// Facts about all the senders that the function can return.
template <class Function, class ArgumentLists>
struct second_senders;
template <class Function, class... Lists>
struct second_senders<Function, list<Lists...>> {
    template <class... Args>
    using second = second_sender_t<Function, Args...>;
    template <class List>
    using second_for = typename instantiate<second, List>::type;

    static constexpr bool complete_where_started = (completes_where_started<second_for<Lists>> && ...);

    template <class Out, class... SecondEnv>
    using domains = concat_t<domain_if_sent_t<Out, second_for<Lists>, SecondEnv...>...>;
};

/// A second sender does not exist until the first completes, so its scheduler cannot be asked for. Its
/// domain is a matter of types, and can.
template <class Tag, class Channel, class Function, class Child>
struct let_attributes : forwarded_attributes<Child> {
    using forwarded_attributes<Child>::query;

    template <class... Env>
    using seconds = second_senders<Function, argument_lists_t<Channel, child_signatures_t<Child, Env...>>>;

    template <class... Env>
    using like_then = adaptor_attributes<Child, let_rule_in<Tag, Channel, Function, Child, Env...>>;

    template <class... Env>
    static constexpr bool well_formed =
        is_signature_set<let_signatures_t<Tag, Channel, Function, Child, Env...>>;

    template <class Out, class... Env>
        requires well_formed<Env...> && seconds<Env...>::complete_where_started &&
                 answers<like_then<Env...>, get_completion_scheduler_t<Out>, const Env&...>
    constexpr auto query(get_completion_scheduler_t<Out> ask, const Env&... env) const noexcept {
        return like_then<Env...>{{this->inner}}.query(ask, env...);
    }

    template <completion_channel Out, class... Env>
        requires well_formed<Env...>
    static constexpr auto query(get_completion_domain_t<Out> /*ask*/, const Env&... /*env*/) noexcept {
        using passed_on = std::conditional_t<std::is_same_v<Out, Channel>, list<>,
                                             domain_if_sent_t<Out, Child, forwarding_env_t<Env>...>>;
        using thrown = std::conditional_t<std::is_same_v<Out, set_error_t>,
                                          domain_if_sent_t<Channel, Child, forwarding_env_t<Env>...>, list<>>;
        using sent = typename seconds<Env...>::template domains<Out, second_env_t<Channel, Child, Env>...>;
        return common_domain_of_t<concat_t<passed_on, thrown, sent>>();
    }
};

}  // namespace detail
}  // namespace ex
