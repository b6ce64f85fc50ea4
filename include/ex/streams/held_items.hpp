// The items that the work behind a spawned_stream has taken, until someone reads them.
//
// An item is put here at once and for good, so it survives whatever happens to the work. Only the wait that
// follows, until the item has been read, can be cancelled. That wait is what holds a source back.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include <ex/coroutines/waiting_awaiter.hpp>
#include <ex/detail/allocated.hpp>
#include <ex/detail/block_cache.hpp>
#include <ex/detail/intrusive_list.hpp>
#include <ex/detail/spin_lock.hpp>

namespace ex::detail {

struct until_read_t {};

/// Each item has a block of its own, so none is moved or destroyed under the lock.
template <class Item>
class held_items {
    struct node {
        explicit node(Item&& given) : item(std::move(given)) {}

        std::optional<Item> item;
        node* next = nullptr;
        node* previous = nullptr;
    };

    struct node_deleter {
        void operator()(node* unwanted) const noexcept {
            detail::delete_with(recycling_allocator<node>(), unwanted);
        }
    };

    struct ticket {
        held_items* owner;
        std::uint64_t number;
    };

    struct producer : plain_request, ticket {
        explicit producer(ticket given) noexcept : ticket(given) {}

        kit::waiting_line& line() const noexcept { return this->owner->producers_; }
        bool attempt(kit::served_waiters& /*others*/) const noexcept {
            return this->number <= this->owner->read_;
        }
    };

public:
    /// The request of a read, which sends an empty optional after close() and the last item.
    struct reader : kit::waiter {
        using signatures = completion_signatures<set_value_t(std::optional<Item>), set_stopped_t()>;

        explicit reader(held_items* from) noexcept : owner(from) {}

        held_items* owner;
        std::unique_ptr<node, node_deleter> taken;

        kit::waiting_line& line() const noexcept { return owner->readers_; }

        bool attempt(kit::served_waiters& others) noexcept {
            if (!owner->can_be_read()) return false;
            if (try_claim() && !owner->items_.empty()) taken.reset(owner->take(others));
            return true;
        }

        template <class Receiver>
        void send_to(Receiver& receiver) noexcept {
            std::optional<Item> none;
            ex::set_value(std::move(receiver), std::move(taken ? taken->item : none));
        }
    };

    held_items() = default;
    held_items(held_items&&) = delete;

    ~held_items() {
        while (node* first = items_.pop_front()) node_deleter()(first);
    }

    /// Adds the item now. The sender completes when it has been read.
    kit::waiting_sender<until_read_t, producer, ticket> add(Item&& item) {
        node* const added = detail::new_with<node>(recycling_allocator<node>(), std::move(item));
        ticket own{this, 0};
        kit::change_and_wake(lock, [&](kit::served_waiters& served) {
            items_.push_back(added);
            own.number = ++added_;
            serve_readers(served);
        });
        return {ticket(own)};
    }

    void close() noexcept {
        kit::change_and_wake(lock, [this](kit::served_waiters& served) {
            is_closed_ = true;
            serve_readers(served);
        });
    }

    spin_lock lock;  // guards the rest

private:
    [[nodiscard]] bool can_be_read() const noexcept { return is_closed_ || !items_.empty(); }

    void serve_readers(kit::served_waiters& served) noexcept {
        while (!readers_.empty() && can_be_read()) served.add_first_of<reader>(readers_).attempt(served);
    }

    node* take(kit::served_waiters& served) noexcept {
        ++read_;
        kit::waiter* each = producers_.front();  // nearly always the one, if it has begun to wait
        while (each != nullptr && static_cast<producer*>(each)->number != read_) each = each->next;
        if (each != nullptr) served.add(*producers_.remove(each));
        return items_.pop_front();
    }

    bool is_closed_ = false;
    std::uint64_t added_ = 0;
    std::uint64_t read_ = 0;
    intrusive_list<node> items_;
    kit::waiting_line readers_;
    kit::waiting_line producers_;
};

}  // namespace ex::detail
