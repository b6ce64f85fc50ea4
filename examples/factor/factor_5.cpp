// Chapter 5 of "Using ex": time limits and cancelling.
#include <iostream>

#include <ex/execution.hpp>

#include "answer.hpp"

int main() {
    ex::thread_pool pool;
    for (const char* text : {"42", "18446744073709551557"}) {
        auto [line] = ex::sync_wait(ex::starts_on(pool.get_scheduler(), answer(text))).value();
        std::cout << line << '\n';
    }
}
