// Failure injection: every step that may fail passes a failure point, and a test picks the one that does.
#pragma once

#include <atomic>
#include <exception>

namespace test {

struct injected_failure : std::exception {
    const char* what() const noexcept override { return "injected"; }
};

// Relaxed, here and in the other counters, so that counting hides no race from ThreadSanitizer.
inline std::atomic<long> points_until_failure{0};
inline thread_local int unobserved_depth = 0;

/// While one lives, this thread's steps belong to the test itself: none fails, and none is counted.
struct unobserved {
    unobserved() noexcept { ++unobserved_depth; }
    unobserved(unobserved&&) = delete;
    ~unobserved() { --unobserved_depth; }
};

/// Passes a failure point; true if it is the chosen one.
inline bool should_fail() noexcept {
    return unobserved_depth == 0 && points_until_failure.load(std::memory_order_relaxed) > 0 &&
           points_until_failure.fetch_sub(1, std::memory_order_relaxed) == 1;
}

inline void failure_point() {
    if (should_fail()) throw injected_failure{};
}

/// While one lives, the nth failure point fails, counting from 1. Zero picks none.
class fail_at {
public:
    explicit fail_at(long nth) noexcept : nth_(nth) {
        points_until_failure.store(nth, std::memory_order_relaxed);
    }
    fail_at(fail_at&&) = delete;
    ~fail_at() { points_until_failure.store(0, std::memory_order_relaxed); }

    bool fired() const noexcept {
        return nth_ > 0 && points_until_failure.load(std::memory_order_relaxed) <= 0;
    }

private:
    long nth_;
};

}  // namespace test
