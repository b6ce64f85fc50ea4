// A pool with a worker for each core, where many at once join a loop or steal from one queue.
#include "support/stress.hpp"
#include "support/support.hpp"

#include <ex/extras.hpp>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <thread>
#include <vector>

namespace {
namespace wide_pool_stress {

const unsigned width = std::clamp(std::thread::hardware_concurrency(), 3U, 64U);

/// Adds one to each cell.
auto add_one(std::vector<int>& cells) {
    return ex::bulk(ex::par, cells.size(), [&cells](std::size_t index) { ++cells[index]; });
}

TEST_CASE("loops that follow one another lose no item, and no helper", "[stress][exec.bulk]") {
    ex::thread_pool pool{width};
    test::repeatedly([&](unsigned round) {
        std::vector<int> few(1 + (round % width));
        std::vector<int> many(round * 7 % 500);
        test::meeting all{static_cast<int>(width)};
        test::idle_for_round(round);
        ex::sync_wait(ex::schedule(pool.get_scheduler()) | add_one(few) | add_one(many) | add_one(few) |
                      ex::bulk(ex::par, width, [&](unsigned) { all.attend(); }) | add_one(many));
        REQUIRE(all.took_place());
        REQUIRE((few == std::vector(few.size(), 2) && many == std::vector(many.size(), 2)));
    });
}

TEST_CASE("loops end although their workers leave for other loops, jobs and timers", "[stress][exec.bulk]") {
    ex::thread_pool pool{width};
    const auto workers = pool.get_scheduler();
    test::rival other;
    test::repeatedly([&](unsigned round) {
        std::vector<int> first(round * 13 % 2'000);
        std::vector<int> second(round % 100);
        std::vector<int> third(2 + (round % 5));
        const auto urgent = ex::schedule_after(workers, std::chrono::microseconds(round % 20));
        other.race([&] { ex::sync_wait(ex::schedule(workers) | add_one(first) | add_one(first)); },
                   [&] {
                       ex::sync_wait(ex::when_all(ex::schedule(workers) | add_one(second),
                                                  urgent | add_one(third), ex::schedule(workers)));
                   });
        REQUIRE(first == std::vector(first.size(), 2));
        REQUIRE((second == std::vector(second.size(), 1) && third == std::vector(third.size(), 1)));
    });
}

TEST_CASE("thieves that compete for one queue run each job once, and all get one in the end",
          "[stress][thread_pool]") {
    ex::thread_pool pool{width};
    const auto hop = ex::schedule(pool.get_scheduler());
    test::repeatedly([&](unsigned round) {
        std::vector<int> runs(round % 300);
        test::meeting all{static_cast<int>(width)};
        const auto produce = [&](ex::nursery scope) {
            for (int& count : runs) scope.spawn(hop | ex::then([&count] { ++count; }));
            for (unsigned guest = 1; guest != width; ++guest)
                scope.spawn(hop | ex::then([&] { all.attend(); }));
            all.attend();
        };
        ex::sync_wait(ex::starts_on(pool.get_scheduler(), ex::with_scope(produce)));
        REQUIRE(all.took_place());
        REQUIRE(runs == std::vector(runs.size(), 1));
    });
}

}  // namespace wide_pool_stress
}  // namespace
