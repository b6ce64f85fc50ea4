// std::invoke, without the cost of parsing <functional>.
#pragma once

#include <type_traits>
#include <utility>

#include <ex/detail/config.hpp>

namespace ex::detail {

template <class Function, class... Args>
EX_INLINE constexpr auto invoke(Function&& function, Args&&... args) noexcept(
    noexcept(static_cast<Function&&>(function)(static_cast<Args&&>(args)...)))
    -> decltype(static_cast<Function&&>(function)(static_cast<Args&&>(args)...)) {
#ifdef __CUDACC_EXTENDED_LAMBDA__
    // In host code, nvcc swaps such a lambda for one that does nothing, and gives no error.
    static_assert(
        !__nv_is_extended_device_lambda_closure_type(std::remove_cvref_t<Function>),
        "this __device__ lambda would be called on the host: give it to a bulk that follows work on the GPU");
#endif
    return static_cast<Function&&>(function)(static_cast<Args&&>(args)...);
}

/// The object that a pointer to a member of `Class` applies to.
template <class Class, class Object>
constexpr decltype(auto) member_owner(Object&& object) {
    using plain = std::remove_cvref_t<Object>;
    if constexpr (std::is_same_v<Class, plain> || std::is_base_of_v<Class, plain>) {
        return std::forward<Object>(object);
    } else if constexpr (!std::is_same_v<std::unwrap_reference_t<plain>, plain>) {
        return object.get();
    } else {
        return *std::forward<Object>(object);
    }
}

template <class Member, class Class, class Object, class... Args>
constexpr std::invoke_result_t<Member Class::*, Object, Args...> invoke(
    Member Class::* member, Object&& object,
    Args&&... args) noexcept(std::is_nothrow_invocable_v<Member Class::*, Object, Args...>) {
    if constexpr (std::is_function_v<Member>) {
        return (detail::member_owner<Class>(std::forward<Object>(object)).*
                member)(std::forward<Args>(args)...);
    } else {
        return detail::member_owner<Class>(std::forward<Object>(object)).*member;
    }
}

template <class Function, class... Args>
using invoke_result_t = decltype(detail::invoke(std::declval<Function>(), std::declval<Args>()...));

template <class Function, class... Args>
concept invocable = requires { typename invoke_result_t<Function, Args...>; };

template <class Function, class... Args>
concept nothrow_invocable = requires(Function&& function, Args&&... args) {
    { detail::invoke(static_cast<Function&&>(function), static_cast<Args&&>(args)...) } noexcept;
};

}  // namespace ex::detail
