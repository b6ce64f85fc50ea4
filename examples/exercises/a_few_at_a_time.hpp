// Exercise: fetch many things, a few at a time. Check it with
//
//     cmake -P examples/exercises/check.cmake a_few_at_a_time
//
// Return the result of `fetch(id)` for each id, in the order of the ids. Never have more than `limit` fetches
// under way, and begin the next as soon as there is room. If one fails, cancel the others and fail too.
#pragma once

#include <cstddef>
#include <functional>
#include <numeric>
#include <utility>
#include <vector>

#include <ex/extras.hpp>

namespace mine {

using fetcher = std::function<ex::task<int>(int)>;

inline ex::task<std::vector<int>> fetch_all(std::vector<int> ids, int limit, fetcher fetch) {
    co_return std::vector<int>();  // TODO
}

}  // namespace mine
