// The extras, raced against stop requests and against their own destruction.
#include "support/stress.hpp"
#include "support/support.hpp"

#include <ex/extras.hpp>

#include <atomic>
#include <chrono>
#include <memory>
#include <optional>

namespace {
namespace extras_stress {

using namespace std::chrono_literals;

ex::task<int> wander(ex::thread_pool::scheduler_type pool, int depth) {
    co_await ex::sleep_for(20us);
    co_await ex::schedule(pool);
    if (depth == 0) co_return 0;
    const ex::shared_task<int> inner = ex::share(wander(pool, depth - 1));
    const auto [one, other] = co_await ex::when_all(inner, ex::starts_on(pool, inner));
    co_return 1 + (one + other) / 2;
}

TEST_CASE("shared work outlasts a waiter whose loop goes away, or ends with the last", "[stress]") {
    ex::thread_pool pool{2};
    test::rival rival;
    test::repeatedly([&](unsigned round) {
        const ex::shared_task<int> shared = ex::share(wander(pool.get_scheduler(), 2));
        const auto wait_for = [&](std::chrono::microseconds limit) -> std::optional<std::tuple<int>> {
            try {
                return ex::sync_wait(shared | ex::stop_when(ex::sleep_for(limit)));
            } catch (const ex::stopped_error&) {
                return std::nullopt;
            }
        };
        std::optional<std::tuple<int>> one, other;
        rival.race([&] { one = wait_for(1us * (round * 7 % 300)); },
                   [&] { other = wait_for(round % 2 == 0 ? 1h : 1us * (round % 200)); });
        const auto late = wait_for(1h);
        REQUIRE((late.value_or(2) == std::tuple(2) && (!one || one == late) && (!other || other == late)));
    });
}

TEST_CASE("a strand and a mutex exclude, whoever gives up", "[stress]") {
    ex::thread_pool pool{3};
    test::repeatedly([&](unsigned round) {
        const ex::strand strand{pool.get_scheduler(round % 2 == 0 ? ex::priority::high : ex::priority::low)};
        ex::mutex lock;
        int on_strand = 0, under_lock = 0;
        std::atomic<int> hops{0}, locks{0};
        const auto visit = [&]() -> ex::task<> {
            for (int step = 0; step < 20; ++step) {
                co_await (ex::schedule(strand.get_scheduler()) | ex::then([&] { ++on_strand, ++hops; }));
                const auto guard = co_await lock.lock();
                const int before = under_lock;
                co_await ex::schedule(pool.get_scheduler());
                under_lock = before + 1, ++locks;
            }
        };
        const auto visitor = [&](auto limit) {
            return ex::starts_on(pool.get_scheduler(), ex::when_any(visit(), ex::sleep_for(limit)));
        };
        ex::sync_wait(ex::when_all(visitor(1us * (round % 100)), visitor(1us * (round % 30)),
                                   visitor(1'000'000'000us)));
        REQUIRE((on_strand == hops && under_lock == locks && locks >= 20));
    });
}

TEST_CASE("a blocking call that races a stop request either runs and delivers, or does neither", "[stress]") {
    test::rival rival;
    test::repeatedly([&](unsigned) {
        ex::inplace_stop_source source;
        bool has_run = false, has_value = false;
        rival.race(
            [&] {
                has_value =
                    ex::sync_wait(ex::blocking([&] { has_run = true; }), source.get_token()).has_value();
            },
            [&] { source.request_stop(); });
        REQUIRE(has_run == has_value);
    });
}

TEST_CASE("a polled loop hears of every job, and may be destroyed as soon as that has run", "[stress]") {
    ex::thread_pool pool{1};
    test::repeatedly([&](unsigned) {
        std::atomic<bool> was_woken{false};
        auto loop = std::make_unique<ex::run_loop>([&] { was_woken = true; });
        const auto there_and_back =
            ex::continues_on(pool.get_scheduler()) | ex::continues_on(loop->get_scheduler());
        const auto op = test::start(ex::just() | there_and_back | there_and_back);
        while (!op.done()) {
            test::wait_until([&] { return was_woken.exchange(false); });
            loop->poll();
        }
        loop.reset();
        REQUIRE(op.result() == "value()");
    });
}

ex::generator<int> counting() {
    for (int item = 0;; ++item) co_yield item;
}

TEST_CASE("streams with work in flight may be dropped at any moment", "[stress]") {
    ex::thread_pool pool{3};
    const auto workers = pool.get_scheduler();
    const auto copy = [&](int item) { return ex::schedule(workers) | ex::then([item] { return item; }); };
    test::repeatedly([&](unsigned round) {
        const auto some = ex::with_scope([&](ex::nursery& scope) {
            return counting() | ex::concurrent_transform(scope, 4, copy) | ex::batch(scope, 3, 10us) |
                   ex::take(round % 9) | ex::collect();
        });
        const auto [groups] = ex::sync_wait(ex::starts_on(workers, some)).value();
        int expected = 0;
        for (const auto& group : groups) {
            for (const int item : group) REQUIRE(item == expected++);
        }
    });
}

TEST_CASE("a reply races the asker's leaving, and a watch its reader's stop", "[stress]") {
    test::rival rival;
    test::repeatedly([&](unsigned round) {
        const test::census values;
        {
            ex::oneshot<test::counted> both;
            ex::watch<int> level;
            auto changes = level.subscribe();
            ex::sync_wait(changes.next());
            ex::inplace_stop_source stop;
            const auto asking = test::start(std::move(both.answer), test::stop_env(stop));
            const auto reading = test::start(changes.next(), test::stop_env(stop));
            bool is_sent = false;
            const auto answer = [&] {
                const auto reply = std::move(both.reply);
                is_sent = round % 4 != 0 && reply.send(test::counted(1));
                level.set(1);
            };
            rival.race(answer, [&] { stop.request_stop(); });
            REQUIRE((asking.wait() == "stopped" || (asking.result() == "value(1)") == is_sent));
            REQUIRE((reading.wait() == "value(1)" || test::run(changes.next()) == "value(1)"));
        }
        REQUIRE(values.alive() == 0);
    });
}

TEST_CASE("a shared_mutex excludes whoever gives up, and the counts of the load stay in their bounds",
          "[stress]") {
    constexpr std::size_t visitors = 6;
    ex::thread_pool pool{3};
    test::repeatedly([&](unsigned round) {
        ex::shared_mutex lock;
        int written = 0;
        std::atomic<bool> is_sound = true;
        const auto visit = [&](ex::nursery scope, bool writes) -> ex::task<> {
            for (int step = 0; step < 10; ++step) {
                ex::shared_mutex::guard guard;
                if (writes) guard = co_await lock.lock();
                if (!writes) guard = co_await lock.lock_shared();
                const int before = writes ? ++written : written;
                co_await ex::schedule(pool.get_scheduler());
                const ex::thread_pool_stats load = pool.stats();
                if (written != before || scope.size() > visitors + 1 || load.busy > 3 || load.queued > 1000)
                    is_sound = false;
            }
        };
        const auto open = [&](ex::nursery& scope) {
            for (unsigned index = 0; index != visitors; ++index) {
                const auto patience = index % 2 == 0 ? 1h : 1us * (round * index % 200);
                scope.spawn(visit(scope, index % 3 == 0) | ex::stop_when(ex::sleep_for(patience)));
            }
        };
        ex::sync_wait(ex::starts_on(pool.get_scheduler(), ex::with_scope(open)));
        REQUIRE((is_sound && lock.try_lock() && pool.stats().queued == 0));
    });
}

}  // namespace extras_stress
}  // namespace
