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
#include <optional>
#include <type_traits>
#include <utility>

#include <ex/core/errors/stream_mistakes.hpp>
#include <ex/detail/exceptions.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/user_code.hpp>
#include <ex/kit/waiting_line.hpp>
#include <ex/sync/channel_calls.hpp>
#include <ex/sync/item_queue.hpp>

namespace ex {

namespace detail {

struct channel_send_t {};
struct channel_next_t {};

/// A queue of items, and the two lines. Readers wait only while the queue is empty, and writers only while it
/// has no room, so a new call cannot get ahead of them. All but the constructor and destructor need the lock.
template <class Item>
struct channel_state {
    using item_type = Item;
    using cell = typename item_queue<Item>::cell;
    using reader = next_request<channel_state>;
    using writer = send_request<channel_state>;
    static constexpr bool nothrow = kit::nothrow_storable<Item>;

    explicit channel_state(std::size_t capacity) : items(capacity) {}

    ~channel_state() {
        if (!readers.empty() || !writers.empty()) {
            kit::terminate_because(
                "a channel was destroyed while a call was waiting on it; if it is a local of the body of a "
                "with_scope, declare it before that call");
        }
    }

    EX_FLAT bool try_next(reader& call, kit::served_waiters& served) noexcept {
        if (items.empty() && !closed) return items.capacity() == 0 && meet(call, writers, served);
        read(call, served);
        if (!writers.empty()) serve(served);
        return true;
    }

    template <class Writer>
    EX_FLAT bool try_send(Writer& call, kit::served_waiters& served) noexcept {
        if (!items.has_room() && !closed) return items.capacity() == 0 && meet(call, readers, served);
        write(call);
        if (!readers.empty()) serve(served);
        return true;
    }

    void close(kit::served_waiters& served) noexcept {
        closed = true;
        serve(served);
    }

    void serve(kit::served_waiters& served) noexcept {
        for (;;) {
            if (!readers.empty() && (closed || !items.empty())) {
                read(served.add_first_of<reader>(readers), served);
            } else if (!writers.empty() && (closed || items.has_room())) {
                write(served.add_first_of<writer>(writers));
            } else {
                return;
            }
        }
    }

    EX_INLINE void reuse(cell& emptied) noexcept { items.give_back(emptied); }

    mutable patient_lock lock;
    bool closed = false;
    item_queue<Item> items;
    kit::waiting_line readers;
    kit::waiting_line writers;

private:
    void read(reader& call, kit::served_waiters& served) noexcept {
        if (!call.try_claim() || items.empty()) return;
        call.guard([&] {
            call.item.emplace(static_cast<Item&&>(items.front()));
            call.rest.destroy(*this, items.pop(), served);
        });
    }

    template <class Writer>
    void write(Writer& call) noexcept {
        call.refused = closed;
        if (call.try_claim() && !closed) call.guard([&] { items.push(call.take()); });
    }

    /// With no capacity, a call takes effect together with the first on the other side that still can.
    template <class Call>
    EX_COLD static bool meet(Call& call, kit::waiting_line& others, kit::served_waiters& served) noexcept {
        for (kit::waiter* after = others.front(); after != nullptr;) {
            kit::waiter& other = *std::exchange(after, after->next);
            if (call.own_claim.is_rival_of(other.own_claim)) continue;
            const claim::outcome outcome = call.own_claim.take_with(other.own_claim);
            call.lacks_claim = outcome == claim::outcome::this_refused;
            if (call.lacks_claim) return true;
            served.add(*others.remove(&other));
            other.lacks_claim = outcome == claim::outcome::other_refused;
            if (other.lacks_claim) continue;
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
    template <class Writer>
    static void pass(Writer& from, reader& to) noexcept {
        from.guard([&] { to.item.emplace(from.take()); });
        if constexpr (!nothrow) to.error = from.error;
    }
};

}  // namespace detail

/// A bounded queue that is a stream. Any threads may call it at once, and it must outlive their calls. Only
/// the constructor allocates. Items are moved under a lock, so moving one should be quick. Beyond the
/// standard.
template <class T>
class channel : public detail::refuses_for_loop {
    static_assert(detail::is_item<T>,
                  "channel<T> needs a T that can be moved, and is not a reference, const or void. For a "
                  "signal with no data, use ex::event, or a channel of an empty struct");
    using Item = detail::item_or_int_t<T>;
    using state = detail::channel_state<Item>;
    using send_sender = detail::awaitable_waiting_sender<detail::channel_send_t, detail::send_request<state>,
                                                         detail::send_arguments<state>>;

public:
    /// With a capacity of zero, a send waits for a reader. A negative one throws std::invalid_argument.
    template <std::integral Count>
    explicit channel(Count capacity)
        : state_(detail::count_of_at_least(0, capacity, "ex::channel: the capacity is negative")) {}

    template <class Why = why::expected_the_capacity_in_braces_such_as_16>
    channel() = delete;

    /// A sender that adds the item once there is room, or fails with channel_closed_error.
    send_sender send(Item&& item) noexcept(kit::nothrow_storable<Item>) {
        return {detail::send_arguments<state>{&state_, static_cast<Item&&>(item)}};
    }
    send_sender send(const Item& item) noexcept(kit::nothrow_storable<const Item&, Item>)
        requires std::is_copy_constructible_v<Item>
    {
        return {detail::send_arguments<state>{&state_, item}};
    }

    /// A sender of the oldest item, or of an empty optional once the channel is closed and empty.
    detail::awaitable_waiting_sender<detail::channel_next_t, detail::next_request<state>, state*>
    next() noexcept {
        return {&state_};
    }

    /// Adds the item if that needs no wait. If the channel is full or closed, the item stays as it was.
    template <std::convertible_to<Item> Source = Item>
    [[nodiscard]] bool try_send(Source&& item) {
        return detail::try_sending(state_, std::forward<Source>(item));
    }

    /// The oldest item, if there is one now.
    [[nodiscard]] std::optional<Item> try_next() {
        typename state::reader call(&state_);
        detail::try_call(call);
        return std::move(call.item);
    }

    /// Refuses further items, and those that wait for room. What is in the channel can still be read.
    void close() noexcept {
        kit::change_and_wake(state_.lock, [this](kit::served_waiters& served) { state_.close(served); });
    }

    /// How many items it holds at this moment. Those of sends that are waiting do not count.
    [[nodiscard]] std::size_t size() const noexcept {
        const std::lock_guard guard(state_.lock);
        return state_.items.size();
    }

    /// If this is true and then try_next() gives nothing, there will never be another item.
    [[nodiscard]] bool is_closed() const noexcept {
        const std::lock_guard guard(state_.lock);
        return state_.closed;
    }

    // The rest only refuse mistakes.

    template <class Other, class Mistake = detail::item_refusal_t<channel, Item, Other>>
    auto send(Other&& other);
    template <class Other, class Mistake = detail::item_refusal_t<channel, Item, Other>>
    auto try_send(Other&& other);
    template <class Why = detail::const_mistake>
    auto send(const Item& item) const;
    template <class Other, class Why = detail::const_mistake>
    auto try_send(Other&& other) const;
    template <class Why = detail::const_mistake>
    auto next() const;
    template <class Why = detail::const_mistake>
    auto try_next() const;
    template <class Why = detail::const_mistake>
    auto close() const;

private:
    state state_;
};

}  // namespace ex
