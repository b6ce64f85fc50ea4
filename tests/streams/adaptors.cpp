// from_range, interval, transform, filter and take.
#include "support/support.hpp"
#include "support/virtual_time.hpp"

#include <array>
#include <memory>
#include <vector>

namespace {
namespace adaptors_test {

using namespace std::chrono_literals;
using test::outcome;
using test::run;

/// All the items, as text.
template <class Stream>
std::string drain(ex::test_context& context, Stream&& items) {
    std::string text;
    test::run_untraced(context, ex::for_each(std::forward<Stream>(items), 1, [&](const auto& item) {
                           text += test::describe(item) + " ";
                           return ex::just();
                       }));
    return text;
}

/// A user's stream, whose next() is a coroutine.
struct countdown {
    int left;

    ex::task<std::optional<int>> next() {
        co_await ex::sleep_for(1s);
        if (left < 0) throw std::runtime_error("below zero");
        co_return left == 0 ? std::nullopt : std::optional(left--);
    }
};

TEST_CASE("streams of ranges compose") {
    ex::test_context context;
    const std::vector numbers{1, 2, 3, 4, 5, 6, 7};
    CHECK(drain(context, ex::from_range(numbers) | ex::filter([](int n) { return n % 2; }) |
                             ex::transform([](int n) { return std::make_unique<int>(n * n); }) |
                             ex::take(3)) == "1 9 25 ");
    const auto first = [&](int count) { return drain(context, ex::take(numbers, count)); };
    CHECK(first(0).empty());
    CHECK(first(-1).empty());
    CHECK(first(99) == "1 2 3 4 5 6 7 ");
}

TEST_CASE("a stream that keeps its range goes on where it was after a move") {
    auto items =
        std::make_unique<decltype(ex::from_range(std::array{1, 2, 3}))>(ex::from_range(std::array{1, 2, 3}));
    CHECK(run(items->next()) == "value(1)");
    CHECK(run(items->next()) == "value(2)");
    auto moved = std::move(*items);
    items.reset();
    for (const char* expected : {"value(3)", "value(none)", "value(none)"})
        CHECK(run(moved.next()) == expected);
}

TEST_CASE("filter skips many items on a flat stack") {
    std::vector<char> haystack(200'000);
    haystack.back() = 1;
    auto needles = haystack | ex::filter([](char straw) { return straw != 0; });
    CHECK(run(needles.next()) == "value(1)");
    CHECK(run(needles.next()) == "value(none)");
}

TEST_CASE("take reads no more than it needs, and does not count a cancelled call") {
    ex::test_context context;
    countdown source{9};
    auto two = source | ex::take(2);
    CHECK(outcome(context, two.next() | ex::timeout(1ms)) == "thrown timed out");
    CHECK(drain(context, two) == "9 8 ");
    CHECK(source.left == 7);
}

TEST_CASE("errors come through a stream's adaptors") {
    ex::test_context context;
    const auto fussy = [](int n) { return n == 2 ? throw std::runtime_error("two") : n; };
    const auto checked = [&](int left) { return countdown{left} | ex::transform(fussy) | ex::filter(fussy); };
    CHECK(drain(context, checked(1)) == "1 ");
    CHECK_THROWS_WITH(drain(context, checked(3)), "two");
    CHECK_THROWS_WITH(drain(context, checked(-1)), "below zero");
    CHECK_THROWS_WITH(drain(context, ex::filter(countdown{3}, fussy)), "two");
}

TEST_CASE("interval keeps to its grid") {
    ex::test_context context;
    context.advance(500ms);
    auto ticks = ex::interval(2s);
    const auto next = [&] {
        const std::string tick = outcome(context, ticks.next() | ex::timeout(1500ms));
        return tick + " at " + std::to_string(static_cast<int>(test::seconds(context) * 1000));
    };
    CHECK(next() == "thrown timed out at 2000");
    CHECK(next() == "value(0) at 2500");
    context.advance(1s);
    CHECK(next() == "value(1) at 4500");
    context.advance(7s);
    CHECK(next() == "value(2) at 11500");
    CHECK(next() == "value(3) at 12500");
    CHECK(drain(context, ex::interval(0s) | ex::take(3)) == "0 1 2 ");
}

TEST_CASE("for_each takes an item from a channel only when it has room") {
    ex::test_context context;
    ex::channel<int> items{8};
    for (int item = 1; item <= 5; ++item) ex::sync_wait(items.send(item));
    CHECK(outcome(context, ex::for_each(items, 2, [](int item) { return test::after(1s, -item); })) ==
          "thrown 1");
    items.close();
    CHECK(drain(context, items) == "3 4 5 ");
}

}  // namespace adaptors_test
}  // namespace
