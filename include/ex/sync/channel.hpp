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

#include <ex/coroutines/waiting_awaiter.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/user_code.hpp>
#include <ex/kit/waiting_line.hpp>

namespace ex {

/// The error of a `send` to a channel that is closed, or is closed while the call waits.
struct channel_closed_error : std::exception {
    const char* what() const noexcept override { return "the channel is closed"; }
};

namespace detail {

struct channel_send_t {};
struct channel_next_t {};

template <class Item>
struct channel_state;

/// A call that moves an item in or out. If that throws, the channel is as it was and the call fails.
template <class Item>
struct channel_call : kit::waiter {
    static constexpr bool nothrow = kit::nothrow_storable<Item>;

    explicit channel_call(channel_state<Item>* channel) noexcept : owner(channel) {}

    template <class Move>
    EX_INLINE void guard(Move move) noexcept {
        if constexpr (nothrow) {
            move();
        } else {
            error = kit::catch_exception(move);
        }
    }

    template <class Receiver>
    bool reports_failure([[maybe_unused]] Receiver& receiver) noexcept {
        if constexpr (!nothrow) {
            if (error) return ex::set_error(std::move(receiver), std::move(error)), true;
        }
        return false;
    }

    channel_state<Item>* owner;
    EX_NO_UNIQUE_ADDRESS std::conditional_t<nothrow, kit::no_data, std::exception_ptr> error;
};

template <class Item>
struct send_arguments {
    channel_state<Item>* owner;
    Item item;
};

template <class Item>
struct send_request : channel_call<Item> {
    using signatures =
        kit::merge_t<completion_signatures<set_value_t(), set_error_t(channel_closed_error), set_stopped_t()>,
                     kit::exception_unless<kit::nothrow_storable<Item>>>;

    template <decays_to<send_arguments<Item>> Arguments>
    explicit send_request(Arguments&& arguments)
        : channel_call<Item>(arguments.owner), item(static_cast<Arguments&&>(arguments).item) {}

    Item item;
    bool refused = false;

    kit::waiting_line& line() const noexcept { return this->owner->writers; }
    bool attempt(kit::served_waiters& others) noexcept { return this->owner->try_send(*this, others); }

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
struct next_request : channel_call<Item> {
    using signatures = kit::merge_t<completion_signatures<set_value_t(std::optional<Item>), set_stopped_t()>,
                                    kit::exception_unless<kit::nothrow_storable<Item>>>;

    using channel_call<Item>::channel_call;

    std::optional<Item> item;

    kit::waiting_line& line() const noexcept { return this->owner->readers; }
    bool attempt(kit::served_waiters& others) noexcept { return this->owner->try_next(*this, others); }

    static bool succeeded() noexcept { return true; }
    std::optional<Item> result() noexcept { return static_cast<std::optional<Item>&&>(item); }

    template <class Receiver>
    void send_to(Receiver& receiver) noexcept {
        if (!this->reports_failure(receiver)) ex::set_value(std::move(receiver), std::move(item));
    }
};

/// A ring of items, and the two lines. Readers wait only while the ring is empty, and writers only while it
/// is full, so a new call cannot get ahead of them. All but the constructor and destructor need the lock.
template <class Item>
struct channel_state {
    using reader = next_request<Item>;
    using writer = send_request<Item>;

    explicit channel_state(std::size_t wanted)
        : capacity(wanted), ring(wanted != 0 ? std::allocator<Item>().allocate(wanted) : nullptr) {}
    channel_state(channel_state&&) = delete;

    ~channel_state() {
        if (!readers.empty() || !writers.empty()) {
            kit::terminate_because("a channel was destroyed while a call was waiting on it");
        }
        while (size != 0) drop_first();
        if (ring != nullptr) std::allocator<Item>().deallocate(ring, capacity);
    }

    bool try_next(reader& call, kit::served_waiters& served) noexcept {
        if (size == 0 && !closed) return capacity == 0 && meet(call, writers, served);
        read(call);
        while (size != capacity && !writers.empty()) write(serve_first<writer>(writers, served));
        return true;
    }

