// How a misuse becomes one short compiler error.
//
// Inside the library a mistake travels as a type, in place of completion signatures, so that concepts can
// answer false. The function that the user called ends with `return Mistake::please_fix;`. There is no
// such member, so the compiler prints the mistake's type, which is the message. The function is left with
// no return type, so no further errors follow from it.
//
// Arguments of the wrong kind choose an overload that is declared `auto` and never defined. Like a deleted
// one it makes `requires` false, and it takes the compilers far fewer lines to complain of.
#pragma once

namespace ex {

/// A misuse of `Algorithm`. `Why` is a sentence from namespace `why`; `Types` are the user's types.
template <class Algorithm, class Why, class... Types>
struct mistake {};

/// The sentences of the library's compile errors. Each is declared beside the check that uses it.
namespace why {
struct expected_one_sender;
struct expected_one_or_more_senders;
struct expected_a_sender_and_then_a_function;
}  // namespace why

namespace detail {

template <class T>
inline constexpr bool is_mistake = false;
template <class Algorithm, class Why, class... Types>
inline constexpr bool is_mistake<mistake<Algorithm, Why, Types...>> = true;

/// What a check gives when it finds nothing wrong.
struct no_mistake {};

/// Reports a mistake that may be met twice. A template is instantiated once, so it is still one error.
template <class Mistake>
auto report() {
    return Mistake::please_fix;
}

template <class Algorithm, class Usage, class... Args>
struct diagnosis;

template <bool Accepted>
struct refusal {};
template <>
struct refusal<false> {
    template <class Algorithm, class Usage, class... Args>
    using type = typename diagnosis<Algorithm, Usage, Args...>::type;
};

/// The mistake in calling `Algorithm` with `Args`. If they are accepted there is no such type, and no work.
template <bool Accepted, class Algorithm, class Usage, class... Args>
using refusal_t = typename refusal<Accepted>::template type<Algorithm, Usage, Args...>;

}  // namespace detail
}  // namespace ex
