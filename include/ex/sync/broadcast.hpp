// broadcast gives a copy of each item to every subscriber, in the order in which they were sent.
//
//     ex::broadcast<price> prices{16};
//     auto mine = prices.subscribe();                    // a stream of what is sent from now on
//     co_await prices.send(latest);                      // waits while some subscriber is 16 items behind
//     while (auto item = co_await mine.next()) { ... }
//
// The slowest subscriber sets the pace, so none ever misses an item.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include <ex/core/errors/stream_mistakes.hpp>
#include <ex/detail/exceptions.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/user_code.hpp>
#include <ex/kit/waiting_line.hpp>
#include <ex/sync/channel_calls.hpp>

namespace ex {
namespace detail {

struct broadcast_send_t {};
struct broadcast_next_t {};

/// The items that some subscriber has yet to read, in a ring. They are numbered in the order of sending, and
/// a subscriber is just the number of its next one. All but the constructor and destructor need the lock.
template <class Item>
struct broadcast_state {
    using item_type = Item;
    using writer = send_request<broadcast_state>;

    /// Its last reader is counted until it has destroyed the item.
    struct cell {
        void destroy_item() noexcept { item.reset(); }

        kit::slot<Item> item;
        std::size_t readers_left = 0;
    };

    static constexpr bool nothrow = (kit::nothrow_storable<Item, const Item&>);

    struct subscriber {
        broadcast_state* owner;
        std::uint64_t position;
    };

    struct reader : next_request<broadcast_state> {
        explicit reader(subscriber* from) noexcept
            : next_request<broadcast_state>(from->owner), position(from->position) {}
        std::uint64_t& position;
    };

    explicit broadcast_state(std::size_t capacity) : ring(capacity) {}

    ~broadcast_state() {
        if (subscribers != 0) kit::terminate_because("a broadcast was destroyed while it had a subscriber");
    }

    bool try_next(next_request<broadcast_state>& call, kit::served_waiters& served) noexcept {
        if (!read(static_cast<reader&>(call), served)) return false;
        serve(served);
        return true;
    }

    template <class Writer>
    bool try_send(Writer& call, kit::served_waiters& served) noexcept {
        if ((is_full() || !writers.empty()) && !closed) return false;
        write(call, served);
        return true;
    }

    void close(kit::served_waiters& served) noexcept {
        closed = true;
        serve_readers(served);
        serve(served);
    }

    /// This takes the lock itself, and releases it to destroy an item.
    void unsubscribe(std::uint64_t position) noexcept {
        kit::change_and_wake(lock, [&](kit::served_waiters& served) {
            --subscribers;
            for (const std::uint64_t last = end; position != last; ++position) {
                cell& unread = at(position);
                if (unread.readers_left == 1) {
                    lock.unlock();
                    unread.destroy_item();
                    lock.lock();
                }
                --unread.readers_left;
            }
            serve(served);
        });
    }

    void serve(kit::served_waiters& served) noexcept {
        while (!writers.empty() && (closed || !is_full()))
            write(served.add_first_of<writer>(writers), served);
    }

    static void reuse(cell& emptied) noexcept { emptied.readers_left = 0; }

    patient_lock lock;
    bool closed = false;
    std::size_t subscribers = 0;
    std::uint64_t end = 0;  // the number of the next item to be sent
    std::vector<cell> ring;
    kit::waiting_line readers;  // these have read everything
    kit::waiting_line writers;

private:
    cell& at(std::uint64_t position) noexcept {
        return ring[static_cast<std::size_t>(position % ring.size())];
    }

    [[nodiscard]] bool is_full() noexcept { return at(end).readers_left != 0; }

    /// False if the call has to wait. The last to read an item gets the original.
    bool read(reader& call, kit::served_waiters& served) noexcept {
        if (call.position == end && !closed) return false;
        if (!call.try_claim() || call.position == end) return true;
        call.guard([&] {
            cell& next = at(call.position);
            if (next.readers_left == 1) {
                call.item.emplace(std::move(next.item.get()));
                call.rest.destroy(*this, next, served);
            } else {
                call.item.emplace(std::as_const(next.item.get()));
                --next.readers_left;
            }
            ++call.position;
        });
        return true;
    }

