// merge and batch.
#include "streams/stream_history.hpp"

#include <algorithm>
#include <string>
#include <vector>

namespace {
namespace spawned_streams_test {

using namespace std::chrono_literals;
using stream_history::at_times, stream_history::history;

TEST_CASE("merge gives items as they come, until every source has ended or one fails") {
    const auto merged = [](std::vector<int> one, std::vector<int> other, int most = 100) {
        return history([&](ex::nursery& scope) { return ex::merge(scope, at_times(one), at_times(other)); },
                       most);
    };
    CHECK(merged({1, 4, 5}, {2, 3}) == "1@1 2@2 3@3 4@4 5@5 value()@5");
    CHECK(merged({}, {}) == "value()@0");
    CHECK(merged({1, 9}, {2, -3}) == "1@1 2@2 thrown 3@3");
    CHECK(merged({1, 200}, {99}) == "1@1 stopped@99");
    CHECK(merged({1, 50}, {2, 60}, 2) == "1@1 2@2 value()@2");
}

TEST_CASE("merge takes a range of streams, and starves none") {
    const auto merged = [](ex::nursery& scope) {
        std::vector<ex::generator<int>> sources;
        for (const int time : {3, 1, 2}) sources.push_back(at_times({time}));
        return ex::merge(scope, std::move(sources));
    };
    CHECK(history(merged) == "1@1 2@2 3@3 value()@3");

    const std::vector<int> ones(1000, 1), twos(1000, 2);
    const std::string first_few =
        history([&](ex::nursery& scope) { return ex::merge(scope, ones, twos); }, 20);
    CHECK((std::ranges::count(first_few, '1') > 6 && std::ranges::count(first_few, '2') > 6));
}

TEST_CASE("batch sends a group when it is full, when its time is up, and before any kind of end") {
    const auto batched = [](std::vector<int> times, int count = 3, int most = 100) {
        return history([&](ex::nursery& scope) { return at_times(times) | ex::batch(scope, count, 5s); },
                       most);
    };
    CHECK(batched({1, 2, 3, 4, 8, 20, 21}) == "1+2+3@3 4+8@9 20+21@21 value()@21");
    CHECK(batched({}) == "value()@0");
    CHECK(batched({1, 2}, 1) == "1@1 2@2 value()@2");
    CHECK(batched({1, 2, -3}) == "1+2@3 thrown 3@3");
    CHECK(batched({98, 99}) == "98@99 stopped@99");
    CHECK(batched({1, 50}, 3, 1) == "1@6 value()@6");
    CHECK(batched({1}, 0) == "thrown ex::batch: the count must be at least 1@0");
}

TEST_CASE("a read of a spawned stream that is cancelled loses nothing") {
    ex::test_context context;
    const auto body = [](ex::nursery& scope) -> ex::task<int> {
        auto items = ex::merge(scope, at_times(std::vector<int>(1, 10)));
        const auto timer = ex::sleep_for(3s) | ex::then([] { return std::optional(0); });
        for (int waits = 0;; ++waits) {
            const std::optional<int> item = co_await ex::when_any(items.next(), timer);
            if (item != 0) co_return item.value() * 10 + waits;
        }
    };
    CHECK(test::outcome(context, ex::with_scope(body)) == "value(103)");
}

}  // namespace spawned_streams_test
}  // namespace
