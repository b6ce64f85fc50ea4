// A question that the tests of deadlines share.
#pragma once

#include <ex/execution.hpp>

#include <chrono>
#include <utility>

namespace test {

/// Whether the work fails with a timeout_error, in real time.
template <class Sender>
bool times_out(Sender&& work) {
    try {
        ex::sync_wait(ex::when_any(std::forward<Sender>(work), ex::sleep_for(std::chrono::hours(1))));
    } catch (const ex::timeout_error&) {
        return true;
    }
    return false;
}

}  // namespace test
