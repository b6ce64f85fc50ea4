// merge, batch and concurrent_transform.
#include "support/support.hpp"
#include "support/virtual_time.hpp"

#include <ex/extras.hpp>

#include <algorithm>
#include <chrono>
#include <memory>
#include <string>
#include <vector>

namespace {
namespace spawned_streams_test {

using namespace std::chrono_literals;

/// Yields each number at that many seconds. For a negative one it throws, and for 99 it is stopped.
ex::generator<int> at_times(std::vector<int> times) {
    const test::counted local;
    for (const int time : times) {
        co_await ex::sleep_until(std::chrono::steady_clock::time_point(std::chrono::seconds(std::abs(time))));
        if (time == 99) co_await ex::just_stopped();
        if (time < 0) throw -time;  // NOLINT: a number is all that the tests need
        co_yield time;
    }
}

std::string text_of(int item) { return std::to_string(item); }

std::string text_of(const std::vector<int>& items) {
    std::string text;
    for (const int item : items) text += (text.empty() ? "" : "+") + text_of(item);
    return text;
}

template <class Item>
ex::task<> read_into(std::string& log, ex::test_context& context, ex::spawned_stream<Item> items, int most) {
    for (int count = 0; count < most; ++count) {
        const std::optional<Item> item = co_await items.next();
        if (!item) break;
        log += text_of(*item) + '@' + text_of(static_cast<int>(test::seconds(context))) + ' ';
    }
}

/// Each item of the stream `make(scope)` as ITEM@SECOND, and then how and when the scope ended.
template <class Make>
std::string history(Make make, int most = 100) {
    ex::test_context context;
    const test::census census;
    std::string log;
    const auto body = [&](ex::nursery& scope) { return read_into(log, context, make(scope), most); };
    const std::string end = test::outcome(context, ex::with_scope(body));
    CHECK(census.alive() == 0);
    return log + end + '@' + text_of(static_cast<int>(test::seconds(context)));
}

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

}  // namespace spawned_streams_test
}  // namespace
