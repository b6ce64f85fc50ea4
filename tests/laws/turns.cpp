// Laws 3 and 4 where the crossing does not reach: timeouts that fire or outlast their pool, and busy threads.
#include <ex/future.hpp>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <functional>
#include <thread>
#include <vector>

#include "laws/crossing.hpp"
#include "support/support.hpp"

namespace {
namespace turns {

using namespace std::chrono_literals;

/// Calls `use` with the scheduler of each kind of context that has one thread.
void in_each_place(const std::function<void(const ex::any_scheduler&)>& use) {
    ex::thread_pool pool(1);
    use(pool.get_scheduler());
    use(pool.get_scheduler(ex::priority::high));
    use(pool.get_scheduler(ex::priority::low));
    use(ex::strand(pool.get_scheduler()).get_scheduler());

    ex::run_loop loop;
    std::thread driver([&] { loop.run(); });
    use(loop.get_scheduler());
    loop.finish();
    driver.join();
}

void run_on(const ex::any_scheduler& where, ex::task<> work) {
    const bool has_finished = ex::sync_wait(ex::starts_on(where, std::move(work))).has_value();
    REQUIRE(has_finished);
}

struct tree {
    enum class style { in_turn, forked, erased, in_sync_wait } joins;
    int steps_in_leaf;
    std::atomic<long> steps = 0;
    long alive = 0;
    long most_alive = 0;

