// Running a learner's task in virtual time, for the exercises of part one.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <utility>

#include <ex/extras.hpp>
#include <ex/testing.hpp>

#include "check.hpp"

namespace check {

using namespace std::chrono_literals;

/// Runs a task that gives its result as text, and tells how and when it ended: "value 3 at 2s".
inline std::string story_of(ex::task<std::string> work) {
    ex::test_context context;
    std::string ending;
    try {
        const auto result = context.run(std::move(work));
        ending = result ? std::get<0>(*result) : "stopped";
    } catch (const ex::deadlock_error& error) {
        fail(error.what());
    } catch (...) {
        ending = text_of(std::current_exception());
    }
    const auto time = std::chrono::duration_cast<std::chrono::seconds>(context.now().time_since_epoch());
    return ending + " at " + std::to_string(time.count()) + "s";
}

/// The same, with a stop request after `delay`.
inline std::string story_if_stopped(ex::task<std::string> work, std::chrono::seconds delay) {
    const auto stopped = [](ex::task<std::string> inner,
                            std::chrono::seconds after) -> ex::task<std::string> {
        co_return co_await ex::stop_when(std::move(inner), ex::sleep_for(after));
    };
    return story_of(stopped(std::move(work), delay));
}

}  // namespace check
