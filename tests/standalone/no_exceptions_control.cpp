// flags: -fno-exceptions -fno-rtti
#include <ex/extras.hpp>

#include <chrono>
#include <vector>

#include "support/expect.hpp"

static ex::generator<int> one_and_two() {
    co_yield co_await ex::share(ex::blocking([] { return 1; }));
    co_yield 2;
}

int main() {
    using namespace std::chrono_literals;
    const auto minus_one = [](auto&&...) noexcept { return -1; };
    int attempts = 0;
    int sum = 0;

    const auto too_slow = ex::just() | ex::let_value([&] { return ++attempts, ex::sleep_for(1h); }) |
                          ex::timeout(0s) | ex::retry({.attempts = 3}) | ex::then([] { return 0; }) |
                          ex::upon_error(minus_one) | ex::finally([&] { sum += 100; });
    test::expect(ex::sync_wait(too_slow) == std::tuple{-1} && attempts == 3, "timeout and retry work");

    ex::channel<int> items{1};
    const auto produce = ex::for_each(std::vector{1, 2, 3}, 2, [&](int item) { return items.send(item); });
    const auto consume =
        items | ex::take(3) | ex::for_each(1, [&](int item) { return ex::just(sum += item); });
    const auto both = ex::with_scope([&](ex::nursery scope) {
        scope.spawn(consume);
        return ex::when_all_range(std::vector{produce});
    });
    test::expect(ex::sync_wait(both) && sum == 106, "streams and fan-out work");

    using number = ex::any_sender<ex::set_value_t(int), ex::set_stopped_t()>;
    number dropped = ex::from_callback<int>([](auto /*done*/) {}) | ex::upon_error(minus_one);
    test::expect(ex::sync_wait(std::move(dropped)) == std::tuple{-1}, "the bridges work");

    const auto batched = ex::with_scope(
        [](ex::nursery scope) { return one_and_two() | ex::batch(scope, 2, 1h) | ex::collect(); });
    const auto [groups] = ex::sync_wait(batched).value();
    test::expect(ex::sync_wait(ex::reduce(ex::inline_scheduler{}, groups.at(0), 0)) == std::tuple{3},
                 "the extras work");
}
