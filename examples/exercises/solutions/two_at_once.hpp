// A solution to ../two_at_once.hpp.
#pragma once

#include <functional>
#include <utility>

#include <ex/extras.hpp>

namespace mine {

template <ex::scheduler Scheduler>
ex::sender auto difference(Scheduler workers, std::function<int()> left, std::function<int()> right) {
    auto first = ex::schedule(workers) | ex::then(std::move(left));
    auto second = ex::schedule(workers) | ex::then(std::move(right));
    return ex::when_all(std::move(first), std::move(second)) | ex::then([](int a, int b) { return a - b; });
}

}  // namespace mine
