// The count of work in a scope, and the calls of join and wait that wait for it to reach zero.
#pragma once

#include <cstddef>
#include <limits>
#include <utility>

#include <ex/detail/exceptions.hpp>
#include <ex/detail/intrusive_list.hpp>
#include <ex/detail/spin_lock.hpp>
#include <ex/detail/sync.hpp>
#include <ex/detail/trampoline.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/user_code.hpp>
#include <ex/kit/waiting_line.hpp>

namespace ex::detail {

/// The count and the state share one atomic word, so associating and releasing take no lock.
///
/// Work is mostly spawned on one core and ends on another. Until somebody waits, nobody needs to know when
/// the count reaches zero. So until then the work that ends is counted apart, and the two cores share
/// nothing.
class scope_counter {
    static constexpr std::size_t used = 1;
    static constexpr std::size_t closed = 2;
    static constexpr std::size_t joining = 4;
    static constexpr std::size_t joined = 8;
    static constexpr std::size_t watched = 16;  // there may be a call in `line`
    static constexpr std::size_t whole = 32;    // the work that ended apart has been taken off
    static constexpr std::size_t one = 64;
    static constexpr std::size_t merged = 1;  // in `ended_`

public:
    /// Half of what would fit, because joins borrow from the count too.
    static constexpr std::size_t max_associations = (std::numeric_limits<std::size_t>::max)() / one / 2;

    scope_counter() noexcept = default;
    scope_counter(scope_counter&&) = delete;

    ~scope_counter() {
        const std::size_t state = state_.load(std::memory_order_acquire);
        if ((state & used) != 0 && (state & joined) == 0) {
            kit::terminate_because("a scope was used and then destroyed without being joined");
        }
    }

    [[nodiscard]] bool try_acquire() noexcept {
        std::size_t state = state_.load(std::memory_order_relaxed);
        do {
            if (is_serving_line(state)) state = wait_until_served();
            if (state / one == max_associations / 2) merge_counts();  // or ended work would fill it up
            if ((state & closed) != 0 || has_ended(state) || state / one >= max_associations) return false;
        } while (!state_.compare_exchange_weak(state, (state + one) | used, std::memory_order_relaxed));
        return true;
    }

    /// Each piece of work releases its effects here, and whoever ends the join acquires them all.
    void release() noexcept {
        if (is_merged() || (ended_.fetch_add(one, std::memory_order_release) & merged) != 0) subtract(one);
    }

    void close() noexcept { state_.fetch_or(closed, std::memory_order_relaxed); }

    /// Returns true if there is nothing to wait for. Otherwise `joiner` is run when the count reaches zero.
    [[nodiscard]] bool join(kit::job& joiner) noexcept {
        merge_counts();
        std::size_t state = state_.load(std::memory_order_acquire);
        for (backoff waiting; (state & joined) == 0;) {
            if (has_ended(state) || is_serving_line(state)) {
                // wake_waiters() is still reading this object, which our completion might destroy.
                waiting.pause();
                state = state_.load(std::memory_order_acquire);
            } else if (state < one) {
                if (state_.compare_exchange_weak(state, state | joining | joined, std::memory_order_acquire))
                    break;
            } else if (state_.compare_exchange_weak(state, (state + one) | joining,
                                                    std::memory_order_acquire)) {
                // The count just taken keeps the join from ending before the waiter is on the list.
                joiner.next = waiters_.exchange(&joiner, std::memory_order_relaxed);
                release();
                return false;
            }
        }
        return true;
    }

    /// From now on there is one count. The acquire pairs with the release of the work that has ended so far.
    void merge_counts() noexcept {
        if (is_merged()) return;
        const std::size_t ended = ended_.fetch_or(merged, std::memory_order_acquire);
        if ((ended & merged) != 0) return;
        if (ended != 0) {
            subtract(ended - whole);  // which also sets that bit
        } else {
            state_.fetch_or(whole, std::memory_order_relaxed);
        }
    }

