// channel and semaphore.
#include "support/support.hpp"
#include "support/virtual_time.hpp"

#include <memory>
#include <vector>

namespace {
namespace channel_test {

using namespace std::chrono_literals;
using test::outcome;
using test::run;
using test::start;

static_assert(ex::stream<ex::channel<int>> && !ex::stream<int> && !ex::stream<std::vector<int>>);

TEST_CASE("a full channel holds its senders back, in order") {
    ex::channel<std::unique_ptr<int>> items{2};
    const auto send = [&](int value) { return start(items.send(std::make_unique<int>(value))); };
    const auto first = send(1), second = send(2), third = send(3), fourth = send(4);
    CHECK(second.result() == "value()");
    CHECK(third.result() == "pending");
    CHECK(run(items.next()) == "value(1)");
    CHECK(third.result() == "value()");
    CHECK(fourth.result() == "pending");
    for (const char* expected : {"value(2)", "value(3)", "value(4)"}) CHECK(run(items.next()) == expected);
}

TEST_CASE("a closed channel drains, and refuses more") {
    ex::channel<int> items{1};
    CHECK(run(items.send(1)) == "value()");
    const auto blocked = start(items.send(2));
    items.close();
    items.close();
    CHECK(blocked.how() == test::channel::error);
    CHECK_THROWS_AS(ex::sync_wait(items.send(3)), ex::channel_closed_error);
    CHECK(run(items.next()) == "value(1)");
    CHECK(run(items.next()) == "value(none)");

    ex::channel<int> idle{1};
    const auto one = start(idle.next()), other = start(idle.next());
    idle.close();
    CHECK(one.result() + other.result() == "value(none)value(none)");
}

TEST_CASE("a channel with no capacity waits for a reader, and a negative one is refused") {
    ex::channel<int> items{0};
    const auto early = start(items.send(1));
    CHECK(early.result() == "pending");
    CHECK(run(items.next()) == "value(1)");
    CHECK(early.result() == "value()");
    const auto reader = start(items.next());
    CHECK(run(items.send(2)) == "value()");
    CHECK(reader.result() == "value(2)");
    CHECK_THROWS_AS(ex::channel<int>{-1}, std::invalid_argument);
}

TEST_CASE("a call on a channel is cancelled with no effect, unless it has been served") {
    const bool turn_came = GENERATE(false, true);
    ex::channel<int> items{1};
    test::manual_context home{"home"};
    ex::inplace_stop_source source;
    const ex::env cancellable{home.start_env(), test::stop_env(source)};

    SECTION("next") {
        const auto cancelled = start(items.next(), cancellable);
        const auto behind = start(items.next());
        if (!turn_came) source.request_stop();
        CHECK(run(items.send(1)) == "value()");
        items.close();
        source.request_stop();
        home.run_all();
        CHECK(cancelled.result() == (turn_came ? "value(1)" : "stopped"));
        CHECK(cancelled.place() == "home");
        CHECK(behind.result() == (turn_came ? "value(none)" : "value(1)"));
    }
    SECTION("send") {
        CHECK(run(items.send(1)) == "value()");
        const auto cancelled = start(items.send(2), cancellable);
        const auto behind = start(items.send(3));
        if (!turn_came) source.request_stop();
        CHECK(run(items.next()) == "value(1)");
        source.request_stop();
        home.run_all();
        CHECK(cancelled.result() == (turn_came ? "value()" : "stopped"));
        CHECK(run(items.next(), cancellable) == "stopped");
        if (turn_came) CHECK(run(items.next()) == "value(2)");
        CHECK(run(items.next()) == "value(3)");
    }
}

TEST_CASE("a channel keeps an item whose move throws, and destroys what is left in it") {
    const test::census census;
    {
        ex::channel<test::fragile> items{2};
        CHECK(run(items.send(test::fragile(1))) == "value()");
        CHECK(run(items.send(test::fragile(2))) == "value()");
        {
            const test::fail_at failure{1};
            CHECK(run(items.next()) == "error(thrown injected)");
        }
        CHECK(run(items.next()) == "value(1)");
    }
    CHECK(census.alive() == 0);
}

ex::task<> produce(ex::channel<int>& items, int first, int count) {
    for (int item = first; item < first + count; ++item) co_await items.send(item);
}

ex::task<> consume(ex::channel<int>& items, int& sum) {
    while (const std::optional<int> item = co_await items.next()) sum += *item;
}

TEST_CASE("a task that could be served at once still hears of a stop request and of a closed channel") {
    ex::channel<int> items{2};
    ex::inplace_stop_source source;
    source.request_stop();
    const auto here = ex::prop{ex::get_start_scheduler, ex::inline_scheduler{}};
    CHECK(run(produce(items, 1, 1), ex::env{here, test::stop_env(source)}) == "stopped");
    CHECK(run(produce(items, 2, 1), here) == "value()");
    items.close();
    CHECK(run(produce(items, 3, 1), here) == "error(thrown the channel is closed)");
    CHECK(run(items.next()) == "value(2)");
    CHECK(run(items.next()) == "value(none)");
}

TEST_CASE("a channel loses nothing, in any order and with a stop at any step") {
    const int capacity = GENERATE(0, 1, 2);
    ex::explore([&](ex::test_context& context) {
        ex::channel<int> items{capacity};
        int sent = 0, received = 0;
        const auto send = [&](int item) { return items.send(item) | ex::then([&, item] { sent += item; }); };
        const auto close = ex::just() | ex::then([&] { items.close(); });
        test::run_untraced(context,
                           ex::when_all(consume(items, received), consume(items, received),
                                        ex::when_all(send(1), send(10), send(100)) | ex::finally(close)));
        ex::sync_wait(consume(items, received));
        return sent == received;
    });
}

TEST_CASE("an item that arrives as a race is lost stays in the channel") {
    ex::test_context context;
    ex::channel<int> items{1};
    const auto give_up = ex::sleep_for(1s) | ex::then([] { return std::optional<int>(); });
    CHECK(outcome(context, ex::when_all(ex::when_any(items.next(), give_up),
                                        ex::sleep_for(1s) | ex::let_value([&] { return items.send(7); }))) ==
          "value(none)");
    CHECK(outcome(context, items.next()) == "value(7)");
}

TEST_CASE("waiters with no scheduler wake each other on a flat stack") {
    ex::channel<int> items{1};
    int sum = 0;
    const auto inline_tasks = ex::prop{ex::get_start_scheduler, ex::inline_scheduler{}};
    const auto reader = start(consume(items, sum), inline_tasks);
    CHECK(run(produce(items, -50'000, 100'002), inline_tasks) == "value()");
    items.close();
    CHECK(sum == 50'001);

    ex::semaphore one{1};
    auto held = ex::sync_wait(one.acquire());
    const auto queue = start(ex::when_all_range(std::vector(50'000, one.acquire() | ex::then([](auto) {}))));
    held.reset();
    CHECK(queue.result() == "value()");
}

TEST_CASE("a permit goes back when the step that was lent it ends") {
    ex::test_context context;
    ex::semaphore two{2};
    const auto work = two.acquire() | ex::let_value([](auto& /*permit*/) { return test::after(1s, 1); });
    CHECK(outcome(context, ex::when_all(work, work, work, work, work)) == "value(1, 1, 1, 1, 1)");
    CHECK(test::seconds(context) == 3);

    const auto hold = [&]() -> ex::task<> {
        const ex::semaphore::permit permit = co_await two.acquire();
        co_await ex::sleep_for(1s);
    };
    CHECK(outcome(context, ex::when_all(hold(), hold(), hold())) == "value()");
    CHECK(test::seconds(context) == 5);

    const auto look = two.acquire() | ex::then([&](const auto& /*permit*/) { return two.available(); });
    CHECK(outcome(context, ex::when_all(look, look, look)) == "value(1, 1, 1)");

    const auto broken = two.acquire() |
                        ex::let_value([](auto& /*permit*/) -> decltype(ex::just()) { throw 1; }) |
                        ex::upon_error([](const std::exception_ptr&) {});
    CHECK(outcome(context, ex::when_all(broken, broken, broken)) == "value()");

    const auto failing = two.acquire() | ex::let_value([](auto& /*permit*/) { return test::after(1s, -1); }) |
                         ex::upon_error([](const std::exception_ptr&) { return 0; });
    CHECK(outcome(context, ex::when_all(failing, failing, failing)) == "value(0, 0, 0)");
    CHECK(two.available() == 2);
}

TEST_CASE("a permit can be moved and released early, and a cancelled acquire takes none") {
    ex::semaphore one{1};
    test::manual_context home;
    ex::inplace_stop_source source;
    auto [permit] = ex::sync_wait(one.acquire()).value();
    const auto cancelled = start(one.acquire(), ex::env{home.start_env(), test::stop_env(source)});
    const auto behind = start(one.acquire());

    ex::semaphore::permit other;
    other = std::move(permit);
    CHECK(other);
    CHECK(one.available() == 0);
    source.request_stop();
    CHECK(behind.result() == "pending");
    other.release();
    CHECK(!other);
    home.run_all();
    CHECK(cancelled.result() == "stopped");
    CHECK(behind.how() == test::channel::value);
    CHECK(one.available() == 1);
    CHECK_THROWS_AS(ex::semaphore{-1}, std::invalid_argument);
}

TEST_CASE("try_send leaves the item with the caller unless it went in") {
    struct base {
        virtual ~base() = default;
    };
    struct derived : base {};
    ex::channel<std::unique_ptr<base>> items{1};
    std::unique_ptr<base> first = std::make_unique<base>();
    auto second = std::make_unique<derived>();
    // NOLINTBEGIN(bugprone-use-after-move): that is what is tested
    CHECK((items.try_send(std::move(first)) && first == nullptr));
    CHECK((!items.try_send(std::move(second)) && second != nullptr));
    items.close();
    CHECK((items.is_closed() && items.try_next() && !items.try_next()));
    CHECK((!items.try_send(std::move(second)) && second != nullptr));
    // NOLINTEND(bugprone-use-after-move)
}

TEST_CASE("try_send and try_next serve calls that wait, with or without a capacity") {
    const int capacity = GENERATE(0, 1);
    ex::channel<std::string> items{capacity};
    CHECK((!items.try_next() && !items.is_closed()));
    const auto reader = start(items.next());
    std::string kept = "lvalue";
    CHECK((items.try_send(kept) && kept == "lvalue" && reader.result() == "value(lvalue)"));

    CHECK(items.try_send("first") == (capacity == 1));
    const auto writer = start(items.send("second"));
    if (capacity == 1) CHECK(items.try_next() == "first");
    CHECK((items.try_next() == "second" && writer.result() == "value()"));
}

TEST_CASE("try_next throws if the item cannot be moved, and the item stays") {
    ex::channel<test::fragile> items{1};
    CHECK(items.try_send(test::fragile{3}));
    {
        const test::fail_at failure{1};
        CHECK_THROWS_AS(items.try_next(), test::injected_failure);
    }
    CHECK(items.try_next().value().value() == 3);
}

}  // namespace channel_test
}  // namespace
