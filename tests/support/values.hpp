// Values that keep accounts of their own lifetime.
#pragma once

#include <atomic>
#include <cstdio>
#include <cstdlib>

#include "support/failures.hpp"

namespace test {

/// Ends the test program, for a broken rule found where nothing can be thrown or reported.
[[noreturn]] inline void broken(const char* rule) noexcept {
    std::fprintf(stderr, "broken rule: %s\n", rule);
    std::abort();
}

inline std::atomic<long> live_values{0}, copied_values{0};

/// Counts the `counted` and `fragile` values alive, and the copies made, since its construction.
class census {
public:
    long alive() const noexcept { return live_values.load() - live_; }
    long copies() const noexcept { return copied_values.load() - copied_; }

private:
    long live_ = live_values.load();
    long copied_ = copied_values.load();
};

/// An int that is in the census, reads `moved_from` after a move, and ends the program when it is used or
/// destroyed outside its lifetime. Each copy is a failure point, and with `MoveThrows` each move.
template <bool MoveThrows>
class tracked {
public:
    static constexpr int moved_from = -1;

    explicit tracked(int value = 0) noexcept : value_(value) { born(); }
    tracked(const tracked& other) : value_(other.value()) {
        failure_point();
        copied_values.fetch_add(1, std::memory_order_relaxed);
        born();
    }
    // NOLINTNEXTLINE(performance-noexcept-move-constructor): throwing is its purpose
    tracked(tracked&& other) noexcept(!MoveThrows) : value_(other.value()) {
        if constexpr (MoveThrows) failure_point();
        other.value_ = moved_from;
        born();
    }
    tracked& operator=(const tracked&) = delete;
    ~tracked() {
        if (self_ != this) broken("a value was destroyed twice, or never constructed");
        self_ = nullptr;
        live_values.fetch_sub(1, std::memory_order_relaxed);
    }

    int value() const noexcept {
        if (self_ != this) broken("a value was used outside its lifetime");
        return value_;
    }

private:
    void born() noexcept {
        self_ = this;
        live_values.fetch_add(1, std::memory_order_relaxed);
    }

    int value_;
    // Volatile, so that the destructor's store is not optimised away.
    const tracked* volatile self_ = nullptr;
};

using counted = tracked<false>;
using fragile = tracked<true>;

}  // namespace test
