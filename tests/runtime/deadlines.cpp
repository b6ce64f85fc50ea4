// A deadline does not need the thread that it interrupts.
#include "support/support.hpp"
#include "support/virtual_time.hpp"

#include <atomic>
#include <condition_variable>
#include <thread>

namespace {
namespace deadlines_test {

using namespace std::chrono_literals;
using test::eventually;

/// Holds its thread until it sees a stop request, and then ends as stopped.
auto poll() {
    return ex::read_env(ex::get_stop_token) | ex::let_value([](auto token) {
               if (!eventually([&] { return token.stop_requested(); }))
                   throw std::runtime_error("never stopped");
               return ex::just_stopped();
           });
}

template <class Sender>
bool times_out(Sender&& work) {
    try {
        ex::sync_wait(ex::when_any(std::forward<Sender>(work), ex::sleep_for(1h)));
    } catch (const ex::timeout_error&) {
        return true;
    }
    return false;
}

ex::task<> poll_in_task(int depth) {
    if (depth != 0) co_await ex::when_all(ex::just(), poll_in_task(depth - 1));
    co_await poll();
}

TEST_CASE("a timeout reaches work that polls its token and holds the only thread") {
    ex::thread_pool pool{1};
    const auto limit = ex::timeout(2ms);
    CHECK(times_out(poll() | limit));
    CHECK(times_out(poll() | ex::timeout(std::chrono::steady_clock::now() + 2ms)));
    CHECK(times_out(poll() | ex::timeout(1h) | limit));
    CHECK(times_out(poll_in_task(3) | limit));
    CHECK(times_out(ex::with_scope([](ex::nursery& scope) { scope.spawn(poll()); }) | limit));
    CHECK(times_out(ex::starts_on(pool.get_scheduler(), poll() | limit)));
    CHECK_FALSE(ex::sync_wait(ex::when_any(poll() | ex::stop_when(ex::sleep_for(2ms)), ex::sleep_for(1h))));
}

#ifdef __cpp_lib_jthread
/// A sender in the simple form, which polls a std::stop_token inside its start().
struct simple_poller {
    using value_tuple = std::tuple<>;

    template <class Receiver>
    struct operation {
        void start() noexcept {
            const std::stop_token kept = receiver.get_stop_token();
            const bool has_seen =
                eventually([&] { return (asks_again ? receiver.get_stop_token() : kept).stop_requested(); });
            has_seen ? receiver.set_stopped() : receiver.set_value();
        }
        bool asks_again;
        Receiver receiver;
    };

