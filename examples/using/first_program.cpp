#include <chrono>
#include <iostream>

#include <ex/execution.hpp>

using namespace std::chrono_literals;

int main() {
    ex::thread_pool pool;
    auto six = ex::schedule(pool.get_scheduler()) | ex::then([] { return 6; });
    auto seven = ex::schedule(pool.get_scheduler()) | ex::then([] { return 7; });

    auto work = ex::when_all(six, seven) | ex::then([](int a, int b) { return a * b; }) | ex::timeout(30s);

    auto [answer] = ex::sync_wait(work).value();  // nothing runs until here
    std::cout << answer << '\n';
}
