#include <charconv>
#include <cstdint>
#include <exception>
#include <iostream>
#include <stdexcept>
#include <string>
#include <utility>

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

std::uint64_t parse_number(const std::string& text) {
    std::uint64_t number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error != std::errc() || end != text.data() + text.size()) throw std::invalid_argument("not a number");
    return number;
}

ex::sender auto factorise_on(ex::scheduler auto workers, std::string text) {
    return ex::schedule(workers) | ex::then([text = std::move(text)] { return parse_number(text); }) |
           ex::then(factors_of);
}

std::string explain(const std::exception_ptr& error) {
    try {
        std::rethrow_exception(error);
    } catch (const std::invalid_argument& reason) {
        return reason.what();
    }
}

int main() {
    ex::thread_pool pool;
    const auto workers = pool.get_scheduler();

    try {
        ex::sync_wait(ex::when_all(factorise_on(workers, "42"), factorise_on(workers, "twelve")));
    } catch (const std::invalid_argument& reason) {
        std::cout << "both failed: " << reason.what() << '\n';
    }

    auto good = factorise_on(workers, "42") | ex::upon_error(explain);
    auto bad = factorise_on(workers, "twelve") | ex::upon_error(explain);
    auto [first, second] = ex::sync_wait(ex::when_all(good, bad)).value();
    std::cout << "42: " << first << "\ntwelve: " << second << '\n';
}
