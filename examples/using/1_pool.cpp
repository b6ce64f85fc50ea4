#include <cstddef>
#include <cstdint>
#include <iostream>
#include <string>
#include <vector>

#include <ex/execution.hpp>

/// Such as "2 x 3 x 7".
std::string factors_of(std::uint64_t number) {
    std::string text;
    for (std::uint64_t divisor = 2; divisor <= number / divisor; ++divisor) {
        for (; number % divisor == 0 && number != divisor; number /= divisor) {
            text += std::to_string(divisor) + " x ";
        }
    }
    return text + std::to_string(number);
}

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