    template <class Receiver>
    operation<Receiver> connect(Receiver receiver) && {
        return {asks_again, std::move(receiver)};
    }
    bool asks_again;
};

TEST_CASE("a timeout reaches a std::stop_token on a pool, and anywhere if it is asked for anew") {
    ex::thread_pool pool{1};
    CHECK(times_out(ex::starts_on(pool.get_scheduler(), simple_poller{false} | ex::timeout(2ms))));
    CHECK(times_out(simple_poller{true} | ex::timeout(2ms)));
}
#endif

TEST_CASE("a timeout reaches work under a blocked thread") {
    const auto blocker = [](auto inner) {
        return ex::read_env(ex::get_stop_token) | ex::let_value([inner](auto token) {
                   if (ex::sync_wait(inner, token)) throw std::runtime_error("never stopped");
                   return ex::just_stopped();
               });
    };
    ex::thread_pool pool{1};
    const auto sleeper = blocker(ex::sleep_for(1h));
    CHECK(times_out(sleeper | ex::timeout(2ms)));
    CHECK(times_out(ex::starts_on(pool.get_scheduler(), sleeper | ex::timeout(2ms))));
    CHECK(times_out(ex::with_scope([&](ex::nursery& scope) { scope.spawn(sleeper); }) | ex::timeout(2ms)));
}

TEST_CASE("a timeout runs the stop callbacks of work that holds every worker") {
    ex::thread_pool pool{1};
    const auto wait_for_callback =
        ex::read_env(ex::get_stop_token) | ex::let_value([](auto token) {
            std::atomic<bool> called{false};
            const ex::inplace_stop_callback callback(token, [&] { called = true; });
            if (!eventually([&] { return called.load(); })) throw std::runtime_error("no call");
            return ex::just_stopped();
        });
    const auto on_pool = ex::upon_error([&](auto) { return pool.get_scheduler().running_in_this_thread(); });
    CHECK(times_out(ex::starts_on(pool.get_scheduler(), wait_for_callback | ex::timeout(2ms))));
    CHECK(test::run(ex::starts_on(pool.get_scheduler(), wait_for_callback | ex::timeout(2ms) | on_pool)) ==
          "value(true)");
}

TEST_CASE("a program that uses one thread keeps its stop callbacks on that thread") {
    std::thread::id called_on;
    const auto note = ex::from_callback([&](auto done) {
        return [&, done] {
            called_on = std::this_thread::get_id();
            return true;
        };
    });
    const auto busy = ex::just() | ex::then([] { std::this_thread::sleep_for(30ms); });
    CHECK(times_out(ex::when_all(note, busy) | ex::timeout(1ms)));
    CHECK(called_on == std::this_thread::get_id());
}

TEST_CASE("a deadline in virtual time takes no notice of the real clock") {
    ex::test_context context;
    const auto slow_look = ex::read_env(ex::get_stop_token) | ex::then([](auto token) {
                               std::this_thread::sleep_for(2ms);
                               return token.stop_requested();
                           });
    CHECK(test::outcome(context, slow_look | ex::timeout(1us)) == "value(false)");
}

enum class ready { channel, semaphore, child_task, adapted };

ex::task<> pass_one(ex::channel<int>& items) {
    co_await items.send(1);
    co_await items.next();
}

ex::task<> never_waits(ready what, int depth = 0) {
    if (depth != 0) co_return co_await never_waits(what, depth - 1);
    ex::channel<int> items{1};
    ex::semaphore gate{1};
    while (gate.available() != 0) {  // which is always
        if (what == ready::channel) co_await items.send(1), co_await items.next();
        if (what == ready::semaphore) co_await gate.acquire();
        if (what == ready::child_task) co_await pass_one(items);
        if (what == ready::adapted) co_await ex::when_all(items.send(1), items.next());
    }
}

TEST_CASE("a task whose awaits are always ready can be timed out, and gives others a turn") {
    const ready what = GENERATE(ready::channel, ready::semaphore, ready::child_task, ready::adapted);
    const int depth = GENERATE(0, 100);
    ex::thread_pool pool{1};
    CHECK(times_out(never_waits(what, depth) | ex::timeout(1ms)));
    CHECK(times_out(ex::starts_on(pool.get_scheduler(), never_waits(what, depth) | ex::timeout(1ms))));
    CHECK(ex::sync_wait(ex::when_any(never_waits(what, depth), ex::sleep_for(1ms))));
    CHECK(ex::sync_wait(
        ex::starts_on(pool.get_scheduler(), ex::when_any(never_waits(what, depth), ex::sleep_for(1ms)))));
}

TEST_CASE("a task sees a deadline at its next await, and not only when it yields") {
    int rounds_after = 0;
    const auto slow = [&]() -> ex::task<> {
        ex::semaphore gate{1};
        for (std::this_thread::sleep_for(2ms);; ++rounds_after) co_await gate.acquire();
    };
    CHECK(times_out(slow() | ex::timeout(1ms)));
    CHECK(rounds_after == 1);
}

TEST_CASE("a call that need not wait succeeds under a timeout that is already over") {
    ex::channel<int> items{1};
    CHECK(ex::sync_wait(items.send(7) | ex::timeout(0s)));
    CHECK(ex::sync_wait(items.next() | ex::timeout(0s)) == std::tuple(std::optional(7)));
    CHECK(times_out(items.next() | ex::then([](auto) {}) | ex::timeout(0s)));
}

TEST_CASE("due timers go before queued jobs, and leave those a turn") {
    const auto check_on = [](auto scheduler, auto run) {
        std::string order;
        ex::simple_counting_scope scope;
        const auto add = [&](auto sender, char mark) {
            ex::spawn(sender | ex::then([&order, mark]() noexcept { order += mark; }), scope.get_token());
        };
        const auto fill = [&] {
            for (int job = 0; job < 3; ++job) add(ex::schedule(scheduler), 'j');
            for (int timer = 0; timer < 100; ++timer) add(ex::schedule_after(scheduler, 0s), 't');
        };
        run(ex::schedule(scheduler) | ex::then(fill) | ex::let_value([&] { return scope.wait(); }));
        ex::sync_wait(scope.join());
        CHECK(order == std::string(100, 't') + "jjj");

        bool has_run = false;
        const auto job = ex::schedule(scheduler) | ex::then([&] { has_run = true; });
        const auto timers = ex::schedule_after(scheduler, 0s) | ex::then([&] { return has_run; });
        run(ex::starts_on(scheduler, ex::when_all(ex::repeat_until(timers), job)));
    };
    const auto wait = [](auto work) { ex::sync_wait(work); };
    ex::thread_pool pool{1};
    check_on(pool.get_scheduler(), wait);
    ex::run_loop loop;
    std::thread driver{[&] { loop.run(); }};
    check_on(loop.get_scheduler(), wait);
    loop.finish();
    driver.join();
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

    int handled = 0;
    CHECK(times_out(poll() | ex::timeout(1h) | ex::upon_error([&](auto) { ++handled; }) | ex::timeout(1ms)));
    CHECK(handled == 0);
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

}  // namespace deadlines_test
}  // namespace
