// Recycles the memory of coroutine frames and spawned operations, which come and go by the million.
#pragma once

#include <cstddef>
#include <new>

#include <ex/detail/config.hpp>
#include <ex/detail/exchange.hpp>
#include <ex/detail/spin_lock.hpp>

namespace ex::detail {

/// For each size a thread keeps a shelf of free blocks, and one full shelf to spare so that the ups and downs
/// of a recursion stay with it. A thread that frees more than it allocates hands full shelves to a shared
/// depot, from which the opposite kind of thread refills.
///
/// A thread holds at most 128 kB for each size that it uses, and the depot 512 kB. Under AddressSanitizer
/// nothing is kept, so that it sees every use after free.
class EX_PROCESS_WIDE block_cache {
public:
    static void* allocate(std::size_t size) {
        if (!is_cached(size)) return ::operator new(size);
        shelf& own = shelves[size_class(size)];
        if (own.top == nullptr) return allocate_slowly(size_class(size));
        ++own.room;
        return detail::exchange(own.top, own.top->next);
    }

    EX_HOT static void deallocate(void* memory, std::size_t size) noexcept {
        if (!is_cached(size)) return ::operator delete(memory);
        shelf& own = shelves[size_class(size)];
        if (own.room == 0) return deallocate_slowly(memory, size_class(size));
        --own.room;
        own.top = make_block(memory, own.top);
    }

private:
    static constexpr std::size_t granule = 64;
    static constexpr std::size_t size_classes = 32;
    static constexpr std::size_t shelf_bytes = 65'536;
    static constexpr std::size_t depot_size = 8;  // shelves of each size

    struct block {
        block* next;
        block* next_shelf;  // in the depot
    };

    struct shelf {
        block* top;
        std::size_t room;  // zero until the thread has arranged to clean up, and again once it has
    };

    struct thread_cleanup {
        ~thread_cleanup() {
            thread_has_ended = true;
            for (shelf& own : shelves) release(detail::exchange(own, {}).top);
            for (block*& spare : spares) release(detail::exchange(spare, nullptr));
        }
    };

    static constexpr bool is_cached(std::size_t size) noexcept {
        return !under_address_sanitizer && size <= granule * size_classes;
    }
    static constexpr std::size_t size_class(std::size_t size) noexcept { return (size - 1) / granule; }

    /// A margin keeps neighbours off one cache line, as they may end up with different threads. The smallest
    /// blocks go without: with one, malloc would no longer free them from another thread without a lock.
    static constexpr std::size_t block_size(std::size_t index) noexcept {
        return index == 0 ? granule : (index + 2) * granule;
    }
    static constexpr std::size_t shelf_size(std::size_t index) noexcept {
        return shelf_bytes / block_size(index);
    }

    /// False if it is too late in the thread's life to keep anything.
    static bool may_keep_blocks() noexcept {
        if (thread_has_ended) return false;
        static thread_local thread_cleanup cleanup;
        return true;
    }

    EX_COLD static void* allocate_slowly(std::size_t index) {
        block* full = detail::exchange(spares[index], nullptr);
        if (full == nullptr && may_keep_blocks()) full = take_from_depot(index);
        if (full == nullptr) return ::operator new(block_size(index));
        shelves[index] = {full->next, 1};
        return full;
    }

    EX_COLD static void deallocate_slowly(void* memory, std::size_t index) noexcept {
        if (!may_keep_blocks()) return ::operator delete(memory);
        const shelf fresh{make_block(memory, nullptr), shelf_size(index) - 1};
        block* full = detail::exchange(shelves[index], fresh).top;
        if (block* surplus = detail::exchange(spares[index], full)) give_to_depot(surplus, index);
    }

    static block* take_from_depot(std::size_t index) noexcept {
        if (depot[index].load(std::memory_order_relaxed) == nullptr) return nullptr;
        depot_lock.lock();
        block* full = depot[index].load(std::memory_order_relaxed);
        if (full != nullptr) {
            depot[index].store(full->next_shelf, std::memory_order_relaxed);
            --shelves_in_depot[index];
        }
        depot_lock.unlock();
        return full;
    }

    static void give_to_depot(block* full, std::size_t index) noexcept {
        depot_lock.lock();
        const bool has_room = shelves_in_depot[index] < depot_size;
        if (has_room) {
            ++shelves_in_depot[index];
            full->next_shelf = depot[index].load(std::memory_order_relaxed);
            depot[index].store(full, std::memory_order_relaxed);
        }
        depot_lock.unlock();
        if (!has_room) release(full);
    }

    static block* make_block(void* memory, block* next) noexcept {
        auto* made = ::new (memory) block;
        made->next = next;
        return made;
    }

    static void release(block* top) noexcept {
        while (top != nullptr) ::operator delete(detail::exchange(top, top->next));
    }

    static inline thread_local constinit shelf shelves[size_classes]{};
    static inline thread_local constinit block* spares[size_classes]{};  // each a full shelf, or null
    static inline thread_local constinit bool thread_has_ended = false;

    // The depot's atomics only allow a look without the lock; the lock does the ordering.
    static inline spin_lock depot_lock;
    static inline atomic<block*> depot[size_classes]{};
    static inline std::size_t shelves_in_depot[size_classes]{};
};

/// An allocator over block_cache.
template <class T>
struct recycling_allocator {
    using value_type = T;

    recycling_allocator() = default;
    template <class Other>
    explicit recycling_allocator(const recycling_allocator<Other>& /*other*/) noexcept {}

    static T* allocate(std::size_t count) {
        if constexpr (alignof(T) > alignof(std::max_align_t)) {
            return static_cast<T*>(::operator new(count * sizeof(T), std::align_val_t{alignof(T)}));
        } else {
            return static_cast<T*>(block_cache::allocate(count * sizeof(T)));
        }
    }

    static void deallocate(T* memory, [[maybe_unused]] std::size_t count) noexcept {
        if constexpr (alignof(T) > alignof(std::max_align_t)) {
            ::operator delete(memory, std::align_val_t{alignof(T)});
        } else {
            block_cache::deallocate(memory, count * sizeof(T));
        }
    }

    bool operator==(const recycling_allocator&) const = default;
};

}  // namespace ex::detail
