#include <chrono>
#include <cstdint>
#include <iostream>
#include <string>
#include <utility>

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
    for (const std::uint64_t number : {42ULL, 18446744073709551557ULL}) {
        auto [text] =
            ex::sync_wait(ex::starts_on(pool.get_scheduler(), within_limit(factorise(number)))).value();
        std::cout << number << ": " << text << '\n';
    }
}
