#include <cstdint>
#include <iostream>
#include <string>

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

ex::sender auto factorise_on(ex::scheduler auto workers, std::uint64_t number) {
    return ex::schedule(workers) | ex::then([number] { return factors_of(number); });
}

ex::sender auto factorise_fraction(ex::scheduler auto workers, std::uint64_t top, std::uint64_t bottom) {
    return ex::when_all(factorise_on(workers, top), factorise_on(workers, bottom)) |
           ex::then([](const std::string& above, const std::string& below) { return above + " / " + below; });
}

int main() {
    ex::thread_pool pool;
    auto [text] = ex::sync_wait(factorise_fraction(pool.get_scheduler(), 1001, 4294967297)).value();
    std::cout << text << '\n';
}
