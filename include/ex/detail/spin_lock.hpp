#pragma once

#include <ex/detail/config.hpp>
#include <ex/detail/life_mark.hpp>
#include <ex/detail/sync.hpp>

namespace ex::detail {

/// Guards a few pointer writes. Unlocking is one store, so the next owner may destroy the lock at once.
class spin_lock {
public:
    EX_HOT void lock() noexcept {
        if (!try_lock()) wait_and_lock();
    }

    // Acquire pairs with the release in unlock().
    EX_INLINE bool try_lock() noexcept { return !locked_.exchange(true, std::memory_order_acquire); }

    /// Looks first, so a try that fails does not take the cache line from the owner.
    bool try_lock_if_free() noexcept { return !locked_.load(std::memory_order_relaxed) && try_lock(); }

    EX_INLINE void unlock() noexcept { locked_.store(false, std::memory_order_release); }

protected:
    atomic<bool> locked_{false};

private:
    EX_COLD void wait_and_lock() noexcept {
        for (backoff waiting; !try_lock_if_free();) waiting.pause();
    }
};

/// The lock of what tasks share, such as a channel. They may use that in tight loops, so a core that finds
/// it taken waits for longer, and the cores take it in runs.
///
/// It stays locked once it is destroyed. So a late use takes the slow path, where a check costs nothing.
class patient_lock : public spin_lock {
public:
    patient_lock() = default;
    patient_lock(patient_lock&&) = delete;
    ~patient_lock() { locked_.store(true, std::memory_order_relaxed); }

    EX_HOT void lock() noexcept {
        if (!try_lock()) wait_and_lock();
    }

private:
    EX_COLD void wait_and_lock() noexcept {
        for (backoff waiting; !try_lock_if_free(); waiting.pause_for_longer()) {
            life_.check(
                "a channel, a lock or an event was used after it was destroyed; if it is a local of the body "
                "of a with_scope, declare it before that call");
        }
    }

    life_mark life_;
};

}  // namespace ex::detail
