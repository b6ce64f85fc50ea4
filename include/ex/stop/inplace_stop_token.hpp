// A stop source that lives inside its owner and never allocates: its callbacks are the nodes of its list.
#pragma once

#include <concepts>
#include <type_traits>
#include <utility>

#include <ex/detail/config.hpp>
#include <ex/detail/exchange.hpp>
#include <ex/detail/intrusive_list.hpp>
#include <ex/detail/job.hpp>
#include <ex/detail/spin_lock.hpp>
#include <ex/detail/sync.hpp>
#include <ex/stop/stop_token.hpp>

namespace ex {

class inplace_stop_source;

template <class Callback>
class inplace_stop_callback;

namespace detail {
template <class OuterToken>
class stop_relay;
}  // namespace detail

/// Refers to an inplace_stop_source, which must outlive its use. A default token refers to none.
class inplace_stop_token {
public:
    template <class Callback>
    using callback_type = inplace_stop_callback<Callback>;

    inplace_stop_token() = default;

    [[nodiscard]] bool stop_requested() const noexcept;
    [[nodiscard]] bool stop_possible() const noexcept { return source_ != nullptr; }
    void swap(inplace_stop_token& other) noexcept { source_ = detail::exchange(other.source_, source_); }
    bool operator==(const inplace_stop_token&) const = default;

private:
    friend inplace_stop_source;
    template <class Callback>
    friend class inplace_stop_callback;

    constexpr explicit inplace_stop_token(const inplace_stop_source* source) noexcept : source_(source) {}

    const inplace_stop_source* source_ = nullptr;
};

/// Makes stop requests. One of its own callbacks may destroy it, once no other callback is left.
class inplace_stop_source {
public:
    inplace_stop_source() noexcept = default;
    inplace_stop_source(inplace_stop_source&&) = delete;
    ~inplace_stop_source() { settle(); }

    [[nodiscard]] constexpr inplace_stop_token get_token() const noexcept { return inplace_stop_token(this); }
    static constexpr bool stop_possible() noexcept { return true; }

    // Acquire pairs with the release in request_stop().
    [[nodiscard]] bool stop_requested() const noexcept { return requested_.load(std::memory_order_acquire); }

    /// Runs the callbacks on this thread. Only the first call does so, and only it returns true.
    bool request_stop() noexcept {
        lock_.lock();
        if (requested_.load(std::memory_order_relaxed)) {
            lock_.unlock();
            return false;
        }
        request current;
        request_ = &current;
        requested_.store(true, std::memory_order_release);
        while (detail::job* callback = callbacks_.pop_back()) {
            current.running = callback;
            lock_.unlock();
            callback->run();
            if (current.source_is_gone) return true;
            lock_.lock();
        }
        request_ = nullptr;
        lock_.unlock();
        return true;
    }

private:
    template <class Callback>
    friend class inplace_stop_callback;
    template <class OuterToken>
    friend class detail::stop_relay;

    /// A call of request_stop() in progress. It lives on that call's stack.
    struct request {
        detail::thread_id thread = detail::current_thread();
        const detail::job* running = nullptr;
        bool source_is_gone = false;
    };

    /// False if stop has been requested already.
    EX_HOT bool try_add(detail::job* callback) const noexcept {
        lock_.lock();
        const bool in_time = !requested_.load(std::memory_order_relaxed);
        if (in_time) callbacks_.push_back(callback);
        lock_.unlock();
        return in_time;
    }

    bool has_callbacks() const noexcept {
        lock_.lock();
        const bool any = !callbacks_.empty();
        lock_.unlock();
        return any;
    }

    EX_HOT void remove(detail::job* callback) const noexcept {
        lock_.lock();
        if (callbacks_.contains(callback)) {
            callbacks_.remove(callback);
        } else {
            wait_if_running(callback);
        }
        lock_.unlock();
    }

    EX_COLD void wait_if_running(const detail::job* callback) const noexcept {
        detail::backoff waiting;
        while (requested_elsewhere() && request_->running == callback) pause_unlocked(waiting);
    }

    /// After this, no request_stop() that has begun touches the source again. One on another thread is
    /// waited for; one further up this thread's stack is told to leave.
    EX_HOT void settle() noexcept {
        if (stop_requested()) dismiss_request();
    }

    EX_COLD void dismiss_request() noexcept {
        lock_.lock();
        detail::backoff waiting;
        while (requested_elsewhere()) pause_unlocked(waiting);
        if (request_ != nullptr) detail::exchange(request_, nullptr)->source_is_gone = true;
        lock_.unlock();
    }

    bool requested_elsewhere() const noexcept {
        return request_ != nullptr && request_->thread != detail::current_thread();
    }

    void pause_unlocked(detail::backoff& waiting) const noexcept {
        lock_.unlock();
        waiting.pause();
        lock_.lock();
    }

    detail::atomic<bool> requested_{false};
    mutable detail::spin_lock lock_;  // guards the two members below
    mutable detail::intrusive_list<detail::job> callbacks_;
    request* request_ = nullptr;
};

inline bool inplace_stop_token::stop_requested() const noexcept {
    return source_ != nullptr && source_->stop_requested();
}

/// Calls `Callback` once when stop is requested: in the constructor, if it has been already. The
/// destructor waits for a call in progress on another thread. The callback may destroy this object.
template <class Callback>
class inplace_stop_callback : detail::job {
public:
    using callback_type = Callback;

    template <class Initializer>
        requires std::is_constructible_v<Callback, Initializer>
    EX_HOT explicit inplace_stop_callback(inplace_stop_token token, Initializer&& initializer) noexcept(
        std::is_nothrow_constructible_v<Callback, Initializer>)
        : job(&call), callback_(std::forward<Initializer>(initializer)), source_(token.source_) {
        if (source_ != nullptr && !source_->try_add(this)) {
            source_ = nullptr;
            call(this);
        }
    }

    inplace_stop_callback(inplace_stop_callback&&) = delete;

    EX_HOT ~inplace_stop_callback() {
        if (source_ != nullptr) source_->remove(this);
    }

private:
    static void call(job* self) noexcept {
        std::move(static_cast<inplace_stop_callback*>(self)->callback_)();
    }

    Callback callback_;
    const inplace_stop_source* source_;
};

template <class Callback>
inplace_stop_callback(inplace_stop_token, Callback) -> inplace_stop_callback<Callback>;

}  // namespace ex
