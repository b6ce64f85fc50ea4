// Work that never has to wait still meets its deadline, and leaves other work a turn.
#include "support/support.hpp"
#include "time/times_out.hpp"

#include <string>
#include <thread>

namespace {
namespace ready_awaits_test {

using namespace std::chrono_literals;
using test::times_out;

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

}  // namespace ready_awaits_test
}  // namespace
