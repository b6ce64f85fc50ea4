// Chapter 1 of "Using ex": run work on a pool.
#include <cstddef>
#include <cstdint>
#include <iostream>
#include <string>
#include <vector>

#include <ex/execution.hpp>

#include "factors.hpp"

int main() {
    ex::thread_pool pool;
    const auto workers = pool.get_scheduler();

    auto work = ex::schedule(workers) | ex::then([] { return factors_of(42); });
    auto [factors] = ex::sync_wait(work).value();
    std::cout << "42 = " << factors << '\n';

    const std::vector<std::uint64_t> numbers = {1001, 4294967297, 600851475143, 999999999989};
    std::vector<std::string> results(numbers.size());
    const auto factorise_one = [&](std::size_t index) { results[index] = factors_of(numbers[index]); };

    ex::sync_wait(ex::schedule(workers) | ex::bulk(ex::par, numbers.size(), factorise_one));

    for (std::size_t index = 0; index != numbers.size(); ++index) {
        std::cout << numbers[index] << " = " << results[index] << '\n';
    }
}
