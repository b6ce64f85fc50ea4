// A stop source that lives inside its owner and never allocates: its callbacks are the nodes of its list.
#pragma once

#include <mutex>
#include <type_traits>
#include <utility>

#include <ex/detail/clock.hpp>
#include <ex/detail/config.hpp>
#include <ex/detail/intrusive_list.hpp>
#include <ex/detail/spin_lock.hpp>
#include <ex/detail/sync.hpp>
#include <ex/detail/trampoline.hpp>
#include <ex/stop/stop_token.hpp>

namespace ex {

class inplace_stop_source;
template <class Callback>
class inplace_stop_callback;

namespace detail {

template <class OuterToken>
class stop_relay;
template <class Token>
struct token_deadline;
class stop_slot;
class registered_callback;

/// What a stop callback returns to pass the request on to another source. An inplace_stop_source takes it
/// over, so that a chain of any length is a loop. If nobody does, the destructor makes the request.
class relayed_request {
public:
    explicit relayed_request(inplace_stop_source* target = nullptr) noexcept : target_(target) {}
    relayed_request(relayed_request&&) = delete;
    ~relayed_request();

    inplace_stop_source* take_over() noexcept { return std::exchange(target_, nullptr); }

private:
    inplace_stop_source* target_;
};

template <class Callback>
relayed_request call_stop_callback(Callback& callback) noexcept {
    if constexpr (std::is_same_v<decltype(std::move(callback)()), relayed_request>) {
        return std::move(callback)();
    } else {
        std::move(callback)();
        return relayed_request();
    }
}

struct stop_callback_node {
    relayed_request (*call)(stop_callback_node*) noexcept;
    stop_callback_node* next = nullptr;
    stop_callback_node* previous = nullptr;
};

}  // namespace detail

/// Refers to an inplace_stop_source, which must outlive its use. A default token refers to none.
class inplace_stop_token {
public:
    template <class Callback>
    using callback_type = inplace_stop_callback<Callback>;

    inplace_stop_token() = default;

    [[nodiscard]] bool stop_requested() const noexcept;
    [[nodiscard]] bool stop_possible() const noexcept { return source_ != nullptr; }
    void swap(inplace_stop_token& other) noexcept { source_ = std::exchange(other.source_, source_); }
    bool operator==(const inplace_stop_token&) const = default;

private:
    friend inplace_stop_source;
    friend detail::token_deadline<inplace_stop_token>;
    friend detail::stop_slot;
    friend detail::registered_callback;

    constexpr explicit inplace_stop_token(const inplace_stop_source* source) noexcept : source_(source) {}

    const inplace_stop_source* source_ = nullptr;
};

/// Makes stop requests. One of its own callbacks may destroy it, once no other callback is left.
class inplace_stop_source {
public:
    inplace_stop_source() noexcept = default;
    inplace_stop_source(inplace_stop_source&&) = delete;
    ~inplace_stop_source() { end_requests(); }

    [[nodiscard]] constexpr inplace_stop_token get_token() const noexcept { return inplace_stop_token(this); }
    static constexpr bool stop_possible() noexcept { return true; }

    [[nodiscard]] bool stop_requested() const noexcept {
        if (is_known_to_stop()) return true;
        if (!detail::has_come(deadline_)) return false;
        expire();
        return true;
    }

    /// Runs the callbacks on this thread. Only the first call does so, and only it returns true.
    bool request_stop() noexcept {
        request current;
        const bool is_first = begin(current);
        if (is_first) run_callbacks(current);
        return is_first;
    }

private:
    template <class OuterToken>
    friend class detail::stop_relay;
    friend detail::token_deadline<inplace_stop_token>;
    friend detail::intrusive_list<inplace_stop_source>;
    friend detail::stop_slot;
    friend detail::registered_callback;

    using node = detail::stop_callback_node;

    /// A source is `expired` once someone has seen its deadline pass. That runs no callback, since whoever
    /// looked may hold a lock: the request still follows, from the timer.
    enum class status : unsigned char { open, expired, requested };

    /// A call of request_stop() in progress. It lives on that call's stack.
    struct request {
        detail::thread::id thread = detail::current_thread();
        detail::intrusive_list<inplace_stop_source> path;  // the sources that it is in, the deepest first
    };

    // Acquire pairs with the release in begin().
    [[nodiscard]] EX_INLINE bool is_known_to_stop() const noexcept {
        return status_.load(std::memory_order_acquire) != status::open;
    }

    void expire() const noexcept {
        status expected = status::open;
        status_.compare_exchange_strong(expected, status::expired, std::memory_order_acquire);
    }

    /// False if stop has been requested already.
    bool begin(request& current) noexcept {
        const std::lock_guard guard(lock_);
        const bool is_first = status_.load(std::memory_order_relaxed) != status::requested;
        if (is_first) {
            request_ = &current;
            current.path.push_front(this);
            status_.store(status::requested, std::memory_order_release);
        }
        return is_first;
    }

