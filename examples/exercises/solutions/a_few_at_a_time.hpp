// A solution to ../a_few_at_a_time.hpp.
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
    std::vector<int> results(ids.size());
    std::vector<std::size_t> places(ids.size());
    std::iota(places.begin(), places.end(), 0);

    // Each result has its place from the start, so it does not matter which comes first.
    const auto fetch_one = [&](std::size_t place) -> ex::task<> {
        results[place] = co_await fetch(ids[place]);
    };
    co_await ex::for_each(places, limit, fetch_one);
    co_return results;
}

}  // namespace mine
