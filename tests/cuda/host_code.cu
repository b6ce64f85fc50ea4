// nvcc parses the host's code with a front end of its own, and writes it out again for g++. Both can go
// wrong.
#include <ex/extras.hpp>

#include <chrono>
#include <vector>

#include "../support/expect.hpp"

using namespace std::chrono_literals;

ex::task<int> twice(int number) { co_return 2 * co_await ex::just(number); }

ex::generator<int> count_to(int last) {
    for (int number = 1; number <= last; ++number) {
        co_await ex::sleep_for(1ms);
        co_yield number;
    }
}

ex::task<int> use_the_pool(ex::thread_pool::scheduler_type workers, ex::mutex& lock) {
    const auto guard = co_await lock.lock();
    auto [left, right] = co_await ex::when_all(ex::starts_on(workers, twice(1)), ex::share(twice(2)));
    co_return left + right;
}

int main() {
    ex::thread_pool pool{2};
    const auto workers = pool.get_scheduler();
    ex::mutex lock;
    auto doubled = use_the_pool(workers, lock) | ex::let_value(twice) | ex::timeout(1h);
    test::expect(ex::sync_wait(std::move(doubled)) == std::tuple(12), "tasks run on the pool");

    auto [numbers] = ex::sync_wait(count_to(9) | ex::take(3) | ex::collect()).value();
    ex::sync_wait(ex::inclusive_scan(workers, numbers, numbers));
    test::expect(numbers == std::vector({1, 3, 6}), "streams and parallel algorithms work");
}