    static void run_callbacks(request& current) noexcept {
        const detail::trampoline::wake_boundary boundary;
        while (inplace_stop_source* deepest = current.path.front()) deepest->run_next_callback(current);
    }

    void run_next_callback(request& current) noexcept {
        std::unique_lock guard(lock_);
        node* callback = callbacks_.pop_back();
        running_ = callback;
        if (callback == nullptr) return end_request();
        guard.unlock();
        // The callback may destroy this source. If it is a relay, it counts as running until the request is
        // back here, which keeps the source that it names alive.
        if (inplace_stop_source* inner = callback->call(callback).take_over()) inner->begin(current);
    }

    void end_request() noexcept { std::exchange(request_, nullptr)->path.remove(this); }

    /// False if stop has been requested already.
    EX_HOT bool try_add(node* callback) const noexcept {
        const std::lock_guard guard(lock_);
        const bool in_time = !is_known_to_stop();
        if (in_time) callbacks_.push_back(callback);
        return in_time;
    }

    bool has_callbacks() const noexcept {
        const std::lock_guard guard(lock_);
        return !callbacks_.empty();
    }

    EX_HOT void remove(node* callback) const noexcept {
        const std::lock_guard guard(lock_);
        if (callbacks_.contains(callback)) {
            callbacks_.remove(callback);
        } else {
            wait_if_running(callback);
        }
    }

    EX_COLD void wait_if_running(const node* callback) const noexcept {
        detail::backoff waiting;
        while (requested_elsewhere() && running_ == callback) pause_unlocked(waiting);
    }

    /// After this, no request_stop() that has begun touches the source again. One on another thread is
    /// waited for; one further up this thread's stack forgets the source.
    EX_HOT void end_requests() noexcept {
        if (is_known_to_stop()) dismiss_request();
    }

    EX_COLD void dismiss_request() noexcept {
        const std::lock_guard guard(lock_);
        detail::backoff waiting;
        while (requested_elsewhere()) pause_unlocked(waiting);
        if (request_ != nullptr) end_request();
    }

    bool requested_elsewhere() const noexcept {
        return request_ != nullptr && request_->thread != detail::current_thread();
    }

    void pause_unlocked(detail::backoff& waiting) const noexcept {
        lock_.unlock();
        waiting.pause();
        lock_.lock();
    }

    mutable detail::atomic<status> status_{status::open};
    mutable detail::spin_lock lock_;  // guards the next three members
    mutable detail::intrusive_list<node> callbacks_;
    request* request_ = nullptr;
    const node* running_ = nullptr;
    inplace_stop_source* next = nullptr;  // in the request's path, which only that thread touches
    inplace_stop_source* previous = nullptr;
    // That of the earliest timeout above. It is set before a token is polled.
    detail::time_point deadline_ = detail::never;
};

inline bool inplace_stop_token::stop_requested() const noexcept {
    return source_ != nullptr && source_->stop_requested();
}

inline detail::relayed_request::~relayed_request() {
    if (target_ != nullptr) target_->request_stop();
}

namespace detail {

/// A callback that knows in which source's list it is.
class registered_callback : protected stop_callback_node {
protected:
    /// If stop has been requested already, this makes the call, which may destroy the callback.
    EX_HOT void add_to(inplace_stop_token token) noexcept {
        source_ = token.source_;
        if (source_ == nullptr || source_->try_add(this)) return;
        source_ = nullptr;
        call(this);
    }

    EX_HOT void remove() noexcept {
        if (source_ != nullptr) std::exchange(source_, nullptr)->remove(this);
    }

private:
    const inplace_stop_source* source_ = nullptr;
};

}  // namespace detail

/// Calls `Callback` once when stop is requested: in the constructor, if it has been already. The
/// destructor waits for a call in progress on another thread. The callback may destroy this object.
template <class Callback>
class inplace_stop_callback : detail::registered_callback {
public:
    using callback_type = Callback;

    template <class Initializer>
        requires std::is_constructible_v<Callback, Initializer>
    EX_HOT explicit inplace_stop_callback(inplace_stop_token token, Initializer&& initializer) noexcept(
        std::is_nothrow_constructible_v<Callback, Initializer>)
        : callback_(std::forward<Initializer>(initializer)) {
        call = &run;
        add_to(token);
    }
    inplace_stop_callback(inplace_stop_callback&&) = delete;
    EX_HOT ~inplace_stop_callback() { remove(); }

private:
    static detail::relayed_request run(stop_callback_node* self) noexcept {
        return detail::call_stop_callback(static_cast<inplace_stop_callback*>(self)->callback_);
    }

    Callback callback_;
};

template <class Callback>
inplace_stop_callback(inplace_stop_token, Callback) -> inplace_stop_callback<Callback>;

}  // namespace ex
