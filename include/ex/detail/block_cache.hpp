// Recycles the memory of coroutine frames and spawned operations, which come and go by the million.
#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <new>
#include <utility>

#include <ex/detail/config.hpp>
#include <ex/detail/process.hpp>
#include <ex/detail/spin_lock.hpp>

namespace ex::detail {

struct free_block {
    free_block* next;
    free_block* next_list;  // among the shared lists
};

struct free_list {
    free_block* top;
    std::size_t room;  // zero until the thread has arranged to clean up, and again once it has
};

/// For each size a thread keeps a list of free blocks, and one full list to spare so that the ups and downs
/// of a recursion stay with it. A thread that frees more than it allocates shares its full lists, and the
/// opposite kind of thread takes them.
///
/// A thread holds at most 128 kB for each size that it uses, and 512 kB more are shared. Under
/// AddressSanitizer nothing is kept, so that it sees every use after free. Nor is it where a thread could not
/// free it on leaving.
template <bool IsAligned>
class EX_PROCESS_WIDE basic_block_cache {
public:
    /// Of the blocks, if they are `IsAligned`. Otherwise they are as operator new gives them.
    static constexpr std::size_t alignment = 64;

    static void* allocate(std::size_t size) {
        if constexpr (under_address_sanitizer) return ::operator new(size, std::align_val_t{alignment});
        if (!is_cached(size)) return new_block(size_class(size));
        free_list& own = lists[size_class(size)];
        if (own.top == nullptr) return allocate_slowly(size_class(size));
        ++own.room;
        return std::exchange(own.top, own.top->next);
    }

    EX_HOT static void deallocate(void* memory, std::size_t size) noexcept {
        if constexpr (under_address_sanitizer) return ::operator delete(memory, std::align_val_t{alignment});
        if (!is_cached(size)) return delete_block(memory, size_class(size));
        free_list& own = lists[size_class(size)];
        if (own.room == 0) return deallocate_slowly(memory, size_class(size));
        --own.room;
        own.top = make_block(memory, own.top);
    }

private:
    static constexpr std::size_t granule = 64;
    /// Room to align a block, which is faster than asking malloc to, and a byte behind it to say how far it
    /// was moved.
    static constexpr std::size_t margin = IsAligned ? alignment - __STDCPP_DEFAULT_NEW_ALIGNMENT__ + 1 : 0;
    static constexpr std::size_t size_classes = 128;
    static constexpr std::size_t list_bytes = 65'536;
    static constexpr std::size_t most_shared = 8;  // lists of each size

    using block = free_block;

    struct thread_cleanup {
        ~thread_cleanup() {
            thread_has_ended = true;
            for (std::size_t index = 0; index < size_classes; ++index) {
                release(std::exchange(lists[index], {}).top, index);
                release(std::exchange(spares[index], nullptr), index);
            }
        }
    };

    static constexpr bool is_cached(std::size_t size) noexcept {
        return can_clean_up_at_thread_exit && size_class(size) < size_classes;
    }

    /// Allocators keep a word of their own beside a block, so this leaves room for it.
    static constexpr std::size_t block_size(std::size_t index) noexcept {
        return (index + 1) * granule - sizeof(void*);
    }
    static constexpr std::size_t size_class(std::size_t size) noexcept {
        return (size + margin + sizeof(void*) - 1) / granule;
    }

    static constexpr std::size_t list_size(std::size_t index) noexcept {
        return list_bytes / block_size(index);
    }

    static void* new_block(std::size_t index) {
        auto* const memory = static_cast<unsigned char*>(::operator new(block_size(index)));
        if constexpr (!IsAligned) return memory;
        const std::size_t skipped = -reinterpret_cast<std::uintptr_t>(memory) % alignment;  // NOLINT
        memory[skipped + block_size(index) - margin] = static_cast<unsigned char>(skipped);
        return memory + skipped;
    }

    static void delete_block(void* unwanted, std::size_t index) noexcept {
        auto* const bytes = static_cast<unsigned char*>(unwanted);
        ::operator delete(IsAligned ? bytes - bytes[block_size(index) - margin] : bytes);
    }

    /// False if it is too late in the thread's life to keep anything.
    static bool may_keep_blocks() noexcept {
        if (thread_has_ended) return false;
        static thread_local thread_cleanup cleanup;
        free_at_fork<&lock_shared, &unlock_shared>::ensure();
        return true;
    }

    static void lock_shared() noexcept { shared_lock.lock(); }
    static void unlock_shared() noexcept { shared_lock.unlock(); }

    EX_COLD static void* allocate_slowly(std::size_t index) {
        block* full = std::exchange(spares[index], nullptr);
        if (full == nullptr && may_keep_blocks()) full = take_shared(index);
        if (full == nullptr) return new_block(index);
        lists[index] = {full->next, 1};
        return full;
    }

    EX_COLD static void deallocate_slowly(void* memory, std::size_t index) noexcept {
        if (!may_keep_blocks()) return delete_block(memory, index);
        const free_list fresh{make_block(memory, nullptr), list_size(index) - 1};
        block* full = std::exchange(lists[index], fresh).top;
        block* surplus = std::exchange(spares[index], full);
        if (surplus != nullptr && !try_share(surplus, index)) release(surplus, index);
    }

    static block* take_shared(std::size_t index) noexcept {
        if (shared[index].load(std::memory_order_relaxed) == nullptr || !shared_lock.try_lock())
            return nullptr;
        const std::lock_guard guard(shared_lock, std::adopt_lock);
        block* full = shared[index].load(std::memory_order_relaxed);
        if (full != nullptr) {
            shared[index].store(full->next_list, std::memory_order_relaxed);
            --shared_count[index];
        }
        return full;
    }

    static bool try_share(block* full, std::size_t index) noexcept {
        if (!shared_lock.try_lock()) return false;
        const std::lock_guard guard(shared_lock, std::adopt_lock);
        if (shared_count[index] == most_shared) return false;
        ++shared_count[index];
        full->next_list = shared[index].load(std::memory_order_relaxed);
        shared[index].store(full, std::memory_order_relaxed);
        return true;
    }

    static block* make_block(void* memory, block* next) noexcept {
        auto* made = ::new (memory) block;
        made->next = next;
        return made;
    }

    static void release(block* top, std::size_t index) noexcept {
        while (top != nullptr) delete_block(std::exchange(top, top->next), index);
    }

    static inline thread_local constinit free_list lists[size_classes]{};
    static inline thread_local constinit block* spares[size_classes]{};  // each a full list, or null
    static inline thread_local constinit bool thread_has_ended = false;

    // These atomics only allow a look without the lock; the lock does the ordering. Only fork waits for it,
    // since allocating is quicker than that.
    static inline spin_lock shared_lock;
    static_assert(sizeof(atomic<block*>) != 0);  // or nvcc takes the type below to be incomplete
    static inline atomic<block*> shared[size_classes]{};
    static inline std::size_t shared_count[size_classes]{};
};

using block_cache = basic_block_cache<false>;

/// A coroutine is not told what its locals need, so its frame is aligned to a cache line.
using frame_cache = basic_block_cache<true>;

/// An allocator over block_cache.
template <class T>
struct recycling_allocator {
    using value_type = T;

    recycling_allocator() = default;
    template <class Other>
    recycling_allocator(const recycling_allocator<Other>& /*other*/) noexcept {}  // NOLINT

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
