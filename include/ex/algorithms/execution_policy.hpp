// The execution policies of bulk. They are ex's own, because <execution> is slow to compile and can make a
// program depend on oneTBB.
#pragma once

#include <type_traits>

#include <ex/detail/meta.hpp>

namespace ex {

/// The items run one after another.
struct sequenced_policy {};
inline constexpr sequenced_policy seq{};

/// The items may run on several threads at once.
struct parallel_policy {};
inline constexpr parallel_policy par{};

/// The items may run on several threads at once, and be vectorised.
struct parallel_unsequenced_policy {};
inline constexpr parallel_unsequenced_policy par_unseq{};

/// The items run on one thread, and may be vectorised.
struct unsequenced_policy {};
inline constexpr unsequenced_policy unseq{};

/// Whether `T` is one of the four policies.
template <class T>
struct is_execution_policy
    : std::bool_constant<detail::among<T, sequenced_policy, parallel_policy, parallel_unsequenced_policy,
                                       unsequenced_policy>> {};

/// The same, as a value.
template <class T>
inline constexpr bool is_execution_policy_v = is_execution_policy<T>::value;

}  // namespace ex
