// Chapter 2 of "Using ex": do two things at once.
#include <cstdint>
#include <iostream>
#include <string>

#include <ex/execution.hpp>

#include "factors.hpp"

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
