// The fix for ../hunt_join.hpp.
#pragma once

#include <atomic>

namespace mine {

/// Counts children in as they complete.
class roll_call {
public:
    explicit roll_call(int children) : missing_(children) {}

    /// True for the last child alone, which may then read what the others wrote before they arrived.
    bool arrive() noexcept {
        // One indivisible step, so no arrival is lost. A relaxed one would count correctly too, but it
        // would not carry the other children's results to the last.
        return missing_.fetch_sub(1, std::memory_order_acq_rel) == 1;
    }

private:
    std::atomic<int> missing_;
};

}  // namespace mine
