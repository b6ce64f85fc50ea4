// A solution to ../time_limit.hpp.
#pragma once

#include <chrono>
#include <utility>

#include <ex/extras.hpp>

namespace mine {

inline ex::task<int> price_within(ex::task<int> lookup, std::chrono::seconds limit, int fallback) {
    try {
        co_return co_await (std::move(lookup) | ex::timeout(limit));
    } catch (const ex::timeout_error&) {
        co_return fallback;
    }
}

}  // namespace mine
