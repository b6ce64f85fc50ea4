#include "support/support.hpp"

#include <algorithm>
#include <atomic>
#include <ctime>
#include <functional>
#include <list>
#include <optional>
#include <stdexcept>
#include <thread>

namespace {
namespace thread_pool_test {

using ex::set_stopped_t, ex::set_value_t;
using test::eventually, test::run;
using scheduler = decltype(std::declval<ex::thread_pool&>().get_scheduler());

static_assert(ex::scheduler<scheduler> && !std::is_move_constructible_v<ex::thread_pool>);
static_assert(test::sends_in<ex::schedule_result_t<scheduler>, ex::env<>, set_value_t()>);
static_assert(
    test::sends_in<ex::schedule_result_t<scheduler>, test::stoppable_env, set_value_t(), set_stopped_t()>);
static_assert(test::connects_without_throwing<ex::schedule_result_t<scheduler>>);

/// One sender type for all the jobs in this file.
auto job(ex::thread_pool& pool, std::function<void()> work) {
    return ex::schedule(pool.get_scheduler()) | ex::then(std::move(work));
}

/// Started operations. Declare it before the pool, whose destructor completes them.
struct jobs : std::list<test::operation> {
    test::operation& start(ex::thread_pool& pool, std::function<void()> work) {
        std::unique_lock lock{mutex};
        test::operation& added = emplace_back(job(pool, std::move(work)));
        lock.unlock();
        added.start();
        return added;
    }
    std::mutex mutex;
};

TEST_CASE("a pool has the workers it was asked for, by default one a core", "[thread_pool]") {
    CHECK_THROWS_AS(ex::thread_pool{0}, std::invalid_argument);
    CHECK_THROWS_AS(ex::thread_pool{-1}, std::invalid_argument);
    CHECK(ex::thread_pool{}.size() == ex::detail::usable_cores());

    test::meeting all{5};
    {
        jobs started;
        ex::thread_pool pool{5};
        for (int i = 0; i < 5; ++i) started.start(pool, [&] { all.attend(); });
    }
    CHECK(all.took_place());
}

TEST_CASE("schedule completes on a worker, and heeds a stop request there", "[thread_pool][exec.sched]") {
    ex::thread_pool pool{1}, other{1};
    const scheduler ours = pool.get_scheduler();
    CHECK((ours == pool.get_scheduler() && ours != other.get_scheduler()));
    CHECK((test::scheduler_of<set_value_t>(ex::schedule(ours)) == ours));
    CHECK(ex::get_forward_progress_guarantee(ours) == ex::forward_progress_guarantee::parallel);

    ex::inplace_stop_source source;
    auto ran = test::start(ex::schedule(ours), test::stop_env(source));
    CHECK(ran.wait() == "value()");
    source.request_stop();
    auto stopped = test::start(ex::schedule(ours), test::stop_env(source));
    CHECK(stopped.wait() == "stopped");
    auto moved = test::start(ex::schedule(ours) | ex::continues_on(other.get_scheduler()));
    moved.wait();
    CHECK(ran.thread() != std::this_thread::get_id());
    CHECK(ran.thread() == stopped.thread());
    CHECK(ran.thread() != moved.thread());
}

#ifndef _WIN32  // where std::clock is not processor time
TEST_CASE("an idle pool uses no processor time, and wakes for work", "[thread_pool]") {
    ex::thread_pool pool{4};
    const auto is_quiet = [] {
        const std::clock_t before = std::clock();
        std::this_thread::sleep_for(std::chrono::milliseconds(50));
        return std::clock() - before < CLOCKS_PER_SEC / 1000;
    };
    for (int round = 0; round < 2; ++round) {
        CHECK(eventually(is_quiet));
        CHECK(run(job(pool, [] {})) == "value()");
    }
}
#endif

TEST_CASE("a worker that blocks strands none of the work it queued", "[thread_pool]") {
    const int queued = GENERATE(1, 100);
    const bool other_worker_is_busy = GENERATE(false, true);
    std::atomic<int> done{0};
    bool all_ran = false;
    jobs started;
    std::function<void()> keep_busy;
    {
        ex::thread_pool pool{2};
        keep_busy = [&] {
            if (done != queued) started.start(pool, keep_busy);
        };
        if (other_worker_is_busy) started.start(pool, keep_busy);
        started.start(pool, [&] {
            for (int i = 0; i < queued; ++i) started.start(pool, [&] { ++done; });
            all_ran = eventually([&] { return done == queued; });
        });
    }
    CHECK(all_ran);
}

TEST_CASE("work from outside does not wait behind a blocked worker", "[thread_pool]") {
    std::atomic<bool> blocked{false}, released{false};
    jobs started;
    ex::thread_pool pool{2};
    started.start(pool, [&] {
        blocked = true;
        eventually([&] { return released.load(); });
    });
    REQUIRE(eventually([&] { return blocked.load(); }));
    for (int i = 0; i < 4; ++i) {
        std::thread{[&] { ex::sync_wait(job(pool, [] {})); }}.join();
    }
    CHECK_FALSE(started.front().done());
    released = true;
}

TEST_CASE("a job that keeps rescheduling itself starves nothing", "[thread_pool]") {
    constexpr int patience = 100'000;
    std::atomic<int> others_done{0}, turns{0};
    std::atomic<bool> all_queued{false};
    jobs started;
    std::function<void()> again;
    {
        ex::thread_pool pool{1};
        again = [&] {
            if (others_done != 11 && (!all_queued || ++turns < patience)) started.start(pool, again);
        };
        // Ten jobs lie under it in the worker's own queue, and one comes from outside.
        started
            .start(pool,
                   [&] {
                       for (int i = 0; i < 10; ++i) started.start(pool, [&] { ++others_done; });
                       again();
                   })
            .wait();
        started.start(pool, [&] { ++others_done; });
        all_queued = true;
    }
    CHECK(turns < patience);
}

TEST_CASE("a job that queues others and then itself builds no backlog", "[thread_pool]") {
    const int per_turn = GENERATE(1, 3);
    constexpr int total = 60'000;
    int queued = 0, done = 0, longest_backlog = 0, queued_before_first_ran = total;
    jobs started;
    std::function<void()> produce;
    {
        ex::thread_pool pool{1};
        produce = [&] {
            for (int i = 0; i < per_turn; ++i) {
                started.start(pool, [&, is_first = queued == 0] {
                    if (is_first) queued_before_first_ran = queued;
                    ++done;
                });
                ++queued;
            }
            longest_backlog = std::max(longest_backlog, queued - done);
            if (queued < total) started.start(pool, produce);
        };
        started.start(pool, produce);
    }
    CHECK(done == total);
    CHECK(queued_before_first_ran < total / 10);
    CHECK(longest_backlog < total / 10);
}

int depth_reached(ex::thread_pool& pool, int depth) {
    int below = 0;
    if (depth > 0) ex::sync_wait(job(pool, [&] { below = 1 + depth_reached(pool, depth - 1); }));
    return below;
}

TEST_CASE("sync_wait on a worker does not deadlock the pool", "[thread_pool][exec.sync.wait]") {
    ex::thread_pool pool{GENERATE(1, 2)};
    SECTION("nested") { CHECK(depth_reached(pool, 150) == 150); }
    SECTION("on every worker at once") {
        std::atomic<int> total{0};
        const auto nested = job(pool, [&] { total += depth_reached(pool, 3); });
        CHECK(run(ex::when_all(nested, nested, nested, nested)) == "value()");
        CHECK(total == 12);
    }
    SECTION("through another pool and back") {
        ex::thread_pool other{1};
        int depth = 0;
        ex::sync_wait(job(pool, [&] { ex::sync_wait(job(other, [&] { depth = depth_reached(pool, 2); })); }));
        CHECK(depth == 2);
    }
    SECTION("for a job that is queued behind the waiter, and that waits for the waiter in turn") {
        test::script first{.when = test::timing::later}, second{.when = test::timing::later};
        const auto waiter = job(pool, [&] {
            ex::sync_wait(test::play(first));
            eventually([&] { return second.finish(); });
        });
        const auto releaser = job(pool, [&] {
            eventually([&] { return first.finish(); });
            ex::sync_wait(test::play(second));
        });
        CHECK(run(ex::when_all(waiter, releaser)) == "value()");
    }
}

TEST_CASE("the destructor completes every started operation, and those that they start", "[thread_pool]") {
    std::atomic<int> ran{0};
    jobs started;
    {
        ex::thread_pool pool{GENERATE(1, 3)};
        started.start(pool, [] { std::this_thread::sleep_for(std::chrono::milliseconds(5)); });
        for (int i = 0; i < 100; ++i) {
            started.start(pool, [&] { started.start(pool, [&] { ran += depth_reached(pool, 1); }); });
        }
    }
    CHECK(ran == 100);
    CHECK(std::all_of(started.begin(), started.end(), [](auto& op) { return op.result() == "value()"; }));
}

TEST_CASE("the destructor waits for work that is away on another context and comes back", "[thread_pool]") {
    ex::thread_pool other{1};
    int depth = 0;
    jobs started;
    {
        ex::thread_pool pool{1};
        started.start(pool, [&] { ex::sync_wait(job(other, [&] { depth = depth_reached(pool, 1); })); });
    }
    CHECK(depth == 1);
}

TEST_CASE("thieves find the jobs of every worker of a large pool", "[thread_pool]") {
    constexpr int workers = 130;  // more than two words of seats
    ex::thread_pool pool{workers};
    test::meeting all{workers};
    ex::counting_scope scope;
    // Each job queues the next on its own worker, and then blocks.
    std::function<void(int)> attend = [&](int left) {
        const auto next =
            ex::schedule(pool.get_scheduler()) | ex::then([&, left]() noexcept { attend(left - 1); });
        if (left != 0) ex::spawn(next, scope.get_token());
        if (left != workers) all.attend();
    };
    attend(workers);
    ex::sync_wait(scope.join());
    CHECK(all.took_place());
}

}  // namespace thread_pool_test
}  // namespace
