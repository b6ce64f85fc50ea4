// Replaces the global operator new with one that counts and is a failure point.
// Exactly one file of a program includes this.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <new>

#include "support/allocations.hpp"
#include "support/platform.hpp"

namespace test {

/// With Microsoft's checked iterators every container allocates two pointers, even in a constructor that is
/// noexcept. A failure there would end the program, whatever the library did.
constexpr bool may_be_for_checked_iterators([[maybe_unused]] std::size_t size) noexcept {
#if defined(_ITERATOR_DEBUG_LEVEL) && _ITERATOR_DEBUG_LEVEL != 0
    return size == 2 * sizeof(void*);
#else
    return false;
#endif
}

inline void* counted_allocate(std::size_t size) noexcept {
    if (!may_be_for_checked_iterators(size) && should_fail()) return nullptr;
    void* block = std::malloc(size == 0 ? 1 : size);
    if (block == nullptr) return nullptr;
    if (unobserved_depth == 0) total_allocations.fetch_add(1, std::memory_order_relaxed);
    live_allocations.fetch_add(1, std::memory_order_relaxed);
    return block;
}

// Not inlined, or g++ pairs this free with a caller's new and warns.
EX_TEST_NOINLINE inline void counted_free(void* block) noexcept {
    if (block != nullptr) live_allocations.fetch_sub(1, std::memory_order_relaxed);
    std::free(block);
}

/// Portable aligned allocation: the address to free lies just before the block.
inline void* counted_allocate(std::size_t size, std::align_val_t alignment) noexcept {
    const auto align = static_cast<std::size_t>(alignment);
    void* whole = counted_allocate(size + align + sizeof(void*));
    if (whole == nullptr) return nullptr;
    char* block = static_cast<char*>(whole) + sizeof(void*);
    block += (align - reinterpret_cast<std::uintptr_t>(block) % align) % align;
    std::memcpy(block - sizeof(void*), static_cast<const void*>(&whole), sizeof(void*));
    return block;
}

EX_TEST_NOINLINE inline void counted_free_aligned(void* block) noexcept {
    if (block == nullptr) return;
    void* whole = nullptr;
    std::memcpy(static_cast<void*>(&whole), static_cast<char*>(block) - sizeof(void*), sizeof(void*));
    counted_free(whole);
}

inline void* or_throw(void* block) { return block != nullptr ? block : throw std::bad_alloc{}; }

}  // namespace test

// NOLINTBEGIN(misc-definitions-in-headers,readability-inconsistent-declaration-parameter-name): a replacement
// may not be inline
void* operator new(std::size_t size) { return test::or_throw(test::counted_allocate(size)); }
void* operator new(std::size_t size, const std::nothrow_t&) noexcept { return test::counted_allocate(size); }
void* operator new(std::size_t size, std::align_val_t alignment) {
    return test::or_throw(test::counted_allocate(size, alignment));
}
void* operator new(std::size_t size, std::align_val_t alignment, const std::nothrow_t&) noexcept {
    return test::counted_allocate(size, alignment);
}
void operator delete(void* block) noexcept { test::counted_free(block); }
void operator delete(void* block, std::size_t) noexcept { test::counted_free(block); }
void operator delete(void* block, const std::nothrow_t&) noexcept { test::counted_free(block); }
void operator delete(void* block, std::align_val_t) noexcept { test::counted_free_aligned(block); }
void operator delete(void* block, std::size_t, std::align_val_t) noexcept {
    test::counted_free_aligned(block);
}
// NOLINTEND(misc-definitions-in-headers,readability-inconsistent-declaration-parameter-name)
