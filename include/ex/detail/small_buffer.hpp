// Keeping an object of a type that its owner does not know: in the owner's own memory if it fits there, and
// otherwise on the heap.
#pragma once

#include <cstddef>
#include <new>
#include <utility>

#include <ex/detail/allocated.hpp>
#include <ex/detail/block_cache.hpp>

namespace ex::detail {

/// Some of the owner's memory.
struct scratch {
    std::byte* data;
    std::size_t size;
};

template <std::size_t Size>
struct scratch_space {
    scratch_space() noexcept {}  // NOLINT: the bytes are raw on purpose
    scratch get() noexcept { return {bytes, Size}; }

    alignas(std::max_align_t) std::byte bytes[Size];
};

template <class T>
constexpr bool fits_in(std::size_t size) noexcept {
    return sizeof(T) <= size && alignof(T) <= alignof(std::max_align_t);
}

/// `memory` is null if the object is to be allocated.
template <class T, class Allocator, class... Args>
T* make_in(void* memory, const Allocator& allocator, Args&&... args) {
    if (memory == nullptr) return detail::new_with<T>(allocator, std::forward<Args>(args)...);
    return ::new (memory) T(std::forward<Args>(args)...);
}

template <class T, class Allocator>
void destroy_made(T* object, const Allocator& allocator, bool is_in_place) noexcept {
    if (!is_in_place) return detail::delete_with(allocator, object);
    object->~T();
}

using default_allocator = recycling_allocator<std::byte>;

}  // namespace ex::detail
