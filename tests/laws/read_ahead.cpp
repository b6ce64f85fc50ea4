// Law 1 for streams that read ahead and end early, which the crossing does not reach.
#include <chrono>
#include <functional>
#include <numeric>
#include <stdexcept>
#include <string>
#include <vector>

#include "laws/crossing.hpp"
#include "support/support.hpp"
#include "support/virtual_time.hpp"

namespace {
namespace read_ahead {

using namespace std::chrono_literals;
using numbers = ex::spawned_stream<int>;

/// Runs `stream | for_each(1, handle)` in a nursery, and asks that to stop after 10 seconds.
std::string consume(const std::function<numbers(ex::nursery)>& make,
                    const std::function<laws::work(int)>& handle) {
    ex::test_context context;
    const auto body = [&](ex::nursery& scope) { return make(scope) | ex::for_each(1, handle); };
    return test::outcome(context, ex::with_scope(body) | ex::stop_when(ex::sleep_for(10s)));
}

ex::generator<int> counting(int from, int count, int& produced, bool then_fails) {
    for (int number = from; number < from + count; ++number) {
        ++produced;
        co_yield number;
    }
    co_await ex::sleep_for(then_fails ? 1s : 1h);
    throw std::runtime_error("failed");
}

TEST_CASE("a stopped for_each is given what its streams have read ahead, through any chain of them") {
    ex::channel<int> queue{16};
    for (int number = 0; number < 11; ++number) (void)queue.try_send(1);
    const auto sum = [](const std::vector<int>& group) {
        return std::accumulate(group.begin(), group.end(), 0);
    };
    const std::function<numbers(ex::nursery)> chains[]{
        [&](ex::nursery scope) { return ex::merge(scope, queue, queue); },
        [&](ex::nursery scope) {
            return ex::merge(scope, queue | ex::batch(scope, 4, 1h) | ex::transform(sum));
        },
        [&](ex::nursery scope) {
            return ex::merge(scope, queue) | ex::take(99) | ex::concurrent_transform(scope, 3, ex::just);
        },
        [&](ex::nursery scope) {
            std::vector<numbers> parts;
            parts.reserve(3);
            for (int part = 0; part < 3; ++part) parts.push_back(ex::merge(scope, queue));
            return ex::merge(scope, std::move(parts));
        },
    };
    const auto pace = GENERATE(0s, 4s);
    int handled = 0;
    const auto handle = [&](int count) { return handled += count, test::after(pace, 0); };
    CHECK(consume(chains[GENERATE(0, 1, 2, 3)], handle) == "stopped");
    while (queue.try_next()) ++handled;
    CHECK(handled == 11);
}

TEST_CASE("for_each hands nothing more over once its work has failed") {
    ex::channel<int> queue{4};
    for (int number = 0; number < 4; ++number) (void)queue.try_send(number);
    int calls = 0;
    const auto merged = [&](ex::nursery scope) { return ex::merge(scope, queue, queue); };
    CHECK(consume(merged, [&](int) { return ++calls, test::after(1s, -7); }) == "thrown 7");
    CHECK(calls == 1);
}

TEST_CASE("merge delivers all that it has taken before it reports an error") {
    int produced = 0;
    int received = 0;
    const auto merged = [&](ex::nursery scope) {
        return ex::merge(scope, counting(0, 1, produced, true), counting(10, 99, produced, false));
    };
    CHECK(consume(merged, [&](int) { return ++received, test::after(2s, 0); }) == "thrown failed");
    CHECK(produced == received);
}

TEST_CASE("concurrent_transform delivers finished results after a stop, and none after a failure") {
    const int second = GENERATE(2, -2);
    std::vector<int> results;
    const auto transformed = [&](ex::nursery scope) {
        const auto work_for = [](int item) { return test::after(item == 2 ? 1h : 1s, item); };
        return std::vector{1, second, 3} | ex::concurrent_transform(scope, 3, work_for);
    };
    const std::string outcome =
        consume(transformed, [&](int item) { return results.push_back(item), ex::just(0); });
    CHECK(outcome == (second > 0 ? "stopped" : "thrown 2"));
    CHECK(results == (second > 0 ? std::vector{1, 3} : std::vector{1}));
}

}  // namespace read_ahead
}  // namespace
