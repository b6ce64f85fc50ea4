// Exercise: give up on a slow lookup. Check it with
//
//     cmake -P examples/exercises/check.cmake time_limit
//
// Return the price that `lookup` gives, as soon as it gives it. If that takes longer than `limit`, cancel the
// lookup and return `fallback`. Any other failure of the lookup is a failure of this task, and if this task
// is cancelled it ends as stopped.
#pragma once

#include <chrono>
#include <utility>

#include <ex/extras.hpp>

namespace mine {

inline ex::task<int> price_within(ex::task<int> lookup, std::chrono::seconds limit, int fallback) {
    co_return 0;  // TODO
}

}  // namespace mine
