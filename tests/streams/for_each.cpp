#include "support/support.hpp"
#include "support/virtual_time.hpp"

#include <iterator>
#include <memory>
#include <sstream>
#include <vector>

namespace {
namespace for_each_test {

using namespace std::chrono_literals;
using test::after;
using test::outcome;
using test::seconds;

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

TEST_CASE("a collect that has read items, and waits for more, leaves its race open") {
    ex::test_context context;
    ex::channel<int> items{2};
    REQUIRE((items.try_send(1) && items.try_send(2)));
    const auto count = ex::then([](const std::vector<int>& all) { return static_cast<int>(all.size()); });
    CHECK(outcome(context, ex::when_any(ex::collect(items) | count, after(1s, 7))) == "value(7)");

    REQUIRE(items.try_send(3));
    items.close();
    CHECK(outcome(context, ex::when_any(ex::collect(items) | count, after(1s, 7))) == "value(1)");
}

}  // namespace for_each_test
}  // namespace
