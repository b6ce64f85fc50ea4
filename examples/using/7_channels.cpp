#include <cstdint>
#include <iostream>
#include <optional>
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

ex::task<std::string> factorise(std::uint64_t number) { co_return factors_of(number); }

ex::task<> produce(ex::channel<std::uint64_t>& numbers) {
    for (std::uint64_t number = 1001; number <= 1005; ++number) co_await numbers.send(number);
}

ex::task<> print_answers(ex::channel<std::uint64_t>& numbers, ex::thread_pool& pool) {
    while (const std::optional<std::uint64_t> number = co_await numbers.next()) {
        const std::string text = co_await ex::starts_on(pool.get_scheduler(), factorise(*number));
        std::cout << *number << " = " << text << '\n';
    }
}

int main() {
    ex::thread_pool pool;
    ex::channel<std::uint64_t> numbers{2};

    auto producing = produce(numbers) | ex::finally([&] { numbers.close(); });
    ex::sync_wait(ex::when_all(std::move(producing), print_answers(numbers, pool)));
}
