// std::atomic, or the part of it that the library uses. In a debug build libstdc++ checks every memory order
// at run time, in code that is inlined at each use. That is slow to compile and to run, so with that library
// the compiler's own atomic operations, which std::atomic is made of, are called directly.
#pragma once

#include <atomic>

#include <ex/detail/config.hpp>

namespace ex::detail {

#ifndef __GLIBCXX__

using std::atomic;

#else

template <class T>
class atomic {
public:
    EX_INLINE constexpr atomic(T value = T()) noexcept : value_(value) {}  // NOLINT: implicit, as std's is
    atomic(atomic&&) = delete;

    EX_INLINE T load(std::memory_order order) const noexcept {
        T value;
        __atomic_load(&value_, &value, static_cast<int>(order));
        return value;
    }
    EX_INLINE void store(T value, std::memory_order order) noexcept {
        __atomic_store(&value_, &value, static_cast<int>(order));
    }
    EX_INLINE T exchange(T value, std::memory_order order) noexcept {
        T old;
        __atomic_exchange(&value_, &value, &old, static_cast<int>(order));
        return old;
    }

    EX_INLINE bool compare_exchange_weak(T& expected, T desired, std::memory_order success,
                                         std::memory_order failure) noexcept {
        return __atomic_compare_exchange(&value_, &expected, &desired, true, static_cast<int>(success),
                                         static_cast<int>(failure));
    }
    EX_INLINE bool compare_exchange_strong(T& expected, T desired, std::memory_order success,
                                           std::memory_order failure) noexcept {
        return __atomic_compare_exchange(&value_, &expected, &desired, false, static_cast<int>(success),
                                         static_cast<int>(failure));
    }
    EX_INLINE bool compare_exchange_weak(T& expected, T desired, std::memory_order order) noexcept {
        return compare_exchange_weak(expected, desired, order, on_failure(order));
    }
    EX_INLINE bool compare_exchange_strong(T& expected, T desired, std::memory_order order) noexcept {
        return compare_exchange_strong(expected, desired, order, on_failure(order));
    }

    EX_INLINE T fetch_add(T operand, std::memory_order order) noexcept {
        return __atomic_fetch_add(&value_, operand, static_cast<int>(order));
    }
    EX_INLINE T fetch_sub(T operand, std::memory_order order) noexcept {
        return __atomic_fetch_sub(&value_, operand, static_cast<int>(order));
    }
    EX_INLINE T fetch_or(T operand, std::memory_order order) noexcept {
        return __atomic_fetch_or(&value_, operand, static_cast<int>(order));
    }
    EX_INLINE T fetch_and(T operand, std::memory_order order) noexcept {
        return __atomic_fetch_and(&value_, operand, static_cast<int>(order));
    }

private:
    /// A comparison that fails writes nothing, so it cannot release.
    EX_INLINE static constexpr std::memory_order on_failure(std::memory_order order) noexcept {
        if (order == std::memory_order_acq_rel) return std::memory_order_acquire;
        return order == std::memory_order_release ? std::memory_order_relaxed : order;
    }

    alignas(sizeof(T)) T value_;
};

#endif

}  // namespace ex::detail
