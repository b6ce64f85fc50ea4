// The execution policies of bulk. ex has its own, because <execution> is slow to compile and can make a
// program depend on oneTBB. A program that includes that header may pass the standard ones too.
#pragma once

#include <string_view>
#include <type_traits>

#include <ex/detail/meta.hpp>
#include <ex/detail/spelling.hpp>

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

namespace detail {

/// Whether `T` is the standard policy of this name. Without <execution> that can only be told from how the
/// compiler spells it: std::execution::NAME, perhaps with inline namespaces, or for libstdc++
/// __pstl::execution::v1::NAME.
template <class T>
consteval bool is_standard_policy(std::string_view name) {
    if constexpr (std::is_empty_v<T> && std::is_same_v<T, std::remove_cv_t<T>>) {
        std::string_view type = detail::type_within(detail::spelled<T>());
        if (!type.ends_with(name)) return false;
        type.remove_suffix(name.size());
        return (type.starts_with("std::") || type.starts_with("__pstl::")) && type.ends_with("::") &&
               type.find("::execution::") != std::string_view::npos &&
               type.find('<') == std::string_view::npos;
    }
    return false;
}

template <class Policy>
concept parallel = among<Policy, parallel_policy, parallel_unsequenced_policy> ||
                   detail::is_standard_policy<Policy>("parallel_policy") ||
                   detail::is_standard_policy<Policy>("parallel_unsequenced_policy");

template <class Policy>
concept serial = among<Policy, sequenced_policy, unsequenced_policy> ||
                 detail::is_standard_policy<Policy>("sequenced_policy") ||
                 detail::is_standard_policy<Policy>("unsequenced_policy");

}  // namespace detail

/// Whether `T` is one of these four policies, or one of the four in <execution>.
template <class T>
struct is_execution_policy : std::bool_constant<detail::parallel<T> || detail::serial<T>> {};

/// The same, as a value.
template <class T>
inline constexpr bool is_execution_policy_v = is_execution_policy<T>::value;

namespace kit {

/// Whether the policy lets items run on several threads at once.
template <class Policy>
concept allows_threads = detail::parallel<Policy>;

}  // namespace kit

}  // namespace ex
