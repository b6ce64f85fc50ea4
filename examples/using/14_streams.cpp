#include <chrono>
#include <iostream>

#include <ex/extras.hpp>

using namespace std::chrono_literals;

ex::generator<int> readings() {
    for (int value = 1;; ++value) {
        co_await ex::sleep_for(1ms);
        co_yield value;
    }
}

int main() {
    const auto is_odd = [](int value) { return value % 2 == 1; };
    auto [odd] = ex::sync_wait(readings() | ex::filter(is_odd) | ex::take(3) | ex::collect()).value();
    for (const int value : odd) std::cout << "odd " << value << '\n';

    ex::thread_pool pool;
    const auto square = [&](int value) {
        return ex::schedule(pool.get_scheduler()) | ex::then([value] { return value * value; });
    };
    const auto print = [](int value) -> ex::task<> {
        std::cout << "square " << value << '\n';
        co_return;
    };
    ex::sync_wait(ex::with_scope([&](ex::nursery& scope) {
        return readings() | ex::take(3) | ex::concurrent_transform(scope, 8, square) | ex::for_each(1, print);
    }));
}