    ex::task<int> node(int depth) {
        most_alive = std::max(most_alive, ++alive);
        if (depth == 0 && joins == style::in_sync_wait) {
            ex::sync_wait(ex::just() | ex::repeat(steps_in_leaf));
            steps += steps_in_leaf;
        } else if (depth == 0) {
            for (int step = 0; step < steps_in_leaf; ++step, ++steps) co_await ex::just();
        } else if (joins == style::forked) {
            co_await ex::when_all(node(depth - 1), node(depth - 1));
        } else if (joins == style::erased) {
            co_await ex::when_all(laws::work(node(depth - 1)), laws::work(node(depth - 1)));
        } else {
            co_await node(depth - 1);
            co_await node(depth - 1);
        }
        --alive;
        co_return 0;
    }
};

TEST_CASE("a due timer waits for few ready awaits however they are spread, and a recursion stays small") {
    using style = tree::style;
    const style joins = GENERATE(style::in_turn, style::forked, style::erased, style::in_sync_wait);
    const int steps_in_leaf = GENERATE(10, 300);
    in_each_place([&](const ex::any_scheduler& where) {
        tree work{joins, steps_in_leaf};
        std::atomic<long> waited_for = -1;
        const auto both = [&]() -> ex::task<> {
            const auto timer = ex::sleep_for(0s) | ex::then([&] { waited_for = work.steps.load(); });
            co_await ex::when_all(timer, work.node(9));
        };
        if (joins == style::in_sync_wait && steps_in_leaf > 256)
            return;  // another thread would run the timer
        run_on(where, both());
        CHECK(waited_for <= 3 * 256);
        CHECK(work.most_alive < 200);
    });
}

TEST_CASE("tasks that wait for each other by spinning all get their turn") {
    in_each_place([](const ex::any_scheduler& where) {
        int begun = 0;
        const auto spin = [&](int index) -> ex::task<> {
            if (begun++ != index) throw std::logic_error("out of order");
            while (begun != 20) co_await ex::just();
        };
        const auto all = [&]() -> ex::task<> {
            std::vector<ex::task<>> spinners;
            spinners.reserve(20);
            for (int index = 0; index < 20; ++index) spinners.push_back(spin(index));
            co_await ex::when_all_range(std::move(spinners));
        };
        run_on(where, all());
    });
}

TEST_CASE("a worker that keeps busy inside sync_wait lets its pool go on") {
    ex::thread_pool pool(1);
    std::atomic<bool> has_run = false;
    const auto spin = [&] {
        ex::sync_wait(ex::just() | ex::then([&] { return has_run.load(); }) | ex::repeat_until());
    };
    const auto hop = ex::schedule(pool.get_scheduler());
    CHECK(ex::sync_wait(ex::when_all(hop | ex::then(spin), hop | ex::then([&] { has_run = true; }))));
}

TEST_CASE("a recursion stays depth-first at every priority") {
    ex::thread_pool pool(1);
    const auto where = pool.get_scheduler(GENERATE(ex::priority::high, ex::priority::low));
    int alive = 0;
    int most_alive = 0;
    std::function<ex::task<>(int)> node = [&](int depth) -> ex::task<> {
        most_alive = std::max(most_alive, ++alive);
        if (depth != 0)
            co_await ex::when_all(ex::starts_on(where, node(depth - 1)),
                                  ex::starts_on(where, node(depth - 1)));
        --alive;
    };
    run_on(where, node(13));
    CHECK(most_alive < 500);
}

TEST_CASE("an urgent job that keeps queueing itself starves no other") {
    ex::thread_pool pool(1);
    bool has_run = false;
    const auto spin = ex::schedule(pool.get_scheduler(ex::priority::high)) |
                      ex::then([&] { return has_run; }) | ex::repeat_until();
    const auto other = ex::schedule(pool.get_scheduler(GENERATE(ex::priority::normal, ex::priority::low))) |
                       ex::then([&] { has_run = true; });
    CHECK(ex::sync_wait(ex::starts_on(pool.get_scheduler(ex::priority::high), ex::when_all(spin, other))));
}

TEST_CASE("a timer, an urgent job and a job from outside wait for one chunk of a parallel loop") {
    ex::thread_pool pool(1);
    const int kind = GENERATE(0, 1, 2);
    std::atomic<int> items_done = 0;
    std::future<int> waited_for;
    const auto interrupt = [&] {
        const auto count = ex::then([&] { return items_done.load(); });
        if (kind == 0) waited_for = ex::as_future(ex::schedule_after(pool.get_scheduler(), 0s) | count);
        if (kind != 0)
            waited_for = ex::as_future(
                ex::schedule(pool.get_scheduler(kind == 1 ? ex::priority::high : ex::priority::normal)) |
                count);
    };
    const auto item = [&](int index) {
        if (index == 0) std::thread(interrupt).join();
        ++items_done;
    };
    ex::sync_wait(ex::schedule(pool.get_scheduler(ex::priority::low)) |
                  ex::bulk_unchunked(ex::par, 100, item));
    CHECK(waited_for.get() == 1);
    CHECK(items_done == 100);
}

TEST_CASE(
    "a timeout that fires is reported where its child ended, also if the worker was too busy to fire it") {
    in_each_place([](const ex::any_scheduler& where) {
        for (const auto busy_for : {0ms, 15ms}) {
            const auto child = [&]() -> ex::task<> {
                std::this_thread::sleep_for(busy_for);
                co_await ex::until_stopped();
            };
            bool was_there = false;
            const auto note = [&](const auto& /*error*/) { was_there = where.running_in_this_thread(); };
            ex::sync_wait(ex::starts_on(where, child() | ex::timeout(1ms) | ex::upon_error(note)));
            CHECK(was_there);
        }
    });
}

TEST_CASE("a pool's destructor keeps a timeout in force") {
    ex::event ready;
    const bool ends_in_time = GENERATE(true, false);
    std::future<void> result;
    std::thread setter;
    {
        ex::thread_pool pool(1);
        result = ex::as_future(
            ex::starts_on(pool.get_scheduler(), ready.wait() | ex::timeout(ends_in_time ? 1h : 20ms)));
        setter = std::thread([&] {
            std::this_thread::sleep_for(10ms);
            if (ends_in_time) ready.set();
        });
    }
    setter.join();
    if (ends_in_time) {
        CHECK_NOTHROW(result.get());
    } else {
        CHECK_THROWS_AS(result.get(), ex::timeout_error);
    }
}

}  // namespace turns
}  // namespace
