// How a misuse becomes one short compiler error.
//
// Inside the library a mistake travels as a type, in place of completion signatures, so that concepts can
// answer false. The function that the user called ends with `return Mistake::please_fix;`. There is no
// such member, so the compiler prints the mistake's type, which is the message. The function is left with
// no return type, so no further errors follow from it.
#pragma once

namespace ex {

/// A misuse of `Algorithm`. `Why` is a sentence from namespace `why`; `Types` are the user's types.
template <class Algorithm, class Why, class... Types>
struct mistake {};

/// The sentences of the library's compile errors. Each is declared beside the check that uses it.
namespace why {
struct the_argument_cannot_be_copied_use_std_move;
struct expected_one_sender;
struct expected_a_sender_and_then_a_function;
}  // namespace why

namespace detail {

template <class T>
inline constexpr bool is_mistake = false;
template <class Algorithm, class Why, class... Types>
inline constexpr bool is_mistake<mistake<Algorithm, Why, Types...>> = true;

/// What a check gives when it finds nothing wrong.
struct no_mistake {};

}  // namespace detail
}  // namespace ex