    template <class Writer>
    void write(Writer& call, kit::served_waiters& served) noexcept {
        call.refused = closed;
        if (!call.try_claim() || closed) return;
        call.guard([&] {
            if (subscribers == 0) return;
            at(end).item.emplace(call.take());
            at(end++).readers_left = subscribers;
        });
        serve_readers(served);
    }

    void serve_readers(kit::served_waiters& served) noexcept {
        for (kit::waiter* after = readers.front(); after != nullptr;) {
            auto& call = static_cast<reader&>(*std::exchange(after, after->next));
            if (read(call, served)) served.add(*readers.remove(&call));
        }
    }
};

}  // namespace detail

/// A bounded queue in which every subscriber gets every item. Any threads may call it at once, and it must
/// outlive their calls and the subscriptions. Only the constructor allocates. Items are copied under a lock,
/// so copying one should be quick. Beyond the standard.
template <class T>
class broadcast {
    static constexpr bool is_valid = detail::is_item<T> && std::is_copy_constructible_v<T>;
    static_assert(
        is_valid,
        "broadcast<T> gives each subscriber a copy, so T must be copyable: try std::shared_ptr<const T>");
    using Item = detail::item_or_int_t<T, is_valid>;
    using state = detail::broadcast_state<Item>;

public:
    /// A stream of the items that are sent while it exists. It can be moved, but not while a call waits.
    class [[nodiscard]] subscription : public detail::refuses_for_loop {
    public:
        subscription(subscription&& other) noexcept : own_(std::exchange(other.own_, {})) {}

        subscription& operator=(subscription other) noexcept {
            std::swap(own_, other.own_);
            return *this;
        }

        /// What it has not read no longer holds the senders back.
        ~subscription() {
            if (own_.owner != nullptr) own_.owner->unsubscribe(own_.position);
        }

        /// A sender of the next item, or of an empty optional once the broadcast is closed and all is read.
        detail::awaitable_waiting_sender<detail::broadcast_next_t, typename state::reader,
                                         typename state::subscriber*>
        next() noexcept {
            return {&own()};
        }

        /// The next item, if there is one now.
        [[nodiscard]] std::optional<Item> try_next() {
            typename state::reader call(&own());
            detail::try_call(call);
            return std::move(call.item);
        }

    private:
        friend broadcast;
        explicit subscription(typename state::subscriber given) noexcept : own_(given) {}

        typename state::subscriber& own() noexcept {
            if (own_.owner == nullptr)
                kit::terminate_because("a subscription was read after it had been moved from");
            return own_;
        }

        typename state::subscriber own_;
    };

    /// `capacity` is how far a subscriber may fall behind. Below 1 it throws std::invalid_argument.
    template <std::integral Count>
    explicit broadcast(Count capacity)
        : state_(detail::count_of_at_least(1, capacity, "ex::broadcast: the capacity must be at least 1")) {}

    template <class Why = why::expected_the_capacity_in_braces_such_as_16>
    broadcast() = delete;

    /// Begins with the next item to be sent.
    subscription subscribe() noexcept {
        const std::lock_guard guard(state_.lock);
        ++state_.subscribers;
        return subscription({&state_, state_.end});
    }

    /// A sender that gives the item to all who are subscribed then, once there is room. It fails with
    /// channel_closed_error.
    detail::awaitable_waiting_sender<detail::broadcast_send_t, detail::send_request<state>,
                                     detail::send_arguments<state>>
    send(Item item) noexcept(kit::nothrow_storable<Item>) {
        return {detail::send_arguments<state>{&state_, std::move(item)}};
    }

    /// Sends the item if that needs no wait. If the broadcast is full or closed, the item stays as it was.
    template <std::convertible_to<Item> Source = Item>
    [[nodiscard]] bool try_send(Source&& item) {
        return detail::try_sending(state_, std::forward<Source>(item));
    }

    template <class Other, class Mistake = detail::item_refusal_t<broadcast, Item, Other>>
    auto send(Other&& other);
    template <class Other, class Mistake = detail::item_refusal_t<broadcast, Item, Other>>
    auto try_send(Other&& other);

    /// Refuses further items, and those that wait for room. What was sent before can still be read.
    void close() noexcept {
        kit::change_and_wake(state_.lock, [this](kit::served_waiters& served) { state_.close(served); });
    }

private:
    state state_;
};

}  // namespace ex
