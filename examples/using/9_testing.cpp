#include <cassert>
#include <chrono>
#include <iostream>
#include <string>
#include <tuple>
#include <utility>

#include <ex/testing.hpp>

using namespace std::chrono_literals;

ex::task<std::string> within_limit(ex::task<std::string> work) {
    try {
        co_return co_await (std::move(work) | ex::timeout(1s));
    } catch (const ex::timeout_error&) {
        co_return "too hard";
    }
}

ex::task<std::string> pretend(std::chrono::milliseconds duration) {
    co_await ex::sleep_for(duration);
    co_return "done";
}

void work_that_is_just_in_time_is_answered() {
    ex::test_context context;
    auto [text] = context.run(within_limit(pretend(999ms))).value();
    assert(text == "done");
    assert(context.now().time_since_epoch() == 999ms);
}

void hard_work_is_given_up_at_the_limit() {
    ex::test_context context;
    auto [text] = context.run(within_limit(pretend(24h))).value();
    assert(text == "too hard");
    assert(context.now().time_since_epoch() == 1s);
}

void cancelling_is_never_taken_for_hard_work() {
    ex::explore([](ex::test_context& context) {
        const auto result = context.run(within_limit(pretend(500ms)));
        return !result || std::get<0>(*result) == "done";
    });
}

int main() {
    work_that_is_just_in_time_is_answered();
    hard_work_is_given_up_at_the_limit();
    cancelling_is_never_taken_for_hard_work();
    std::cout << "all three tests pass\n";
}
