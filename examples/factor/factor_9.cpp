// Chapter 9 of "Using ex": testing with virtual time.
#include <cassert>
#include <chrono>
#include <cstdint>
#include <iostream>
#include <string>

#include <ex/testing.hpp>

#include "answer.hpp"

using namespace std::chrono_literals;

/// Takes as many milliseconds as the number says.
ex::task<std::string> pretend(std::uint64_t number) {
    co_await ex::sleep_for(std::chrono::milliseconds(number));
    co_return "done";
}

void a_number_that_is_just_in_time_is_answered() {
    ex::test_context context;
    auto [line] = context.run(answer("999", pretend)).value();
    assert(line == "999 = done");
    assert(context.now().time_since_epoch() == 999ms);
}

void a_hard_number_is_given_up_at_the_limit() {
    ex::test_context context;
    auto [line] = context.run(answer("86400000", pretend)).value();
    assert(line == "86400000: too hard");
    assert(context.now().time_since_epoch() == time_limit);
}

void cancelling_is_never_taken_for_a_hard_number() {
    ex::explore([](ex::test_context& context) {
        const auto result = context.run(answer("500", pretend));
        return !result || std::get<0>(*result) == "500 = done";
    });
}

int main() {
    a_number_that_is_just_in_time_is_answered();
    a_hard_number_is_given_up_at_the_limit();
    cancelling_is_never_taken_for_a_hard_number();
    std::cout << "all three tests pass\n";
}
