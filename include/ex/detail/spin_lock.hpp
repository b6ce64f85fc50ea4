#pragma once

#include <ex/detail/config.hpp>
#include <ex/detail/sync.hpp>

namespace ex::detail {

/// Guards a few pointer writes. Unlocking is one store, so the next owner may destroy the lock at once.
template <bool IsPatient>
class basic_spin_lock {
public:
    EX_HOT void lock() noexcept {
        if (!try_lock()) wait_and_lock();
    }

    // Acquire pairs with the release in unlock().
    EX_INLINE bool try_lock() noexcept { return !locked_.exchange(true, std::memory_order_acquire); }

    EX_INLINE void unlock() noexcept { locked_.store(false, std::memory_order_release); }

private:
    EX_COLD void wait_and_lock() noexcept {
        backoff waiting;
        while (locked_.load(std::memory_order_relaxed) || !try_lock())
            IsPatient ? waiting.pause_for_longer() : waiting.pause();
    }

    atomic<bool> locked_{false};
};

using spin_lock = basic_spin_lock<false>;

/// For what the tasks of several cores use in tight loops, such as a channel. The cores then take it in runs.
using patient_lock = basic_spin_lock<true>;

}  // namespace ex::detail
