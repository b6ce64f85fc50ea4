// Chapter 4 of "Using ex": tasks.
#include <cstdint>
#include <iostream>
#include <stdexcept>
#include <string>

#include <ex/execution.hpp>

#include "factors.hpp"

ex::task<std::string> factorise(std::uint64_t number) { co_return factors_of(number); }

ex::task<std::string> answer(std::string text) {
    try {
        const std::uint64_t number = parse_number(text);
        const std::string factors = co_await factorise(number);
        co_return text + " = " + factors;
    } catch (const std::invalid_argument& reason) {
        co_return text + ": " + reason.what();
    }
}

ex::task<> print_answers(ex::thread_pool::scheduler_type workers) {
    auto [first, second] =
        co_await ex::when_all(ex::starts_on(workers, answer("42")), ex::starts_on(workers, answer("twelve")));
    std::cout << first << '\n' << second << '\n';
}

int main() {
    ex::thread_pool pool;
    ex::sync_wait(print_answers(pool.get_scheduler()));
}
