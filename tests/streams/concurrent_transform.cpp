// concurrent_transform, alone and with the other stream algorithms.
#include "streams/stream_history.hpp"

#include <memory>
#include <vector>

namespace {
namespace concurrent_transform_test {

using namespace std::chrono_literals;
using stream_history::at_times, stream_history::history;

TEST_CASE("concurrent_transform keeps the order and the limit, and a failure waits its turn") {
    int started = 0;
    // An item is the number of seconds that its work takes.
    const auto mapped = [&](std::vector<int> items, int limit, int most = 100) {
        started = 0;
        const auto work = [&](int item) {
            if (item == 13) throw 13;  // NOLINT: a number is all that the tests need
            ++started;
            return test::after(std::chrono::seconds(std::abs(item)), item);
        };
        return history(
            [&](ex::nursery& scope) { return items | ex::concurrent_transform(scope, limit, work); }, most);
    };
    CHECK(mapped({5, 1, 2, 1}, 3) == "5@5 1@5 2@5 1@6 value()@6");
    CHECK(mapped({2, 1}, 1) == "2@2 1@3 value()@3");
    CHECK(mapped({}, 2) == "value()@0");
    CHECK(mapped({5, -1, 2}, 3) == "5@5 thrown 1@5");
    CHECK(mapped({5, 13, 2}, 3) == "5@5 thrown 13@5");
    CHECK(mapped({1}, 0) == "thrown ex::concurrent_transform: max_in_flight must be at least 1@0");
    CHECK(mapped({1, 50, 50, 50, 50, 50}, 2, 1) == "1@1 value()@1");
    CHECK(started <= 3);
}

TEST_CASE("concurrent_transform delivers the items that its source gave before it failed") {
    const auto mapped = [](std::vector<int> times) {
        const auto work = [](int item) { return test::after(200s, item); };
        return history(
            [&](ex::nursery& scope) { return ex::concurrent_transform(at_times(times), scope, 4, work); });
    };
    CHECK(mapped({1, 2, -3}) == "1@201 2@202 thrown 3@202");
    CHECK(mapped({1, 99}) == "1@201 stopped@201");
}

TEST_CASE("the stream algorithms work together on a pool, with items that cannot be copied") {
    using box = std::unique_ptr<int>;
    ex::thread_pool pool{3};
    const auto workers = pool.get_scheduler();
    const auto boxes = []() -> ex::generator<box> {
        for (int n = 0; n < 2000; ++n) co_yield std::make_unique<int>(n);
    };
    const auto pass = [&](box& item) {
        return ex::schedule(workers) | ex::then([&] { return std::move(item); });
    };
    const auto all = ex::with_scope([&](ex::nursery& scope) {
        return boxes() | ex::concurrent_transform(scope, 8, pass) | ex::batch(scope, 7, 50us) | ex::collect();
    });
    const auto [groups] = ex::sync_wait(ex::starts_on(workers, all)).value();
    int expected = 0;
    for (const std::vector<box>& group : groups) {
        REQUIRE((!group.empty() && group.size() <= 7));
        for (const box& item : group) REQUIRE(*item == expected++);
    }
    CHECK(expected == 2000);
}

}  // namespace concurrent_transform_test
}  // namespace
