// Counting allocations. One file of the program must include "support/replace_new.hpp".
#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <new>

#include "support/failures.hpp"

namespace test {

inline std::atomic<long> total_allocations{0}, live_allocations{0};

/// Counts the calls of the global operator new, on every thread, since its construction.
class allocation_count {
public:
    long made() const noexcept { return total_allocations.load() - total_; }
    long outstanding() const noexcept { return live_allocations.load() - live_; }

private:
    long total_ = total_allocations.load();
    long live_ = live_allocations.load();
};

/// The accounts of one family of `arena_allocator`s.
struct arena {
    std::atomic<long> made{0};
    std::atomic<long> outstanding_bytes{0};
};

/// An allocator with state and no default constructor. Each allocation is a failure point.
template <class T = std::byte>
struct arena_allocator {
    using value_type = T;

    explicit arena_allocator(arena& accounts) noexcept : source(&accounts) {}
    template <class U>
    arena_allocator(const arena_allocator<U>& other) noexcept : source(other.source) {}

    T* allocate(std::size_t count) {
        if (should_fail()) throw std::bad_alloc{};
        const unobserved own;
        ++source->made;
        source->outstanding_bytes += static_cast<long>(count * sizeof(T));
        return std::allocator<T>{}.allocate(count);
    }
    void deallocate(T* block, std::size_t count) noexcept {
        source->outstanding_bytes -= static_cast<long>(count * sizeof(T));
        std::allocator<T>{}.deallocate(block, count);
    }

    template <class U>
    bool operator==(const arena_allocator<U>& other) const noexcept {
        return source == other.source;
    }

    arena* source;
};

}  // namespace test
