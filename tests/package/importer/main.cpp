#include <chrono>
#include <coroutine>
#include <optional>
#include <tuple>
#include <vector>

import ex;

ex::task<int> made_with_headers(ex::thread_pool::scheduler_type workers);

ex::generator<int> seven_after_an_hour() {
    co_await ex::sleep_for(std::chrono::hours(1));
    co_yield 7;
}

int main() {
    ex::thread_pool pool{2};
    const auto workers = pool.get_scheduler();
    auto [sevens] = ex::test_context().run(seven_after_an_hour() | ex::collect()).value();
    auto both = ex::when_all(ex::starts_on(workers, made_with_headers(workers)), ex::just(sevens.at(0)));
    return ex::sync_wait(std::move(both) | ex::then([](int a, int b) { return a * b; })) == std::tuple(42)
               ? 0
               : 1;
}
