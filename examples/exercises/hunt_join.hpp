// Bug hunt: a `when_all` that is built on this class passes every test on one thread. On a pool it now and
// then hangs, or completes twice. Find out why, and check your fix with
//
//     cmake -P examples/exercises/check.cmake hunt_join
#pragma once

namespace mine {

/// Counts children in as they complete.
class roll_call {
public:
    explicit roll_call(int children) : missing_(children) {}

    /// True for the last child alone, which may then read what the others wrote before they arrived.
    bool arrive() noexcept { return --missing_ == 0; }

private:
    int missing_;
};

}  // namespace mine
