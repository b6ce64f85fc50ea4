#pragma once

#include <ex/detail/sync.hpp>

namespace ex::detail {

/// Guards a few pointer writes. Unlocking is one store, so the next owner may destroy the lock at once.
class spin_lock {
public:
    void lock() noexcept {
        if (!try_lock()) wait_and_lock();
    }

    // Acquire pairs with the release in unlock().
    bool try_lock() noexcept { return !locked_.exchange(true, std::memory_order_acquire); }

    void unlock() noexcept { locked_.store(false, std::memory_order_release); }

private:
    void wait_and_lock() noexcept {
        backoff waiting;
        while (locked_.load(std::memory_order_relaxed) || !try_lock()) waiting.pause();
    }

    atomic<bool> locked_{false};
};

}  // namespace ex::detail
