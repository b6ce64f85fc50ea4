// channel carries items from any number of producers to any number of consumers, first in, first out.
//
//     ex::channel<job> jobs{16};
//     co_await jobs.send(item);                                        // waits while the channel is full
//     while (std::optional<job> item = co_await jobs.next()) { ... }   // until it is closed and empty
//
// A call that completes as stopped has had no effect. One that waited completes on its start scheduler.
#pragma once

#include <concepts>
#include <cstddef>
#include <exception>
#include <memory>
#include <optional>
#include <stdexcept>
#include <type_traits>
#include <utility>

#include <ex/streams/stream.hpp>
#include <ex/streams/waiting_sender.hpp>

namespace ex {

/// The error of a `send` to a channel that is closed, or is closed while the call waits.
struct channel_closed_error : std::exception {
    const char* what() const noexcept override { return "the channel is closed"; }
};

namespace detail {

struct channel_send_t {};
struct channel_next_t {};

/// A ring of items, and the two lines. All but the constructor and destructor need the lock.
template <class Item>
struct channel_state {
    explicit channel_state(std::size_t wanted)
        : capacity(wanted), slots(wanted == 0 ? 1 : wanted), ring(std::allocator<Item>().allocate(slots)) {}
    channel_state(channel_state&&) = delete;

    ~channel_state() {
        if (readers.is_in_use() || writers.is_in_use()) {
            detail::terminate_because("a channel was destroyed while a call was waiting on it");
        }
        while (size != 0) drop_first();
        std::allocator<Item>().deallocate(ring, slots);
    }

    /// With no capacity there is room only for an item that a reader is waiting for.
    [[nodiscard]] bool has_room() const noexcept {
        return size + writers.promises < slots && (capacity != 0 || !readers.empty());
    }
    [[nodiscard]] bool has_item() const noexcept { return size > readers.promises; }

    /// Not while an item is only promised: it may yet be left to another reader.
    [[nodiscard]] bool has_ended() const noexcept { return closed && size == 0; }

    void serve(woken_waiters& woken) noexcept {
        while (!readers.empty() && (has_item() || has_ended())) readers.promise_first(woken);
        while (!writers.empty() && (has_room() || closed)) writers.promise_first(woken);
    }

    void append(Item& item) {
        const std::size_t end = first + size;
        ::new (static_cast<void*>(ring + (end < slots ? end : end - slots))) Item(static_cast<Item&&>(item));
        ++size;
    }

    void drop_first() noexcept {
        ring[first].~Item();
        if (++first == slots) first = 0;
        --size;
    }

    spin_lock lock;
    bool closed = false;
    std::size_t capacity;
    std::size_t slots;
    Item* ring;
    std::size_t first = 0;
    std::size_t size = 0;
    waiting_line readers;
    waiting_line writers;
};

/// Moves an item in or out. If that throws, the channel is as it was and the call fails.
template <class Item>
struct item_mover {
    static constexpr bool nothrow = nothrow_storable<Item>;

    template <class Move>
    void guard(Move move) noexcept {
        if constexpr (nothrow) {
            move();
        } else {
            error = detail::catch_exception(move);
        }
    }

    template <class Receiver>
    bool reports_failure([[maybe_unused]] Receiver& receiver) noexcept {
        if constexpr (!nothrow) {
            if (error) return ex::set_error(std::move(receiver), std::move(error)), true;
        }
        return false;
    }

    EX_NO_UNIQUE_ADDRESS std::conditional_t<nothrow, no_data, std::exception_ptr> error;
};

template <class Item>
struct send_request : item_mover<Item> {
    using signatures =
        merge_t<completion_signatures<set_value_t(), set_error_t(channel_closed_error), set_stopped_t()>,
                exception_unless<nothrow_storable<Item>>>;

    channel_state<Item>* owner;
    Item item;
    bool refused = false;

    waiting_line& line() const noexcept { return owner->writers; }

    bool attempt() noexcept {
        refused = owner->closed;
        if (refused) return true;
        if (!owner->has_room()) return false;
        this->guard([this] { owner->append(item); });
        return true;
    }

    [[nodiscard]] bool succeeded() const noexcept { return !refused; }
    static void result() noexcept {}

    template <class Receiver>
    void send_to(Receiver& receiver) noexcept {
        if (refused) {
            ex::set_error(std::move(receiver), channel_closed_error());
        } else if (!this->reports_failure(receiver)) {
            ex::set_value(std::move(receiver));
        }
    }
};

template <class Item>
struct next_request : item_mover<Item> {
    using signatures = merge_t<completion_signatures<set_value_t(std::optional<Item>), set_stopped_t()>,
                               exception_unless<nothrow_storable<Item>>>;

    explicit next_request(channel_state<Item>* channel) noexcept : owner(channel) {}

    channel_state<Item>* owner;
    std::optional<Item> item;

    waiting_line& line() const noexcept { return owner->readers; }

    bool attempt() noexcept {
        if (!owner->has_item()) return owner->has_ended();
        this->guard([this] {
            item.emplace(static_cast<Item&&>(owner->ring[owner->first]));
            owner->drop_first();
        });
        return true;
    }

    static bool succeeded() noexcept { return true; }
    std::optional<Item> result() noexcept { return static_cast<std::optional<Item>&&>(item); }

    template <class Receiver>
    void send_to(Receiver& receiver) noexcept {
        if (!this->reports_failure(receiver)) ex::set_value(std::move(receiver), std::move(item));
    }
};

/// A count from the user, which may be of a signed type.
template <std::integral Count>
std::size_t not_negative(Count count, const char* complaint) {
    if (std::cmp_less(count, 0)) detail::throw_exception(std::invalid_argument(complaint));
    return static_cast<std::size_t>(count);
}

}  // namespace detail

/// A bounded queue that is a stream. Any threads may call it at once, and it must outlive their calls. Only
/// the constructor allocates. Items are moved under a lock, so moving one should be quick. Beyond the
/// standard.
template <class Item>
class channel {
    static_assert(std::is_same_v<Item, std::decay_t<Item>> && detail::storable<Item>,
                  "channel<T> needs a T that can be moved, and that is not a reference, const or void");
    using send_request = detail::send_request<Item>;

public:
    /// With a capacity of zero, a send waits for a reader. A negative one throws std::invalid_argument.
    template <std::integral Count>
    explicit channel(Count capacity)
        : state_(detail::not_negative(capacity, "ex::channel: the capacity is negative")) {}

    /// A sender that adds the item once there is room, or fails with channel_closed_error.
    detail::waiting_sender<detail::channel_send_t, send_request, send_request> send(Item item) noexcept(
        detail::nothrow_storable<Item>) {
        return {{}, {}, {{}, &state_, static_cast<Item&&>(item)}};
    }

    /// A sender of the oldest item, or of an empty optional once the channel is closed and empty.
    detail::waiting_sender<detail::channel_next_t, detail::next_request<Item>, detail::channel_state<Item>*>
    next() noexcept {
        return {{}, {}, &state_};
    }

    /// Refuses further items, and those that wait for room. What is in the channel can still be read.
    void close() noexcept {
        detail::woken_waiters woken;
        state_.lock.lock();
        state_.closed = true;
        state_.serve(woken);
        state_.lock.unlock();
        woken.wake();
    }

private:
    detail::channel_state<Item> state_;
};

}  // namespace ex
