// Uses the adaptor of tap.hpp, which is built on the kit.

#include <iostream>
#include <stdexcept>

#include <ex/execution.hpp>

#include "tap.hpp"

int main() {
    const auto print = tap([](int value) { std::cout << "saw " << value << '\n'; });
    auto [result] =
        ex::sync_wait(ex::just(6) | print | ex::then([](int n) { return n * 7; }) | print).value();
    std::cout << "result: " << result << '\n';

    try {
        ex::sync_wait(ex::just(-1) | tap([](int value) {
                          if (value < 0) throw std::range_error("the value is negative");
                      }) |
                      print);
    } catch (const std::range_error& error) {
        std::cout << "error: " << error.what() << '\n';
    }
}
