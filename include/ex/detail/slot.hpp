#pragma once

#include <new>

#include <ex/detail/config.hpp>

namespace ex::detail {

/// Room for one object that is built later and never moves, such as an operation or a stop callback.
template <class T>
class slot {
public:
    EX_INLINE slot() noexcept {}  // NOLINT(modernize-use-equals-default): the union would delete it
    slot(slot&&) = delete;
    EX_INLINE ~slot() {
        if (full_) value_.~T();
    }

    template <class... Args>
    EX_INLINE T& emplace(Args&&... args) {
        reset();
        ::new (static_cast<void*>(&bytes_)) T(static_cast<Args&&>(args)...);
        full_ = true;
        return value_;
    }

    /// Builds the object in place from what `make()` returns.
    template <class Make>
    T& emplace_from(Make&& make) {
        reset();
        ::new (static_cast<void*>(&bytes_)) T(make());
        full_ = true;
        return value_;
    }

    EX_INLINE void reset() noexcept {
        if (full_) {
            full_ = false;
            value_.~T();
        }
    }

    explicit operator bool() const noexcept { return full_; }
    EX_INLINE T& get() noexcept { return value_; }  // unlike `*`, this causes no argument-dependent lookup
    T& operator*() noexcept { return value_; }
    const T& operator*() const noexcept { return value_; }
    EX_INLINE T* operator->() noexcept { return __builtin_addressof(value_); }
    const T* operator->() const noexcept { return __builtin_addressof(value_); }

private:
    bool full_ = false;  // first, so that an empty slot touches no other cache line
    union {
        char bytes_;  // gives the address without asking T for it
        T value_;
    };
};

}  // namespace ex::detail
