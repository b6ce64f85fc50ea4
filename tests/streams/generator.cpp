// generator and collect.
#include "support/support.hpp"
#include "support/virtual_time.hpp"

#include <ex/extras.hpp>

#include <memory>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

namespace {
namespace generator_test {

using namespace std::chrono_literals;
using test::outcome;

static_assert(ex::stream<ex::generator<int>> && !ex::sender<ex::generator<int>>);

ex::task<int> twice(int n) { co_return 2 * n; }

/// Yields 2, 4 and so on, one each second. It throws in place of the item `bad`.
ex::generator<int> evens(int count, int bad = 0) {
    const test::counted local;
    for (int n = 1; n <= count; ++n) {
        co_await ex::sleep_for(1s);
        if (n == bad) throw std::runtime_error("bad");
        co_yield co_await twice(n);
    }
}

TEST_CASE("a generator is lazy, awaits between its items, and stays at its end") {
    ex::test_context context;
    const test::census census;
    auto items = evens(2);
    CHECK(census.alive() == 0);
    CHECK(outcome(context, items.next()) == "value(2)");
    CHECK((census.alive() == 1 && test::seconds(context) == 1));

    auto moved = std::move(items);
    for (const char* expected : {"value(4)", "value(none)", "value(none)"})
        CHECK(outcome(context, moved.next()) == expected);
    CHECK(census.alive() == 0);
}

TEST_CASE("a generator that is dropped or replaced half-way destroys its locals") {
    ex::test_context context;
    const test::census census;
    CHECK(test::run_untraced(context, evens(9) | ex::take(2) | ex::collect()) ==
          std::tuple(std::vector{2, 4}));
    CHECK(census.alive() == 0);

    auto items = evens(9);
    CHECK(outcome(context, items.next()) == "value(2)");
    items = evens(9);
    CHECK(census.alive() == 0);
}

TEST_CASE("an exception or a stop inside a generator ends it, and later reads fail") {
    ex::test_context context;
    const test::census census;
    auto failing = evens(3, 1);
    CHECK(outcome(context, failing.next()) == "thrown bad");
    CHECK(outcome(context, failing.next()) == "thrown bad");

    auto slow = evens(3);
    CHECK(outcome(context, slow.next() | ex::timeout(1ms)) == "thrown timed out");
    CHECK(census.alive() == 0);
    CHECK_THROWS_AS(test::run_untraced(context, slow.next()), ex::stopped_error);
}

TEST_CASE("a generator's next() that is stopped before it starts, or loses a race, loses nothing") {
    ex::test_context context;
    const auto deaf = []() -> ex::generator<int> {
        co_await ex::unstoppable(ex::sleep_for(2s));
        co_yield 1;
        co_await ex::unstoppable(ex::sleep_for(2s));
        throw std::runtime_error("late");
    };
    auto items = deaf();
    const auto other = test::after(1s, 9) | ex::then([](int n) { return std::optional(n); });
    CHECK(outcome(context, ex::when_any(ex::just(std::optional(8)), items.next())) == "value(8)");
    CHECK(outcome(context, ex::when_any(items.next(), other)) == "value(9)");
    CHECK(outcome(context, items.next()) == "value(1)");
    CHECK(outcome(context, ex::when_any(items.next(), other)) == "value(9)");
    CHECK(outcome(context, items.next()) == "thrown late");
}

TEST_CASE("a generator runs on the scheduler of each next()") {
    ex::thread_pool pool{1}, other{1};
    const auto places = [&]() -> ex::generator<std::thread::id> {
        for (;;) {
            co_await ex::schedule(other.get_scheduler());
            co_yield std::this_thread::get_id();
        }
    };
    auto items = places();
    const auto [worker] = ex::sync_wait(ex::schedule(pool.get_scheduler()) |
                                        ex::then([] { return std::this_thread::get_id(); }))
                              .value();
    CHECK(ex::sync_wait(items.next()) == std::tuple(std::this_thread::get_id()));
    CHECK(ex::sync_wait(ex::starts_on(pool.get_scheduler(), items.next())) == std::tuple(worker));
}

TEST_CASE("a generator copies an lvalue, and takes items that cannot be copied") {
    const auto words = []() -> ex::generator<std::string> {
        std::string word(40, 'a');
        co_yield word;
        co_yield word;
        co_yield "b";
    };
    const std::string long_word(40, 'a');
    CHECK(ex::sync_wait(ex::collect(words())) ==
          std::tuple(std::vector<std::string>{long_word, long_word, "b"}));

    const auto boxes = []() -> ex::generator<std::unique_ptr<int>> { co_yield std::make_unique<int>(4); };
    CHECK(*std::get<0>(ex::sync_wait(ex::collect(boxes())).value()).at(0) == 4);
}

TEST_CASE("the stack stays flat over many items of a generator") {
    const auto count = []() -> ex::generator<int> {
        for (int n = 0; n < 100'000; ++n) co_yield 1;
    };
    const auto total = [&]() -> ex::task<int> {
        int sum = 0;
        auto items = count();
        while (const std::optional<int> item = co_await items.next()) sum += *item;
        co_return sum;
    };
    CHECK(ex::sync_wait(total()) == std::tuple(100'000));
}

TEST_CASE("collect takes a range, an empty one too, and reports a failure") {
    const std::vector<int> numbers{1, 2};
    const auto copy = ex::collect(numbers);
    CHECK(ex::sync_wait(ex::when_all(copy, copy)) == std::tuple(numbers, numbers));
    CHECK(ex::sync_wait(ex::collect(std::vector<bool>{})) == std::tuple(std::vector<bool>{}));

    ex::test_context context;
    CHECK_THROWS_WITH(test::run_untraced(context, ex::collect(evens(3, 2))), "bad");
}

}  // namespace generator_test
}  // namespace
