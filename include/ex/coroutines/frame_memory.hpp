// Memory for a task's frame. operator delete is told only the address and the size, so what else it needs
// is kept behind the frame: the function that frees it, and a copy of the allocator. Every frame is aligned
// to a cache line, whichever allocator it comes from.
#pragma once

#include <cstddef>
#include <memory>
#include <new>
#include <utility>

#include <ex/detail/allocated.hpp>
#include <ex/detail/block_cache.hpp>

namespace ex::detail {

class frame_memory {
public:
    template <class Allocator>
    static void* allocate(std::size_t size, [[maybe_unused]] const Allocator& allocator) {
        if constexpr (is_std_allocator<Allocator>) {
            void* frame = block_cache::allocate(block_size_for(size));
            const releaser none = nullptr;
            ::new (address_for<releaser>(frame, size)) auto(none);
            return frame;
        } else {
            using kept = origin<typename traits_for<unit, Allocator>::allocator_type>;
            static_assert(alignof(kept) <= alignof(unit), "a task's allocator must not be over-aligned");
            decltype(kept::allocator) rebound(allocator);
            unit* memory = traits_for<unit, Allocator>::allocate(rebound, units_for<kept>(size));
            void* frame = memory;
            std::size_t room = block_cache::alignment;
            std::align(block_cache::alignment, 1, frame, room);
            const releaser custom = &release<kept>;
            ::new (address_for<releaser>(frame, size)) auto(custom);
            ::new (address_for<kept>(frame, end_of<releaser>(size))) kept{std::move(rebound), memory};
            return frame;
        }
    }

    EX_INLINE static void deallocate(void* frame, std::size_t size) noexcept {
        const releaser custom = *std::launder(static_cast<releaser*>(address_for<releaser>(frame, size)));
        if (custom == nullptr) {
            block_cache::deallocate(frame, block_size_for(size));
        } else {
            custom(frame, size);
        }
    }

private:
    using releaser = void (*)(void* frame, std::size_t size) noexcept;

    /// This is large enough that the block is aligned.
    static constexpr std::size_t block_size_for(std::size_t size) noexcept {
        return size > block_cache::largest_plain ? end_of<releaser>(size)
                                                 : block_cache::largest_plain + sizeof(releaser);
    }

    struct alignas(std::max_align_t) unit {
        std::byte bytes[alignof(std::max_align_t)];
    };

    /// Where a frame came from.
    template <class Allocator>
    struct origin {
        Allocator allocator;
        unit* memory;
    };

    /// Where a `T` begins and ends if it is put after `size` bytes.
    template <class T>
    static constexpr std::size_t start_of(std::size_t size) noexcept {
        return (size + alignof(T) - 1) / alignof(T) * alignof(T);
    }
    template <class T>
    static constexpr std::size_t end_of(std::size_t size) noexcept {
        return start_of<T>(size) + sizeof(T);
    }
    template <class T>
    static void* address_for(void* frame, std::size_t size) noexcept {
        return static_cast<std::byte*>(frame) + start_of<T>(size);
    }

    template <class Origin>
    static constexpr std::size_t units_for(std::size_t size) noexcept {
        return start_of<unit>(end_of<Origin>(end_of<releaser>(size)) + block_cache::alignment) / sizeof(unit);
    }

    template <class Origin>
    static void release(void* frame, std::size_t size) noexcept {
        auto* kept = std::launder(static_cast<Origin*>(address_for<Origin>(frame, end_of<releaser>(size))));
        Origin from(std::move(*kept));
        kept->~Origin();
        std::allocator_traits<decltype(from.allocator)>::deallocate(from.allocator, from.memory,
                                                                    units_for<Origin>(size));
    }
};

}  // namespace ex::detail
