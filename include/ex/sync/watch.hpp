// watch holds a value that changes now and then, such as a configuration, and tells those who follow it.
//
//     ex::watch<settings> current{load()};
//     current.set(load());                                   // a plain call, which never waits
//     auto changes = current.subscribe();
//     while (auto latest = co_await changes.next()) { ... }
//
// A subscriber that is slow skips to the latest value, and holds nobody up. Each value has a block of its
// own, so that it is copied and destroyed outside the lock.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <type_traits>
#include <utility>

#include <ex/core/errors/stream_mistakes.hpp>
#include <ex/detail/spin_lock.hpp>
#include <ex/kit/user_code.hpp>
#include <ex/kit/waiting_line.hpp>
#include <ex/kit/waiting_sender.hpp>

namespace ex {
namespace detail {

struct watch_next_t {};

template <class T>
struct watched_value {
    std::shared_ptr<const T> value;
    std::uint64_t version = 1;
};

template <class T>
struct watch_state {
    explicit watch_state(T&& first) : latest{std::make_shared<const T>(std::move(first))} {}

    [[nodiscard]] watched_value<T> read() const noexcept {
        const std::lock_guard guard(lock);
        return latest;
    }

    mutable spin_lock lock;
    watched_value<T> latest;
    bool closed = false;
    kit::waiting_line line;  // these have seen the latest
};

template <class T>
struct watch_position {
    std::shared_ptr<watch_state<T>> owner;
    std::uint64_t seen = 0;
};

/// It reads the value only when it completes, so it gets one that was set while it was being woken.
template <class T>
struct watch_request : kit::waiter {
    using signatures = kit::merge_t<completion_signatures<set_value_t(std::optional<T>), set_stopped_t()>,
                                    kit::exception_unless<std::is_nothrow_copy_constructible_v<T>>>;

    explicit watch_request(watch_position<T>* from) noexcept : owner(from->owner.get()), seen(from->seen) {
        if (owner == nullptr) kit::terminate_because("a subscription was read after it had been moved from");
    }

    watch_state<T>* owner;
    std::uint64_t& seen;

    kit::waiting_line& line() const noexcept { return owner->line; }

    bool attempt(kit::served_waiters& /*others*/) noexcept {
        if (seen == owner->latest.version && !owner->closed) return false;
        (void)try_claim();
        return true;
    }

    template <class Receiver>
    void send_to(Receiver& receiver) noexcept {
        kit::send_result_of(receiver, [this]() noexcept(std::is_nothrow_copy_constructible_v<T>) {
            const watched_value<T> found = owner->read();
            std::optional<T> item = found.version != seen ? std::optional<T>(*found.value) : std::nullopt;
            seen = found.version;
            return item;
        });
    }
};

}  // namespace detail

/// A value, and streams of its changes. Any threads may call it at once. Destroying it closes it, and its
/// subscriptions stay valid. Its state and each value are allocated. Beyond the standard.
template <class T>
class watch {
    static constexpr bool is_valid = detail::is_item<T> && std::is_copy_constructible_v<T>;
    static_assert(is_valid,
                  "watch<T> gives each reader a copy, so T must be copyable: try std::shared_ptr<const T>");
    using Item = detail::item_or_int_t<T, is_valid>;
    using state = detail::watch_state<Item>;

public:
    /// A stream whose first item is the present value. It can be copied and moved, but not while a call
    /// waits.
    class [[nodiscard]] subscription : public detail::refuses_for_loop {
    public:
        /// A sender of the latest value, once that is one which this stream has not given. After the last
        /// value of a watch that is closed, it sends an empty optional.
        kit::waiting_sender<detail::watch_next_t, detail::watch_request<Item>, detail::watch_position<Item>*>
        next() noexcept {
            return {&own_};
        }

    private:
        friend watch;
        explicit subscription(std::shared_ptr<state> shared) noexcept : own_{std::move(shared)} {}

        detail::watch_position<Item> own_;
    };

    watch()
        requires std::is_default_constructible_v<Item>
        : watch(Item()) {}
    explicit watch(Item first) : state_(std::make_shared<state>(std::move(first))) {}
    watch(watch&&) = delete;

    ~watch() { close(); }

    /// A copy of the value.
    [[nodiscard]] Item get() const { return *state_->read().value; }

    /// Replaces the value, and wakes the subscribers. False if the watch is closed, which then stays as it
    /// is.
    bool set(Item value) {
        std::shared_ptr<const Item> other = std::make_shared<const Item>(std::move(value));
        bool is_open = false;
        kit::change_and_wake(state_->lock, [&](kit::served_waiters& served) {
            is_open = !state_->closed;
            if (!is_open) return;
            state_->latest.value.swap(other);
            ++state_->latest.version;
            serve(served);
        });
        return is_open;
    }

    subscription subscribe() noexcept { return subscription(state_); }

    /// Ends each stream, once it has given the last value.
    void close() noexcept {
        kit::change_and_wake(state_->lock, [this](kit::served_waiters& served) {
            state_->closed = true;
            serve(served);
        });
    }

private:
    void serve(kit::served_waiters& served) noexcept {
        while (!state_->line.empty()) (void)served.add_first_of(state_->line).try_claim();
    }

    std::shared_ptr<state> state_;
};

}  // namespace ex
