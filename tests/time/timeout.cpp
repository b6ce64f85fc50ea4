// What a timeout reports, by which clock, and where the pipeline then goes on.
#include "support/support.hpp"
#include "support/virtual_time.hpp"

#include <functional>
#include <string>
#include <thread>

namespace {
namespace timeout_test {

using namespace std::chrono_literals;
using test::after;
using test::eventually;
using test::outcome;
using test::seconds;

TEST_CASE("timeout fails when its sender takes too long") {
    ex::test_context context;
    const auto run = [&](std::chrono::seconds delay, int value, std::chrono::hours limit) {
        return outcome(context, after(delay, value) | ex::timeout(limit));
    };
    CHECK(run(1s, 7, 1h) == "value(7)");
    CHECK(run(1s, -7, 1h) == "thrown 7");
    CHECK(run(1s, 7, std::chrono::hours::max()) == "value(7)");
    CHECK(run(1s, 7, std::chrono::hours::min()) == "thrown timed out");
    CHECK(run(1s, 7, 0h) == "thrown timed out");
    CHECK(run(1s, 7, -1h) == "thrown timed out");
    CHECK(seconds(context) == 3);
    CHECK_THROWS_AS(context.run(ex::timeout(after(1h, 7), context.now() + 2s)), ex::timeout_error);
    CHECK(seconds(context) == 5);
}

TEST_CASE("timeout waits for its sender and keeps a result that comes late") {
    ex::test_context context;
    CHECK(outcome(context, ex::unstoppable(after(5s, 7)) | ex::timeout(1s)) == "value(7)");
    CHECK(seconds(context) == 5);
}

TEST_CASE("timeout reports a stop from outside as a stop") {
    ex::test_context context;
    CHECK(outcome(context, after(1h, 7) | ex::timeout(2s) | ex::stop_when(after(1s, 0))) == "stopped");
}

TEST_CASE("a deadline in virtual time takes no notice of the real clock") {
    ex::test_context context;
    const auto slow_look = ex::read_env(ex::get_stop_token) | ex::then([](auto token) {
                               std::this_thread::sleep_for(2ms);
                               return token.stop_requested();
                           });
    CHECK(test::outcome(context, slow_look | ex::timeout(1us)) == "value(false)");
}

TEST_CASE("a stop from outside is never a timeout, even if the time ran out first") {
    ex::test_context context;
    const auto request = ex::sleep_for(1h) | ex::finally(ex::sleep_for(5s)) | ex::timeout(10s);
    const auto stopped_at = [&](auto time) {
        return test::outcome(context, request | ex::stop_when(ex::sleep_for(time)));
    };
    CHECK(stopped_at(8s) == "stopped");
    CHECK(stopped_at(12s) == "stopped");
    CHECK(stopped_at(16s) == "thrown timed out");
}

TEST_CASE("a timeout or stop_when that does not fire leaves the pipeline where its child completed") {
    ex::thread_pool pool{3};
    const auto workers = pool.get_scheduler();
    const auto is_on_pool = ex::then([&] { return workers.running_in_this_thread(); });
    const auto hop = ex::schedule(workers);
    const auto slow_to_cancel = ex::sleep_for(1h) | ex::finally(ex::sleep_for(1ms));

    SECTION("on a scheduler that the child names") {
        CHECK(ex::sync_wait(hop | ex::timeout(1h) | is_on_pool) == std::tuple(true));
        CHECK(ex::sync_wait(hop | ex::stop_when(slow_to_cancel) | is_on_pool) == std::tuple(true));
        test::manual_context away{"away"};
        test::script trigger{.when = test::timing::later, .heeds_stop = false};
        const auto op = test::start(ex::stop_when(ex::schedule(away.get_scheduler()), test::play(trigger)));
        away.run_all();
        trigger.finish();
        away.run_all();
        CHECK(op.result() + op.place() == "value()away");
    }
    SECTION("on a pool that it does not name") {
        const auto unnamed = ex::just() | ex::let_value([&] { return hop; });
        CHECK(ex::sync_wait(unnamed | ex::stop_when(slow_to_cancel) | is_on_pool) == std::tuple(true));
    }
    SECTION("on a thread that is no scheduler's") {
        ex::channel<int> idle{0};
        test::script work{.when = test::timing::later};
        const auto completes_in_place = [&](auto limit) {
            std::thread finisher{[&] { eventually([&] { return work.finish(); }); }};
            const std::thread::id there = finisher.get_id();
            const auto where = ex::then([](auto...) { return std::this_thread::get_id(); });
            const auto result = ex::sync_wait(test::play(work) | limit | where);
            finisher.join();
            return result == std::tuple(there);
        };
        CHECK(completes_in_place(ex::timeout(1h)));
        CHECK(completes_in_place(ex::stop_when(idle.next())));
    }
    SECTION("so a bulk after it is parallel") {
        test::meeting all{3};
        ex::sync_wait(hop | ex::timeout(1h) | ex::bulk(ex::par, 3, [&](int) { all.attend(); }));
        CHECK(all.took_place());
    }
}

ex::task<std::string> use_time(std::function<bool()> is_home) {
    std::string trail;
    const auto note = [&](const char* what) { trail += is_home() ? what : "astray "; };
    co_await ex::sleep_for(100us);
    note("slept ");
    int calls = 0;
    auto flaky = ex::just() |
                 ex::then([&] { return ++calls < 3 ? throw std::runtime_error("busy") : calls; }) |
                 ex::retry({.attempts = 3, .delay = 100us});
    co_await std::move(flaky);
    note("retried ");
    try {
        co_await (ex::sleep_for(1h) | ex::timeout(100us));
    } catch (const ex::timeout_error&) {
        note("timed out");
    }
    co_return trail;
}

TEST_CASE("sleep_for, timeout and retry work under a scheduler with no clock, and come back to it") {
    const std::string expected = "value(slept retried timed out)";
    const auto parallel = ex::get_parallel_scheduler();
    CHECK(test::run(ex::starts_on(parallel, use_time([&] { return parallel.running_in_this_thread(); }))) ==
          expected);
    CHECK(test::run(ex::starts_on(ex::inline_scheduler{}, use_time([] { return true; }))) == expected);

    test::manual_context home{"home"};
    const auto task =
        test::start(use_time([] { return test::current_place == std::string("home"); }), home.start_env());
    const auto plain = test::start(ex::sleep_for(100us), home.start_env());
    eventually([&] { return home.run_all(), task.done() && plain.done(); });
    CHECK(task.result() == expected);
    CHECK(plain.result() + plain.place() == "value()home");
}

}  // namespace timeout_test
}  // namespace
