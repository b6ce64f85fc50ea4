// Memory for a task's frame. operator delete is told only the address and the size, so what else it needs is
// kept behind the frame: whether it came from an allocator of the user's, and if so the function that frees
// it and a copy of the allocator. Every frame is aligned to a cache line, whichever allocator it comes from.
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
            void* frame = frame_cache::allocate(end_of<bool>(size));
            ::new (address_for<bool>(frame, size)) bool(false);
            return frame;
        } else {
            using kept = origin<typename traits_for<unit, Allocator>::allocator_type>;
            static_assert(alignof(kept) <= alignof(unit), "a task's allocator must not be over-aligned");
            decltype(kept::allocator) rebound(allocator);
            unit* memory = traits_for<unit, Allocator>::allocate(rebound, units_for<kept>(size));
            void* frame = memory;
            std::size_t room = frame_cache::alignment;
            std::align(frame_cache::alignment, 1, frame, room);
            ::new (address_for<bool>(frame, size)) bool(true);
            const releaser undo = &release<kept>;  // nvcc cannot compile `new releaser(...)`
            ::new (address_for<releaser>(frame, end_of<bool>(size))) auto(undo);
            ::new (address_for<kept>(frame, end_of_releaser(size))) kept{std::move(rebound), memory};
            return frame;
        }
    }

    EX_INLINE static void deallocate(void* frame, std::size_t size) noexcept {
        if (!kept_at<bool>(frame, size)) return frame_cache::deallocate(frame, end_of<bool>(size));
        kept_at<releaser>(frame, end_of<bool>(size))(frame, size);
    }

private:
    using releaser = void (*)(void* frame, std::size_t size) noexcept;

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

    template <class T>
    EX_INLINE static T& kept_at(void* frame, std::size_t size) noexcept {
        return *std::launder(static_cast<T*>(address_for<T>(frame, size)));
    }

    static constexpr std::size_t end_of_releaser(std::size_t size) noexcept {
        return end_of<releaser>(end_of<bool>(size));
    }

    template <class Origin>
    static constexpr std::size_t units_for(std::size_t size) noexcept {
        return start_of<unit>(end_of<Origin>(end_of_releaser(size)) + frame_cache::alignment) / sizeof(unit);
    }

    template <class Origin>
    static void release(void* frame, std::size_t size) noexcept {
        auto& kept = kept_at<Origin>(frame, end_of_releaser(size));
        Origin from(std::move(kept));
        kept.~Origin();  // NOLINT(bugprone-use-after-move): it must still be destroyed
        std::allocator_traits<decltype(from.allocator)>::deallocate(from.allocator, from.memory,
                                                                    units_for<Origin>(size));
    }
};

}  // namespace ex::detail
