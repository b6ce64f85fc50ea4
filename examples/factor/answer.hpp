// The answer to one line of input, within a time limit. Chapter 5 of "Using ex" explains it.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>

#include <ex/execution.hpp>

#include "factors.hpp"

inline constexpr std::chrono::seconds time_limit{1};

inline ex::task<std::string> factorise(std::uint64_t number) {
    const auto token = co_await ex::read_env(ex::get_stop_token);
    factor_search search(number);
    while (!search.is_done()) {
        if (token.stop_requested()) co_await ex::just_stopped();
        search.advance();
    }
    co_return search.result();
}

/// A test can pass another function in place of `factorise`.
using solver = std::function<ex::task<std::string>(std::uint64_t)>;

inline ex::task<std::string> answer(std::string text, solver solve = factorise) {
    try {
        const std::uint64_t number = parse_number(text);
        const std::string factors = co_await (solve(number) | ex::timeout(time_limit));
        co_return text + " = " + factors;
    } catch (const std::invalid_argument& reason) {
        co_return text + ": " + reason.what();
    } catch (const ex::timeout_error&) {
        co_return text + ": too hard";
    }
}
