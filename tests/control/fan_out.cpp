// when_all_range, for_each and with_scope.
#include "support/support.hpp"
#include "support/virtual_time.hpp"

#include <array>
#include <iterator>
#include <list>
#include <memory>
#include <span>
#include <sstream>
#include <vector>

namespace {
namespace fan_out_test {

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

/// Sleeps for as many seconds as its item says, fails on a negative one, and keeps count.
struct workload {
    ex::test_context context;
    std::vector<int> started;
    int running = 0;
    int peak = 0;

    ex::task<> work(int item) {
        started.push_back(item);
        peak = (std::max)(peak, ++running);
        const std::shared_ptr<void> leaving(nullptr, [this](void*) { --running; });
        co_await after(std::chrono::seconds(item < 0 ? 1 : item), item);
    }

    std::string run(const std::vector<int>& items, long limit) {
        return outcome(context, ex::for_each(items, limit, [this](int item) {
                           if (item == 0) throw std::runtime_error("zero");
                           return work(item);
                       }));
    }
};

TEST_CASE("for_each keeps as many in flight as it may") {
    workload load;
    SECTION("and starts the next as soon as one ends") {
        CHECK(load.run({5, 1, 1, 1, 2}, 2) == "value()");
        CHECK(load.started == std::vector{5, 1, 1, 1, 2});
        CHECK(load.peak == 2);
        CHECK(seconds(load.context) == 5);
    }
    SECTION("with a limit far above the number of items") {
        CHECK(load.run({1, 2, 3}, (std::numeric_limits<long>::max)()) == "value()");
        CHECK(load.peak == 3);
    }
    SECTION("with no items") { CHECK(load.run({}, 4) == "value()"); }
    SECTION("until the first error") {
        CHECK(load.run({9, -1, -2, 4}, 3) == "thrown 1");
        CHECK(load.started == std::vector{9, -1, -2});
        CHECK(seconds(load.context) == 1);
    }
    SECTION("until the function throws") {
        CHECK(load.run({9, 0, 4}, 3) == "thrown zero");
        CHECK(load.started == std::vector{9});
    }
    SECTION("which must be at least one") {
        CHECK(load.run({1}, GENERATE(0, -1)) == "thrown ex::for_each: max_in_flight must be at least 1");
        CHECK(load.started.empty());
    }
    CHECK(load.running == 0);
}

TEST_CASE("for_each lends the elements of an lvalue range, and moves those of an rvalue") {
    std::vector<int> numbers(200'000, 1);
    CHECK(test::run(ex::for_each(numbers, 4, [](int& number) { return ex::just(++number); })) == "value()");
    CHECK(numbers == std::vector<int>(200'000, 2));

    std::vector<std::unique_ptr<int>> boxes;
    boxes.push_back(std::make_unique<int>(7));
    int sum = 0;
    const auto add = [&](std::unique_ptr<int> box) { return ex::just(sum += *box); };
    const std::string result = test::run(std::move(boxes) | ex::for_each(2U, add));
    CHECK(result == "value()");
    CHECK(sum == 7);
}

TEST_CASE("for_each keeps each item of a single-pass range until its work is over") {
    struct words {
        std::istringstream text{"one two three"};
        std::istream_iterator<std::string> begin() { return {text}; }
        static std::istream_iterator<std::string> end() { return {}; }
    };
    ex::test_context context;
    std::string seen;
    context.run(ex::for_each(words(), 3, [&](const std::string& word) {
        return ex::sleep_for(1s) | ex::then([&] { seen += word; });
    }));
    CHECK(seen == "onetwothree");
}

TEST_CASE("for_each calls its function on the start scheduler, and can be stopped between items") {
    test::manual_context home{"home"};
    ex::inplace_stop_source source;
    test::script work{.when = test::timing::later, .heeds_stop = false};
    const int items[] = {1, 2, 3};
    const auto op = test::start(ex::for_each(items, 1, [&](int) { return test::play(work); }),
                                ex::env{home.start_env(), test::stop_env(source)});
    work.finish_on_thread();
    home.run_all();
    CHECK(std::string(work.started_at) == "home");
    source.request_stop();
    work.finish();
    home.run_all();
    CHECK(op.result() == "stopped");
    CHECK(op.place() == "home");
    CHECK(work.starts == 2);
}

TEST_CASE("with_scope joins its children, whatever happens") {
    ex::test_context context;
    const auto run = [&](int child, int body, bool throws = false) {
        return outcome(context, ex::with_scope([=](ex::nursery& scope) {
                           scope.spawn(ex::unstoppable(after(3s, 0)));
                           scope.spawn(after(9s, 0));
                           scope.spawn(after(2s, child));
                           if (throws) throw std::runtime_error("from the function");
                           return after(1s, body);
                       }));
    };
    CHECK(run(0, 7) == "value(7)");
    CHECK(seconds(context) == 9);
    CHECK(run(-1, 7) == "thrown 1");
    CHECK(run(-1, -7) == "thrown 7");
    CHECK(run(0, 7, true) == "thrown from the function");
    CHECK(seconds(context) == 9 + 3 * 3);
}

ex::task<> branch(ex::nursery scope, int depth, int& leaves) {
    co_await ex::sleep_for(1s);
    if (depth == 0) ++leaves;
    for (int side = 0; side < 2 && depth > 0; ++side) scope.spawn(branch(scope, depth - 1, leaves));
}

TEST_CASE("with_scope lets children spawn more, and says when they were cut short") {
    ex::test_context context;
    int leaves = 0;
    const auto tree =
        ex::with_scope([&](auto scope) { ex::spawn(branch(scope, 4, leaves), scope.get_token()); });
    CHECK(outcome(context, tree) == "value()");
    CHECK(leaves == 16);
    CHECK(outcome(context, tree | ex::timeout(2s)) == "thrown timed out");
    CHECK(leaves == 16);
}

TEST_CASE("with_scope's body can cancel the children and go on") {
    ex::test_context context;
    CHECK(outcome(context, ex::with_scope([](ex::nursery& scope) -> ex::task<int> {
                      scope.spawn(after(1h, -1));
                      const int first = co_await ex::spawn_future(after(1s, 2), scope);
                      scope.request_stop();
                      co_return first + co_await after(1s, 3);
                  })) == "value(5)");
    CHECK(seconds(context) == 2);
}

}  // namespace fan_out_test
}  // namespace
