// Races, fan-out, channels, semaphores and callbacks, with stop requests and teardown against them.
#include "support/stress.hpp"
#include "support/support.hpp"

#include <functional>
#include <memory>
#include <mutex>
#include <numeric>
#include <vector>

namespace {
namespace control_stress {

using namespace std::chrono_literals;

TEST_CASE("the children of a race complete against each other and against a stop request", "[stress]") {
    test::rival rival;
    test::repeatedly([&](unsigned round) {
        test::script first{.value = 1, .when = test::timing::later, .heeds_stop = round % 2 == 0};
        test::script second{.how = test::channel::error, .value = 2, .when = test::timing::later};
        ex::inplace_stop_source source;
        const auto race = [&](auto sender) {
            const auto op = test::start(std::move(sender), test::stop_env(source));
            rival.race([&] { first.finish(); },
                       [&] { round % 3 == 0 ? source.request_stop() : second.finish(); });
            second.finish();
            const std::string result = op.result();
            REQUIRE((result == "value(1)" || result == "error(2)" || result == "stopped"));
        };
        round % 5 < 2 ? race(ex::when_any(test::play(first), test::play(second)))
                      : race(ex::stop_when(test::play(first), test::play(second)));
    });
}

TEST_CASE("fan-out on the pool runs each item once, and ends cleanly when it is stopped", "[stress]") {
    ex::thread_pool pool{3};
    const auto scheduler = pool.get_scheduler();
    test::repeatedly([&](unsigned round) {
        std::vector<int> runs(40);
        ex::inplace_stop_source source;
        const auto visit = [&](int& count) {
            return ex::schedule(scheduler) |
                   ex::then([&, stops = &count == &runs[round % 40] && round % 2 == 0] {
                       ++count;
                       if (stops) source.request_stop();
                   });
        };
        const auto check = [&](auto sender) {
            const std::string result = test::run(std::move(sender), ex::env{test::stop_env(source)});
            const int total = std::accumulate(runs.begin(), runs.end(), 0);
            REQUIRE((result == "value()" ? total == 40 : source.stop_requested() && total <= 40));
        };
        if (round % 3 == 0) {
            check(ex::starts_on(scheduler, ex::for_each(runs, 1 + round % 7, visit)));
        } else if (round % 3 == 1) {
            check(ex::with_scope([&](ex::nursery& scope) {
                for (int& count : runs) scope.spawn(visit(count));
            }));
        } else {
            std::vector<decltype(visit(runs[0]))> visits;
            visits.reserve(runs.size());
            for (int& count : runs) visits.push_back(visit(count));
            check(ex::when_all_range(std::move(visits)));
        }
    });
}

struct traffic {
    explicit traffic(unsigned capacity) : items(capacity) {}

    ex::channel<std::unique_ptr<long>> items;
    std::atomic<long> sent{0}, received{0};

    /// Each call races with a timer that is due at once.
    ex::task<> produce(long last, bool closes) {
        for (long item = 1; item <= last; ++item) {
            try {
                auto send = items.send(std::make_unique<long>(item));
                co_await (std::move(send) | ex::timeout(0s));
                sent += item;
            } catch (const ex::timeout_error&) {
                continue;
            } catch (const ex::channel_closed_error&) {
                co_return;
            }
        }
        if (closes) items.close();
    }

    ex::task<> consume(std::chrono::seconds patience) {
        for (;;) {
            try {
                const auto item = co_await (items.next() | ex::timeout(patience));
                if (!item) co_return;
                received += **item;
            } catch (const ex::timeout_error&) {
                continue;
            }
        }
    }
};

TEST_CASE("a channel that is closed under load, with calls timing out, loses and repeats nothing",
          "[stress]") {
    ex::thread_pool pool{3};
    const auto on_pool = [&](ex::task<> work) {
        return ex::starts_on(pool.get_scheduler(), std::move(work));
    };
    test::repeatedly([&](unsigned round) {
        traffic flow{round % 4};
        ex::sync_wait(ex::when_all(on_pool(flow.produce(round % 50, true)), on_pool(flow.produce(100, false)),
                                   on_pool(flow.consume(0s)), on_pool(flow.consume(3600s))));
        REQUIRE(flow.sent == flow.received);
    });
}

TEST_CASE("a semaphore admits no more than it may, and gets every permit back", "[stress]") {
    ex::thread_pool pool{3};
    const auto hop = ex::schedule(pool.get_scheduler());
    test::repeatedly([&](unsigned round) {
        ex::semaphore one{1};
        int guarded = 0;
        std::atomic<int> entered{0};
        const auto enter = one.acquire() | ex::let_value([&](auto& /*permit*/) {
                               return hop | ex::then([&] { ++guarded, ++entered; });
                           });
        const auto patient = ex::repeat(enter, 10);
        const auto hasty = ex::repeat(enter | ex::stop_when(hop) | ex::upon_stopped([] {}), round % 20);
        ex::sync_wait(ex::starts_on(pool.get_scheduler(), ex::when_all(patient, hasty, patient, hasty)));
        REQUIRE(guarded == entered);
        REQUIRE(guarded >= 20);
        REQUIRE(one.available() == 1);
    });
}

TEST_CASE("a callback is called or dropped, under the API's lock, while it is being cancelled", "[stress]") {
    test::rival rival;
    test::repeatedly([&](unsigned round) {
        std::mutex api;
        std::function<void(int)> pending;
        ex::inplace_stop_source source;
        const auto request = ex::from_callback<int>([&](auto done) {
            pending = std::move(done);
            return [&] {
                const std::lock_guard lock{api};
                if (round % 3 == 0) pending = nullptr;
                return round % 3 == 1;
            };
        });
        const auto op = test::start(request, test::stop_env(source));
        const auto answer = [&] {
            const std::lock_guard lock{api};
            if (pending && round % 2 == 0) pending(7);
            pending = nullptr;
        };
        rival.race(answer, [&] { source.request_stop(); });
        const std::string result = op.result();
        REQUIRE((result == "stopped" || result.starts_with(round % 2 == 0 ? "value(7)" : "error")));
    });
}

}  // namespace control_stress
}  // namespace
