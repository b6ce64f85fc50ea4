// event, mutex, until_stopped and rate_limiter.
#include "support/support.hpp"
#include "support/virtual_time.hpp"

#include <ex/extras.hpp>

#include <string>
#include <vector>

namespace {
namespace waiting_test {

using namespace std::chrono_literals;
using test::outcome;
using test::run;
using test::seconds;
using test::start;

TEST_CASE("an event wakes its waiters in order, stays set, and a reset takes nothing back") {
    ex::event ready;
    test::manual_context context;
    std::string order;
    const auto note = [&](char name) {
        return start(ready.wait() | ex::then([&order, name] { order += name; }), context.start_env());
    };
    const auto a = note('a'), b = note('b');
    ready.set();
    ready.reset();
    const auto c = note('c');
    context.run_all();
    CHECK((order == "ab" && !ready.is_set()));
    ready.set();
    const auto d = note('d');
    context.run_all();
    CHECK((order == "abdc" && ready.is_set()));
}

TEST_CASE("a wait for an event or a mutex can be cancelled, and has then had no effect") {
    ex::event ready;
    ex::mutex lock;
    ex::mutex::guard held = lock.try_lock();
    CHECK((held && !lock.try_lock()));

    ex::inplace_stop_source source;
    const auto waiting = start(ready.wait(), test::stop_env(source));
    const auto locking = start(lock.lock() | ex::then([](const auto&) {}), test::stop_env(source));
    source.request_stop();
    CHECK(waiting.result() + locking.result() == "stoppedstopped");
    held.unlock();
    CHECK(lock.try_lock());
}

TEST_CASE("a mutex is held across awaits, and served in order") {
    ex::test_context context;
    ex::mutex lock;
    std::string order;
    const auto visit = [&](char name, std::chrono::seconds arrival) -> ex::task<> {
        co_await ex::sleep_for(arrival);
        const auto guard = co_await lock.lock();
        order += name;
        co_await ex::sleep_for(10s);
        order += name;
    };
    CHECK(outcome(context, ex::when_all(visit('c', 3s), visit('a', 1s), visit('b', 2s))) == "value()");
    CHECK((order == "aabbcc" && seconds(context) == 31));
}

TEST_CASE("of an event, a mutex, a rate limiter and a read in a when_any, one takes effect") {
    ex::test_context context;
    ex::channel<int> items{1};
    ex::event ready;
    ex::mutex lock;
    ex::rate_limiter limiter{1, 1s};
    const auto named = [](int number) { return ex::then([number](auto&&...) { return number; }); };
    const auto race = ex::when_any(ready.wait() | named(1), lock.lock() | named(2),
                                   limiter.acquire() | named(3), items.next() | named(4));

    ex::mutex::guard held = lock.try_lock();
    CHECK(outcome(context, race) == "value(3)");

    // All four become ready before any of them is woken.
    const auto release_all = ex::just() | ex::then([&] {
                                 ready.set();
                                 held.unlock();
                                 CHECK(lock.try_lock());
                                 CHECK(items.try_send(9));
                             });
    CHECK(outcome(context, ex::when_all(race, release_all)) == "value(1)");
    CHECK(items.try_next() == 9);
    CHECK(outcome(context, limiter.acquire()) == "value()");
    CHECK(seconds(context) == 1);
}

static_assert(test::sends<decltype(ex::until_stopped()), test::stopped_signature>);

TEST_CASE("until_stopped ends at a request, on its start scheduler") {
    test::manual_context context{"start"};
    ex::inplace_stop_source source;
    const auto waiting = start(ex::until_stopped(), ex::env{test::stop_env(source), context.start_env()});
    CHECK(context.run_all() == 0);
    source.request_stop();
    CHECK(waiting.result() == "pending");
    context.run_all();
    CHECK(waiting.result() + waiting.place() == "stoppedstart");
    CHECK(run(ex::until_stopped(), test::stop_env(source)) == "stopped");
}

TEST_CASE("what waits appears in a deadlock's report") {
    ex::test_context context;
    ex::event ready;
    ex::mutex lock;
    const ex::mutex::guard held = lock.try_lock();
    ex::broadcast<int> news{1};
    auto mine = news.subscribe();
    std::string report;
    try {
        context.run(ex::when_all(ready.wait(), lock.lock(), mine.next(), ex::share(ready.wait()),
                                 ex::until_stopped()));
    } catch (const ex::deadlock_error& error) {
        report = error.what();
    }
    for (const char* name :
         {"- event_wait\n", "- mutex_lock\n", "- broadcast_next\n", "- share\n", "- until_stopped\n"}) {
        CHECK_THAT(report, test::contains(name));
    }
}

/// The times, in seconds, at which callers that arrive at `arrivals` are let through.
std::vector<double> grants(ex::rate_limiter& limiter, const std::vector<int>& arrivals) {
    ex::test_context context;
    std::vector<double> times;
    const auto call = [&](int arrival) -> ex::task<> {
        co_await ex::sleep_for(std::chrono::seconds(arrival));
        co_await limiter.acquire();
        times.push_back(seconds(context));
    };
    test::run_untraced(context, ex::for_each(arrivals, 100, call));
    return times;
}

TEST_CASE("a rate limiter spaces calls evenly, and saves up no more than its burst") {
    ex::rate_limiter even{2, 1s};
    CHECK(grants(even, {0, 0, 0, 9, 9}) == std::vector<double>{0, 0.5, 1, 9, 9.5});
    ex::rate_limiter bursty{1, 1s, 3};
    CHECK(grants(bursty, {0, 0, 0, 0, 50, 50, 50, 50, 50}) ==
          std::vector<double>{0, 0, 0, 1, 50, 50, 50, 51, 52});
}

TEST_CASE("a rate limiter's cancelled call costs the others nothing") {
    ex::test_context context;
    ex::rate_limiter limiter{1, 10s};
    const auto gives_up = limiter.acquire() | ex::timeout(1s) | ex::upon_error([](const auto&) {});
    CHECK(outcome(context, ex::when_all(limiter.acquire(), gives_up, gives_up, limiter.acquire())) ==
          "value()");
    CHECK(seconds(context) == 10);
}

TEST_CASE("a rate limiter refuses bad arguments, and takes huge ones") {
    CHECK_THROWS_AS(ex::rate_limiter(0, 1s), std::invalid_argument);
    CHECK_THROWS_AS(ex::rate_limiter(1, 0s), std::invalid_argument);
    CHECK_THROWS_AS(ex::rate_limiter(1, 1s, -1), std::invalid_argument);
    ex::rate_limiter unlimited{1, std::chrono::hours::max(), 1'000'000};
    CHECK(grants(unlimited, {0, 0}) == std::vector<double>{0, 0});
}

}  // namespace waiting_test
}  // namespace
