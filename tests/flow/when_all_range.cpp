#include "support/support.hpp"
#include "support/virtual_time.hpp"

#include <array>
#include <list>
#include <memory>
#include <ranges>
#include <span>
#include <stdexcept>
#include <vector>

namespace {
namespace when_all_range_test {

using namespace std::chrono_literals;
using test::after;
using test::outcome;
using test::seconds;
using timed = decltype(after(1s, 0));

ex::task<std::unique_ptr<int>> boxed(int value) {
    co_await ex::sleep_for(std::chrono::seconds(10 - value));
    co_return std::make_unique<int>(value);
}

TEST_CASE("when_all_range sends the values in the order of the senders") {
    ex::test_context context;
    std::vector<timed> senders{after(3s, 1), after(1s, 2), after(2s, 3)};
    CHECK(outcome(context, ex::when_all_range(senders)) == "value([1, 2, 3])");
    CHECK(outcome(context, ex::when_all_range(std::span(senders).first(2))) == "value([1, 2])");
    CHECK(outcome(context, ex::when_all_range(std::vector<timed>())) == "value([])");
    CHECK(seconds(context) == 6);

    senders.push_back(after(500ms, -4));
    const auto failing = ex::when_all_range(senders);
    CHECK(outcome(context, failing) == "thrown 4");
    CHECK(seconds(context) == 6.5);
}

TEST_CASE("when_all_range moves out of an rvalue container, and only out of that") {
    ex::test_context context;
    std::list<ex::task<std::unique_ptr<int>>> tasks;
    for (const int value : {1, 2, 3}) tasks.push_back(boxed(value));
    static_assert(!std::is_invocable_v<ex::when_all_range_t, decltype(tasks)&>);
    auto all = ex::when_all_range(std::move(tasks));
    static_assert(!std::is_copy_constructible_v<decltype(all)>);
    const std::string result = outcome(context, std::move(all));
    CHECK(result == "value([1, 2, 3])");

    std::array pairs{ex::just(test::counted(1), true)};
    CHECK(test::run(ex::when_all_range(std::span(pairs))) == "value([(1, true)])");
    CHECK(test::run(ex::when_all_range(std::span(pairs))) == "value([(1, true)])");
}

TEST_CASE("when_all_range of many senders with no value sends none") {
    const auto all = ex::when_all_range(std::vector(200'000, ex::just()));
    static_assert(test::sends<decltype(all), ex::set_value_t()>);
    CHECK(test::run(all) == "value()");
}

TEST_CASE("when_all_range moves tasks out of a span") {
    ex::test_context context;
    std::array tasks{boxed(1), boxed(2), boxed(3)};
    CHECK(outcome(context, ex::when_all_range(std::span(tasks).first(2))) == "value([1, 2])");
    CHECK(outcome(context, std::move(tasks[2])) == "value(3)");
}

TEST_CASE("when_all_range takes the tasks that a view makes") {
    ex::test_context context;
    auto odd = std::views::iota(0, 6) | std::views::filter([](int value) { return value % 2 == 1; });
    CHECK(outcome(context, ex::when_all_range(odd | std::views::transform(boxed))) == "value([1, 3, 5])");
}

TEST_CASE("when_all_range assigns the values to its second argument, unless a sender fails") {
    ex::test_context context;
    std::vector<timed> senders{after(3s, 1), after(1s, 2)};
    std::array<long, 3> results{7, 7, 7};
    CHECK(outcome(context, ex::when_all_range(senders, results)) == "value()");
    CHECK(results == std::array<long, 3>{1, 2, 7});

    results.fill(7);
    senders.push_back(after(5s, -4));
    CHECK(outcome(context, ex::when_all_range(senders, std::span(results))) == "thrown 4");
    CHECK(results == std::array<long, 3>{7, 7, 7});
    static_assert(!std::is_invocable_v<ex::when_all_range_t, std::vector<timed>&, std::vector<int>>);
    static_assert(!std::is_invocable_v<ex::when_all_range_t, std::vector<timed>&, const std::vector<int>&>);
}

TEST_CASE("when_all_range takes no sender if there is too little room for the results") {
    ex::test_context context;
    std::array tasks{boxed(1), boxed(2)};
    std::vector<std::unique_ptr<int>> results(1);
    CHECK_THROWS_AS(ex::when_all_range(std::span(tasks), results), std::length_error);
    results.resize(2);
    CHECK(outcome(context, ex::when_all_range(std::span(tasks), results)) == "value()");
    CHECK(test::describe(results) == "[1, 2]");
}

TEST_CASE("when_all_range destroys a value that comes after a failure") {
    const auto value = std::make_shared<int>();
    const auto child = [](std::shared_ptr<int> sent) {
        return ex::just(std::move(sent)) | ex::then([](std::shared_ptr<int>&& each) -> auto&& {
                   if (each == nullptr) throw std::runtime_error("none");
                   return std::move(each);
               });
    };
    const auto op = test::start(ex::when_all_range(std::vector{child(nullptr), child(value)}));
    CHECK(op.result() == "error(thrown none)");
    CHECK(value.use_count() == 1);
}

}  // namespace when_all_range_test
}  // namespace