    bool try_send(writer& call, kit::served_waiters& served) noexcept {
        if (size == capacity && !closed) return capacity == 0 && meet(call, readers, served);
        write(call);
        while (size != 0 && !readers.empty()) read(serve_first<reader>(readers, served));
        return true;
    }

    void close(kit::served_waiters& served) noexcept {
        closed = true;
        while (!readers.empty()) read(serve_first<reader>(readers, served));
        while (!writers.empty()) write(serve_first<writer>(writers, served));
    }

    spin_lock lock;
    bool closed = false;
    std::size_t capacity;
    Item* ring;
    std::size_t first = 0;
    std::size_t size = 0;
    kit::waiting_line readers;
    kit::waiting_line writers;

private:
    template <class Call>
    static Call& serve_first(kit::waiting_line& line, kit::served_waiters& served) noexcept {
        served.add(*line.front());
        return static_cast<Call&>(*line.pop_front());
    }

    void read(reader& call) noexcept {
        if (!call.try_claim() || size == 0) return;
        call.guard([&] {
            call.item.emplace(static_cast<Item&&>(ring[first]));
            drop_first();
        });
    }

    void write(writer& call) noexcept {
        call.refused = closed;
        if (!call.try_claim() || closed) return;
        call.guard([&] {
            const std::size_t end = first + size;
            Item* const place = ring + (end < capacity ? end : end - capacity);
            ::new (static_cast<void*>(place)) Item(static_cast<Item&&>(call.item));
            ++size;
        });
    }

    void drop_first() noexcept {
        ring[first].~Item();
        if (++first == capacity) first = 0;
        --size;
    }

    /// With no capacity, a call takes effect together with the first on the other side that still can.
    template <class Call>
    static bool meet(Call& call, kit::waiting_line& others, kit::served_waiters& served) noexcept {
        for (kit::waiter* after = others.front(); after != nullptr;) {
            kit::waiter& other = *std::exchange(after, after->next);
            if (call.own_claim.is_rival_of(other.own_claim)) continue;
            const claim::outcome outcome = call.own_claim.take_with(other.own_claim);
            call.is_stopped = outcome == claim::outcome::this_lost;
            if (call.is_stopped) return true;
            served.add(*others.remove(&other));
            other.is_stopped = outcome == claim::outcome::other_lost;
            if (other.is_stopped) continue;
            if constexpr (std::is_same_v<Call, reader>) {
                pass(static_cast<writer&>(other), call);
            } else {
                pass(call, static_cast<reader&>(other));
            }
            return true;
        }
        return false;
    }

    /// If the move throws, both calls fail.
    static void pass(writer& from, reader& to) noexcept {
        from.guard([&] { to.item.emplace(static_cast<Item&&>(from.item)); });
        if constexpr (!reader::nothrow) to.error = from.error;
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
    static_assert(std::is_same_v<Item, std::decay_t<Item>> && kit::storable<Item>,
                  "channel<T> needs a T that can be moved, and that is not a reference, const or void");

public:
    /// With a capacity of zero, a send waits for a reader. A negative one throws std::invalid_argument.
    template <std::integral Count>
    explicit channel(Count capacity)
        : state_(detail::not_negative(capacity, "ex::channel: the capacity is negative")) {}

    /// A sender that adds the item once there is room, or fails with channel_closed_error.
    detail::awaitable_waiting_sender<detail::channel_send_t, detail::send_request<Item>,
                                     detail::send_arguments<Item>>
    send(Item item) noexcept(kit::nothrow_storable<Item>) {
        return {detail::send_arguments<Item>{&state_, static_cast<Item&&>(item)}};
    }

    /// A sender of the oldest item, or of an empty optional once the channel is closed and empty.
    detail::awaitable_waiting_sender<detail::channel_next_t, detail::next_request<Item>,
                                     detail::channel_state<Item>*>
    next() noexcept {
        return {&state_};
    }

    /// Refuses further items, and those that wait for room. What is in the channel can still be read.
    void close() noexcept {
        kit::served_waiters served;
        {
            const std::lock_guard guard(state_.lock);
            state_.close(served);
        }
        served.wake();
    }

private:
    detail::channel_state<Item> state_;
};

}  // namespace ex
