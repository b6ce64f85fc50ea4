#include <charconv>
#include <cstdint>
#include <iostream>
#include <stdexcept>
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

std::uint64_t parse_number(const std::string& text) {
    std::uint64_t number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error != std::errc() || end != text.data() + text.size()) throw std::invalid_argument("not a number");
    return number;
}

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