    /// The count at some moment during the call.
    [[nodiscard]] std::size_t size() const noexcept {
        for (backoff waiting;; waiting.pause()) {
            const std::size_t ended = ended_.load(std::memory_order_acquire);
            const std::size_t state = state_.load(std::memory_order_acquire);
            if ((state & whole) != 0) return state / one;
            if ((ended & merged) == 0 && ended_.load(std::memory_order_relaxed) == ended)
                return (state - ended) / one;
        }
    }

    /// Under the lock, and after merge_counts(). If it returns false, the caller must join the line.
    [[nodiscard]] bool is_empty_or_watch() noexcept {
        std::size_t state = state_.load(std::memory_order_acquire);
        while (state >= one &&
               !state_.compare_exchange_weak(state, state | watched, std::memory_order_acquire)) {
        }
        return state < one;
    }

    spin_lock lock;
    kit::waiting_line line;

private:
    void subtract(std::size_t count) noexcept {
        const std::size_t state = state_.fetch_sub(count, std::memory_order_acq_rel) - count;
        if (state < one && (state & (watched | joining)) != 0) wake_waiters(state);
    }

    [[nodiscard]] bool is_merged() const noexcept {
        return (ended_.load(std::memory_order_relaxed) & merged) != 0;
    }

    static constexpr bool has_ended(std::size_t state) noexcept {
        return state < one && (state & joining) != 0;
    }

    /// The count has reached zero, and the line has yet to hear. Until it has, the count stays there, so that
    /// only one thread at a time is in wake_waiters().
    static constexpr bool is_serving_line(std::size_t state) noexcept {
        return state < one && (state & watched) != 0;
    }

    EX_COLD std::size_t wait_until_served() noexcept {
        for (backoff waiting;; waiting.pause()) {
            const std::size_t state = state_.load(std::memory_order_relaxed);
            if (!is_serving_line(state)) return state;
        }
    }

    EX_COLD void wake_waiters(std::size_t state) noexcept {
        kit::served_waiters waits;
        for (const std::lock_guard guard(lock); !line.empty();) waits.add(*line.pop_front());
        intrusive_list<kit::job> joins;
        joins.append_stack(waiters_.load(std::memory_order_relaxed));

        // The last use of this object: it sets `joined` if a join has ended, and clears `watched`. The
        // release pairs with the acquire of a later join.
        state_.fetch_add((has_ended(state) ? joined : 0) - (state & watched), std::memory_order_release);
        waits.wake();
        const trampoline::wake_boundary boundary;
        while (kit::job* each = joins.pop_front()) each->run();
    }

    atomic<std::size_t> state_{0};
    atomic<kit::job*> waiters_{nullptr};
    // Gaps and not alignas, which would make every scope and whatever holds one over-aligned.
    [[maybe_unused]] std::byte gap_before_[cache_line]{};
    atomic<std::size_t> ended_{0};
    [[maybe_unused]] std::byte gap_after_[cache_line]{};
};

/// One unit of a scope_counter's count, or none.
class counted_association {
public:
    counted_association() = default;
    counted_association(counted_association&& other) noexcept
        : counter_(std::exchange(other.counter_, nullptr)) {}
    counted_association& operator=(counted_association other) noexcept {
        counter_ = std::exchange(other.counter_, counter_);
        return *this;
    }
    ~counted_association() {
        if (counter_ != nullptr) counter_->release();
    }

    static counted_association try_with(scope_counter* counter) noexcept {
        counted_association result;
        if (counter != nullptr && counter->try_acquire()) result.counter_ = counter;
        return result;
    }

    explicit operator bool() const noexcept { return counter_ != nullptr; }
    [[nodiscard]] counted_association try_associate() const noexcept { return try_with(counter_); }

private:
    scope_counter* counter_ = nullptr;
};

}  // namespace ex::detail
