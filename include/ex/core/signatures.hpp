// Asking a sender what it sends.
#pragma once

#include <exception>
#include <tuple>
#include <type_traits>
#include <variant>

#include <ex/core/completions.hpp>
#include <ex/core/domains/transform_sender.hpp>
#include <ex/core/errors/mistake.hpp>
#include <ex/core/forms/awaitable.hpp>
#include <ex/core/sender.hpp>
#include <ex/core/signature_sets.hpp>

namespace ex {

namespace why {
struct the_sender_does_not_declare_its_completion_signatures;
struct get_completion_signatures_must_return_completion_signatures;
struct get_completion_signatures_throws_or_is_not_constant_in_this_environment;
struct a_simple_senders_value_tuple_must_be_a_std_tuple;
}  // namespace why

namespace detail {

template <class Sender, class... Env>
using member_signatures_t =
    decltype(std::remove_reference_t<Sender>::template get_completion_signatures<Sender, Env...>());

template <class Sender, class Declared>
using validated_t = std::conditional_t<
    is_signature_set<Declared> || is_mistake<Declared> || std::is_same_v<Declared, dependent>, Declared,
    mistake<sender_tag, why::get_completion_signatures_must_return_completion_signatures, Sender, Declared>>;

/// Awaitables and simple senders have no way to rule out an exception or a stop.
template <class ValueSignature>
using all_channels = completion_signatures<ValueSignature, set_error_t(std::exception_ptr), set_stopped_t()>;

template <class ValueTuple>
struct simple_signatures {
    using type = mistake<sender_tag, why::a_simple_senders_value_tuple_must_be_a_std_tuple, ValueTuple>;
};
template <class... Values>
struct simple_signatures<std::tuple<Values...>> {
    using type = all_channels<set_value_t(Values...)>;
};

template <class Plain, class... Env>
concept awaitable_with =
    (sizeof...(Env) == 0 && can_have_operators<Plain> && awaiter_in<awaiter_t<Plain>, void>) ||
    bool(sizeof...(Env) != 0 && (awaitable_in<Plain, env_promise<Env>> && ...));

template <class Plain, class... Env>
struct awaited_value {
    using type = decltype(std::declval<awaiter_t<Plain>&>().await_resume());
};

template <class Plain, class Env>
struct awaited_value<Plain, Env> {
    using type = await_result_t<Plain, env_promise<Env>>;
};

/// In C++26 the member refuses by throwing. C++20 cannot see what it throws, only that it is not constant. A
/// sender that is built on the kit returns its refusals, so evaluating those would only cost time.
template <class Sender, class... Env>
concept has_constant_signatures =
    requires { typename std::remove_reference_t<Sender>::is_built_on_the_kit; } || requires {
        typename std::bool_constant<(
            std::remove_reference_t<Sender>::template get_completion_signatures<Sender, Env...>(), true)>;
    };

template <class Sender, class Refusal, class... Env>
using checked_member_signatures_t =
    std::conditional_t<has_constant_signatures<Sender, Env...>,
                       validated_t<std::remove_cvref_t<Sender>, member_signatures_t<Sender, Env...>>,
                       Refusal>;

/// Its return type is what `Sender` itself declares, in whichever way it does so.
template <class Sender, class... Env>
constexpr auto declared_signatures() {
    using plain = std::remove_cvref_t<Sender>;
    using refusal = std::conditional_t<
        sizeof...(Env) == 0, dependent,
        mistake<sender_tag, why::get_completion_signatures_throws_or_is_not_constant_in_this_environment,
                plain>>;
    if constexpr (requires { typename member_signatures_t<Sender, Env...>; }) {
        return checked_member_signatures_t<Sender, refusal, Env...>{};
    } else if constexpr (requires { typename member_signatures_t<Sender>; }) {
        return checked_member_signatures_t<Sender, refusal>{};
    } else if constexpr (requires { typename plain::completion_signatures; }) {
        return validated_t<plain, typename plain::completion_signatures>{};
    } else if constexpr (simple_sender<plain>) {
        return typename simple_signatures<typename plain::value_tuple>::type{};
    } else if constexpr (awaitable_with<plain, Env...>) {
        return all_channels<value_signature_t<typename awaited_value<plain, Env...>::type>>{};
    } else if constexpr (sizeof...(Env) == 0) {
        return dependent{};
    } else {
        return mistake<sender_tag, why::the_sender_does_not_declare_its_completion_signatures, plain>{};
    }
}

/// Marks the environment in which a mistake is searched for: see broken_operation.hpp.
struct search_query : forwarding_query_t {};

template <class Sender, class... Env>
struct signatures {
    using type = decltype(detail::declared_signatures<Sender, Env...>());
};
template <class Sender, class Env>
    requires replaced<Sender, Env> && (!answers<Env, search_query>)
struct signatures<Sender, Env> {
    using type = decltype(detail::declared_signatures<transformed_t<Sender, Env>, Env>());
};

/// A sender's completion signatures, or `dependent`, or a mistake.
template <class Sender, class... Env>
using signatures_t = typename signatures<Sender, Env...>::type;

/// The same for an adaptor's child, which sees the forwarding queries of `Env`.
template <class Child, class... Env>
using child_signatures_t = signatures_t<Child, forwarding_env_t<Env>...>;

}  // namespace detail

/// A sender whose completions are known: in the environment `Env`, or in any if none is given.
template <class Sender, class... Env>
concept sender_in =
    sender<Sender> && sizeof...(Env) <= 1 && detail::is_signature_set<detail::signatures_t<Sender, Env...>>;

/// A sender that needs an environment to tell its completions.
template <class Sender>
concept dependent_sender = sender<Sender> && std::is_same_v<detail::signatures_t<Sender>, detail::dependent>;

/// A sender's completion_signatures. An adaptor may return this from its own get_completion_signatures:
/// if the child is dependent or misused, so is the adaptor.
template <class Sender, class... Env>
    requires(sizeof...(Env) <= 1)
consteval auto get_completion_signatures() {
    return detail::signatures_t<Sender, Env...>{};
}

/// A sender's completion_signatures, as a type.
template <class Sender, class... Env>
    requires sender_in<Sender, Env...>
using completion_signatures_of_t = detail::signatures_t<Sender, Env...>;

namespace detail {

template <class... Ts>
using decayed_tuple = std::tuple<std::decay_t<Ts>...>;

struct empty_variant {
    empty_variant() = delete;
};

template <class... Ts>
struct variant_or_empty_of {
    using type = typename unique_t<std::decay_t<Ts>...>::template as<std::variant>;
};
template <>
struct variant_or_empty_of<> {
    using type = empty_variant;
};

template <class... Ts>
using variant_or_empty = typename variant_or_empty_of<Ts...>::type;

template <class ArgumentLists>
struct single_value {};
template <>
struct single_value<list<>> : std::type_identity<void> {};
template <>
struct single_value<list<list<>>> : std::type_identity<void> {};
template <class Value>
struct single_value<list<list<Value>>> : std::decay<Value> {};
template <class First, class Second, class... Rest>
struct single_value<list<list<First, Second, Rest...>>>
    : std::type_identity<decayed_tuple<First, Second, Rest...>> {};

/// What a set with at most one value signature sends, as one type: void, a decayed value or a tuple.
template <class Set>
using single_value_t = typename single_value<argument_lists_t<set_value_t, Set>>::type;

/// The base of the library's senders. It gives `value_tuple`, which the simple form reads, to those
/// that have exactly one value signature in every environment.
template <class Set>
struct with_value_tuple {};
template <class... Signatures>
    requires(count_of<set_value_t, completion_signatures<Signatures...>> == 1)
struct with_value_tuple<completion_signatures<Signatures...>> {
    using value_tuple = typename instantiate<
        decayed_tuple, front_t<argument_lists_t<set_value_t, completion_signatures<Signatures...>>>>::type;
};

}  // namespace detail

/// `Variant<Tuple<Values...>...>`, over a sender's value signatures.
template <class Sender, class Env = env<>, template <class...> class Tuple = detail::decayed_tuple,
          template <class...> class Variant = detail::variant_or_empty>
    requires sender_in<Sender, Env>
using value_types_of_t =
    detail::gather_t<set_value_t, completion_signatures_of_t<Sender, Env>, Tuple, Variant>;

/// `Variant<Errors...>`, over a sender's error signatures.
template <class Sender, class Env = env<>, template <class...> class Variant = detail::variant_or_empty>
    requires sender_in<Sender, Env>
using error_types_of_t =
    detail::gather_t<set_error_t, completion_signatures_of_t<Sender, Env>, std::type_identity_t, Variant>;

/// Whether a sender can complete as stopped.
template <class Sender, class Env = env<>>
    requires sender_in<Sender, Env>
inline constexpr bool sends_stopped =
    detail::has_signature<completion_signatures_of_t<Sender, Env>, set_stopped_t()>;

}  // namespace ex
