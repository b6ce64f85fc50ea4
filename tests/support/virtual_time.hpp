// Senders and questions for tests that run on an ex::test_context.
#pragma once

#include <ex/execution.hpp>
#include <ex/testing.hpp>

#include <chrono>
#include <exception>
#include <string>
#include <utility>

#include "support/describe.hpp"

namespace test {

/// Seconds since the context was made.
inline double seconds(const ex::test_context& context) {
    return std::chrono::duration<double>(context.now().time_since_epoch()).count();
}

/// Sends `value` after `delay`, or throws it if it is negative.
inline auto after(std::chrono::milliseconds delay, int value) {
    return ex::sleep_for(delay) | ex::then([value] {
               if (value < 0) throw -value;  // NOLINT: a number is all that the tests need
               return value;
           });
}

/// test_context::run without its trace of every step, which takes several times longer to compile.
template <class Sender>
auto run_untraced(ex::test_context& context, Sender&& sender) {
    const ex::prop<ex::detail::get_observer_t, ex::detail::observer*> nobody{{}, nullptr};
    return context.run(ex::write_env(std::forward<Sender>(sender), nobody));
}

/// Runs the sender, and tells the result as `value(1)`, `thrown what` or `stopped`.
template <class Sender>
std::string outcome(ex::test_context& context, Sender&& sender) {
    try {
        const auto values = test::run_untraced(context, std::forward<Sender>(sender));
        return values ? "value" + test::describe(*values) : "stopped";
    } catch (...) {
        return describe_exception(std::current_exception());
    }
}

}  // namespace test
