// Computing with completion signatures.
//
// Wherever signatures are expected there may instead be a failure: `dependent`, or a `mistake`. Everything
// here passes a failure on, so an algorithm writes its type computation for the good case alone.
#pragma once

#include <exception>
#include <type_traits>

#include <ex/core/completions.hpp>
#include <ex/core/errors/mistake.hpp>
#include <ex/detail/meta.hpp>

namespace ex::detail {

/// The signatures cannot be known without an environment.
struct dependent {};

template <class T>
inline constexpr bool is_signature_set = false;
template <class... Signatures>
inline constexpr bool is_signature_set<completion_signatures<Signatures...>> = true;

// A mistake is worth more than "dependent": it can be reported at once.
template <class Left, class Right>
struct merge_two {
    using type = std::conditional_t<is_mistake<Left> || is_signature_set<Right>, Left, Right>;
};
/// `T` and `T&&` stand for the same completion.
template <class Signature>
struct completion_key;

template <class Channel, class... Args>
struct completion_key<Channel(Args...)> {
    using type = Channel(Args&&...);
};

template <class... Left, class Next, class... Right>
struct merge_two<completion_signatures<Left...>, completion_signatures<Next, Right...>>
    : merge_two<std::conditional_t<
                    among<typename completion_key<Next>::type, typename completion_key<Left>::type...>,
                    completion_signatures<Left...>, completion_signatures<Left..., Next>>,
                completion_signatures<Right...>> {};

template <class Merged, class... Rest>
struct merge {
    using type = Merged;
};
template <class Merged, class Next, class... Rest>
struct merge<Merged, Next, Rest...> : merge<typename merge_two<Merged, Next>::type, Rest...> {};

/// The union of signature sets, without duplicates.
template <class... Sets>
using merge_t = typename merge<completion_signatures<>, Sets...>::type;

template <bool Condition, class... Signatures>
using signatures_if =
    std::conditional_t<Condition, completion_signatures<Signatures...>, completion_signatures<>>;

template <bool Nothrow>
using exception_unless = signatures_if<!Nothrow, set_error_t(std::exception_ptr)>;

template <class Result>
struct value_signature {
    using type = set_value_t(Result);
};
template <class Result>
    requires std::is_void_v<Result>
struct value_signature<Result> {
    using type = set_value_t();
};

/// How a function's result is sent: `void` as no value at all.
template <class Result>
using value_signature_t = typename value_signature<Result>::type;

// A rule says what an algorithm makes of one completion of its child. It is a struct with a function
//     template <class... Args> static auto rewrite(set_value_t (*)(Args...));
// whose return type is a set of signatures or a mistake. Signatures that it does not take stay as they are.
template <class Rule, class Signature>
struct rewritten {
    using type = completion_signatures<Signature>;
};
template <class Rule, class Signature>
    requires requires(Signature* signature) { Rule::rewrite(signature); }
struct rewritten<Rule, Signature> {
    using type = decltype(Rule::rewrite(static_cast<Signature*>(nullptr)));
};

template <class Failure, class Rule>
struct rewrite_set {
    using type = Failure;
};
template <class... Signatures, class Rule>
struct rewrite_set<completion_signatures<Signatures...>, Rule> {
    using type = merge_t<typename rewritten<Rule, Signatures>::type...>;
};

/// `Set` with `Rule` applied to each of its signatures.
template <class Set, class Rule>
using rewrite_t = typename rewrite_set<Set, Rule>::type;

template <class Channel>
struct drop_rule {
    template <class... Args>
    static completion_signatures<> rewrite(Channel (*)(Args...));
};

/// `Set` without the signatures of `Channel`.
template <class Channel, class Set>
using without_t = rewrite_t<Set, drop_rule<Channel>>;

template <class Channel>
struct keep_only_rule {
    template <class Other, class... Args>
        requires(!std::is_same_v<Other, Channel>)
    static completion_signatures<> rewrite(Other (*)(Args...));
};

/// The signatures of `Channel` in `Set`.
template <class Channel, class Set>
using only_t = rewrite_t<Set, keep_only_rule<Channel>>;

template <class Channel, class Signature>
struct arguments_on {
    using type = list<>;
};
template <class Channel, class... Args>
struct arguments_on<Channel, Channel(Args...)> {
    using type = list<list<Args...>>;
};

template <class Channel, class Set>
struct argument_lists {};
template <class Channel, class... Signatures>
struct argument_lists<Channel, completion_signatures<Signatures...>> {
    using type = concat_t<typename arguments_on<Channel, Signatures>::type...>;
};

/// A list that has, for each signature of `Channel`, the list of its arguments.
template <class Channel, class Set>
using argument_lists_t = typename argument_lists<Channel, Set>::type;

/// How many signatures of `Channel` there are. A failure has none.
template <class Channel, class Set>
inline constexpr std::size_t count_of = 0;

template <class Channel, class... Signatures>
inline constexpr std::size_t count_of<Channel, completion_signatures<Signatures...>> =
    argument_lists_t<Channel, completion_signatures<Signatures...>>::size;

// Indirect, so that `Template` may be an alias with a fixed number of parameters.
template <template <class...> class Template, class List>
struct instantiate {};
template <template <class...> class Template, class... Ts>
    requires requires { typename Template<Ts...>; }
struct instantiate<Template, list<Ts...>> {
    using type = Template<Ts...>;
};

template <class Lists, template <class...> class Tuple, template <class...> class Variant>
struct gather {};
template <class... Lists, template <class...> class Tuple, template <class...> class Variant>
    requires requires {
        typename instantiate<Variant, list<typename instantiate<Tuple, Lists>::type...>>::type;
    }
struct gather<list<Lists...>, Tuple, Variant> {
    using type = typename instantiate<Variant, list<typename instantiate<Tuple, Lists>::type...>>::type;
};

/// `Variant<Tuple<Args...>...>`, over the signatures of `Channel`.
template <class Channel, class Set, template <class...> class Tuple, template <class...> class Variant>
using gather_t = typename gather<argument_lists_t<Channel, Set>, Tuple, Variant>::type;

template <class Set, class Signature>
inline constexpr bool has_signature = false;
template <class... Signatures, class Signature>
inline constexpr bool has_signature<completion_signatures<Signatures...>, Signature> =
    among<Signature, Signatures...>;

}  // namespace ex::detail
