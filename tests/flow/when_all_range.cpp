#include "support/support.hpp"
#include "support/virtual_time.hpp"

#include <array>
#include <list>
#include <memory>
#include <span>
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

}  // namespace when_all_range_test
}  // namespace
