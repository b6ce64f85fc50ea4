// Making and destroying one object with an allocator.
#pragma once

#include <memory>
#include <utility>

#include <ex/detail/exceptions.hpp>

namespace ex::detail {

template <class Allocator>
inline constexpr bool is_std_allocator = false;

template <class T>
inline constexpr bool is_std_allocator<std::allocator<T>> = true;

template <class T, class Allocator>
using traits_for = typename std::allocator_traits<Allocator>::template rebind_traits<T>;

/// Leaks nothing if the constructor throws.
template <class T, class Allocator, class... Args>
T* new_with(const Allocator& allocator, Args&&... args) {
    using traits = traits_for<T, Allocator>;
    typename traits::allocator_type rebound(allocator);
    T* object = traits::allocate(rebound, 1);
    rollback on_failure([&] { traits::deallocate(rebound, object, 1); });
    traits::construct(rebound, object, std::forward<Args>(args)...);
    on_failure.dismiss();
    return object;
}

/// `allocator` may be a member of the object.
template <class T, class Allocator>
void delete_with(const Allocator& allocator, T* object) noexcept {
    using traits = traits_for<T, Allocator>;
    typename traits::allocator_type rebound(allocator);
    traits::destroy(rebound, object);
    traits::deallocate(rebound, object, 1);
}

}  // namespace ex::detail
