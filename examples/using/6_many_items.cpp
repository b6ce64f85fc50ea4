#include <chrono>
#include <cstdint>
#include <iostream>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <ex/execution.hpp>

using namespace std::chrono_literals;

ex::task<std::string> factorise(std::uint64_t number) {
    const auto token = co_await ex::read_env(ex::get_stop_token);
    std::string text;
    for (std::uint64_t divisor = 2; divisor <= number / divisor; ++divisor) {
        if (divisor % 100'000 == 0 && token.stop_requested()) co_await ex::just_stopped();
        for (; number % divisor == 0 && number != divisor; number /= divisor) {
            text += std::to_string(divisor) + " x ";
        }
    }
    co_return text + std::to_string(number);
}

ex::task<std::string> within_limit(ex::task<std::string> work) {
    try {
        co_return co_await (std::move(work) | ex::timeout(1s));
    } catch (const ex::timeout_error&) {
        co_return "too hard";
    }
}

int main() {
    ex::thread_pool pool;
    const std::vector<std::uint64_t> numbers = {18446744073709551557ULL, 1001, 4294967297, 42};
    std::map<std::uint64_t, std::string> answers;

    const auto answer_one = [&](std::uint64_t number) -> ex::task<> {
        std::string text = co_await ex::starts_on(pool.get_scheduler(), within_limit(factorise(number)));
        answers[number] = std::move(text);  // back on the main thread
    };
    ex::sync_wait(ex::for_each(numbers, pool.size(), answer_one));

    for (const auto& [number, text] : answers) std::cout << number << ": " << text << '\n';
}
