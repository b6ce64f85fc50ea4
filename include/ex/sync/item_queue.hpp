// The buffer of a channel.
#pragma once

#include <cstddef>
#include <memory>
#include <new>
#include <utility>

#include <ex/detail/config.hpp>

namespace ex::detail {

/// A queue with a fixed number of places. A place that has left the queue is not free until it is given back,
/// which may happen in any order, so this is a list and not a ring.
template <class Item>
class item_queue {
public:
    struct place {
        place() noexcept {}  // NOLINT: the item is built later
        ~place() {}          // NOLINT(modernize-use-equals-default): the union would delete it

        void destroy_item() noexcept { item.~Item(); }

        place* next;
        union {
            char bytes;  // gives the address without asking Item for it
            Item item;
        };
    };

    explicit item_queue(std::size_t capacity)
        : places_(capacity != 0 ? std::allocator<place>().allocate(capacity) : nullptr),
          capacity_(capacity) {}

    item_queue(item_queue&&) = delete;

    ~item_queue() {
        while (!empty()) pop().destroy_item();
        if (places_ != nullptr) std::allocator<place>().deallocate(places_, capacity_);
    }

    [[nodiscard]] EX_INLINE std::size_t capacity() const noexcept { return capacity_; }
    [[nodiscard]] EX_INLINE bool empty() const noexcept { return first_ == nullptr; }
    [[nodiscard]] EX_INLINE bool has_room() const noexcept {
        return free_ != nullptr || ever_used_ != capacity_;
    }
    [[nodiscard]] EX_INLINE Item& front() const noexcept { return first_->item; }

    /// If building the item throws, the queue is as it was.
    template <class Source>
    EX_INLINE void push(Source&& source) {
        if (free_ == nullptr) give_back(*::new (static_cast<void*>(places_ + ever_used_++)) place);
        place* const added = free_;
        ::new (static_cast<void*>(&added->bytes)) Item(static_cast<Source&&>(source));
        free_ = added->next;
        added->next = nullptr;
        (first_ == nullptr ? first_ : last_->next) = added;
        last_ = added;
    }

    EX_INLINE place& pop() noexcept {
        place& taken = *first_;
        first_ = taken.next;
        return taken;
    }

    EX_INLINE void give_back(place& emptied) noexcept {
        emptied.next = free_;
        free_ = &emptied;
    }

private:
    place* places_;
    std::size_t capacity_;
    std::size_t ever_used_ = 0;  // the rest of the memory has not been touched
    place* free_ = nullptr;
    place* first_ = nullptr;
    place* last_ = nullptr;
};

}  // namespace ex::detail
