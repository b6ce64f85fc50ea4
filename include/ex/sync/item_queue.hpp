// The buffer of a channel.
#pragma once

#include <cstddef>
#include <memory>
#include <new>
#include <type_traits>

#include <ex/detail/config.hpp>

namespace ex::detail {

/// A queue with a fixed number of cells, for items that need no destroying. A cell is free as soon as its
/// item has been read.
template <class Item>
class item_ring {
public:
    using cell = Item;

    explicit item_ring(std::size_t capacity)
        : ring_(capacity != 0 ? std::allocator<Item>().allocate(capacity) : nullptr), capacity_(capacity) {}
    item_ring(item_ring&&) = delete;

    ~item_ring() {
        if (ring_ != nullptr) std::allocator<Item>().deallocate(ring_, capacity_);
    }

    [[nodiscard]] EX_INLINE std::size_t capacity() const noexcept { return capacity_; }
    [[nodiscard]] std::size_t size() const noexcept { return size_; }
    [[nodiscard]] EX_INLINE bool empty() const noexcept { return size_ == 0; }
    [[nodiscard]] EX_INLINE bool has_room() const noexcept { return size_ != capacity_; }
    [[nodiscard]] EX_INLINE Item& front() const noexcept { return ring_[first_]; }

    /// If building the item throws, the queue is as it was.
    template <class Source>
    EX_INLINE void push(Source&& source) {
        const std::size_t end = first_ + size_;
        ::new (static_cast<void*>(ring_ + (end < capacity_ ? end : end - capacity_)))
            Item(static_cast<Source&&>(source));
        ++size_;
    }

    EX_INLINE cell& pop() noexcept {
        cell& taken = front();
        if (++first_ == capacity_) first_ = 0;
        --size_;
        return taken;
    }

    EX_INLINE static void give_back(cell& /*emptied*/) noexcept {}

private:
    Item* ring_;
    std::size_t capacity_;
    std::size_t first_ = 0;
    std::size_t size_ = 0;
};

/// The same for other items. A cell is not free until what is left in it has been destroyed and it is given
/// back. That may happen in any order, so this is a list, which is slower to share between cores.
template <class Item>
class item_list {
public:
    struct cell {
        cell() noexcept {}  // NOLINT: the item is built later
        ~cell() {}          // NOLINT(modernize-use-equals-default): the union would delete it

        void destroy_item() noexcept { item.~Item(); }

        cell* next;
        union {
            char bytes;  // gives the address without asking Item for it
            Item item;
        };
    };

    explicit item_list(std::size_t capacity)
        : cells_(capacity != 0 ? std::allocator<cell>().allocate(capacity) : nullptr), capacity_(capacity) {}

    item_list(item_list&&) = delete;

    ~item_list() {
        while (!empty()) pop().destroy_item();
        if (cells_ != nullptr) std::allocator<cell>().deallocate(cells_, capacity_);
    }

    [[nodiscard]] EX_INLINE std::size_t capacity() const noexcept { return capacity_; }
    [[nodiscard]] std::size_t size() const noexcept { return size_; }
    [[nodiscard]] EX_INLINE bool empty() const noexcept { return first_ == nullptr; }
    [[nodiscard]] EX_INLINE bool has_room() const noexcept {
        return free_ != nullptr || ever_used_ != capacity_;
    }
    [[nodiscard]] EX_INLINE Item& front() const noexcept { return first_->item; }

    template <class Source>
    EX_INLINE void push(Source&& source) {
        if (free_ == nullptr) give_back(*::new (static_cast<void*>(cells_ + ever_used_++)) cell);
        cell* const added = free_;
        ::new (static_cast<void*>(&added->bytes)) Item(static_cast<Source&&>(source));
        free_ = added->next;
        added->next = nullptr;
        (first_ == nullptr ? first_ : last_->next) = added;
        last_ = added;
        ++size_;
    }

    EX_INLINE cell& pop() noexcept {
        cell& taken = *first_;
        first_ = taken.next;
        --size_;
        return taken;
    }

    EX_INLINE void give_back(cell& emptied) noexcept {
        emptied.next = free_;
        free_ = &emptied;
    }

private:
    cell* cells_;
    std::size_t capacity_;
    std::size_t ever_used_ = 0;  // the rest of the memory has not been touched
    std::size_t size_ = 0;
    cell* free_ = nullptr;
    cell* first_ = nullptr;
    cell* last_ = nullptr;
};

template <class Item>
using item_queue =
    std::conditional_t<std::is_trivially_destructible_v<Item>, item_ring<Item>, item_list<Item>>;

}  // namespace ex::detail
