#include "support/support.hpp"

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <thread>
#include <vector>

namespace {
namespace parallel_bulk_test {

using ex::set_value_t;
using test::channel, test::run;

/// Counts the visits to each index, and notes any chunk that is empty or out of range.
struct coverage {
    explicit coverage(int count) : visits(static_cast<std::size_t>(std::max(count, 0))) {}

    void operator()(int begin, int end) noexcept {
        if (begin < 0 || begin >= end || end > static_cast<int>(visits.size())) {
            bad_chunk = true;
            return;
        }
        for (int index = begin; index < end; ++index) ++visits[static_cast<std::size_t>(index)];
    }
    void operator()(int index) noexcept { (*this)(index, index + 1); }

    bool each_visited(int times) const {
        return !bad_chunk && std::count(visits.begin(), visits.end(), times) == std::ssize(visits);
    }

    std::vector<int> visits;  // not atomic: the library must order the visits before the completion
    std::atomic<bool> bad_chunk{false};
};

template <class Scheduler>
void check_bulk_on(Scheduler scheduler) {
    const auto on_scheduler = ex::schedule(scheduler);
    for (const int count : {-1, 0, 1, 2, 3, 4, 5, 17, 1000, 4099}) {
        coverage seen{count};
        CHECK(run(on_scheduler | ex::bulk(ex::par, count, std::ref(seen)) |
                  ex::bulk_chunked(ex::par_unseq, count, std::ref(seen)) |
                  ex::bulk_unchunked(ex::par, count, std::ref(seen)) |
                  ex::bulk(ex::seq, count, std::ref(seen))) == "value()");
        CHECK(seen.each_visited(4));
    }

    // One exception is reported, after every call has ended; errors and stopped pass through.
    std::atomic<int> running{0};
    test::script input{.value = 1};
    const auto failing =
        test::play(input) | ex::continues_on(scheduler) | ex::bulk(ex::par, 100, [&](int index, int&) {
            ++running;
            std::this_thread::yield();
            --running;
            if (index % 10 == 9) throw 7;
        });
    CHECK(run(failing) == "error(thrown 7)");
    CHECK(running == 0);
    input.how = channel::error;
    CHECK(run(failing) == "error(1)");
    input.how = channel::stopped;
    CHECK(run(failing) == "stopped");
}

TEST_CASE("parallel bulk visits each index once",
          "[exec.bulk][thread_pool][exec.par.scheduler][exec.task.scheduler]") {
    ex::thread_pool pool{GENERATE(1, 4)};
    check_bulk_on(pool.get_scheduler());
    check_bulk_on(ex::get_parallel_scheduler());
    check_bulk_on(ex::task_scheduler{pool.get_scheduler()});
}

TEST_CASE("bulk spreads over the workers however it got onto the pool", "[exec.bulk][thread_pool]") {
    ex::thread_pool pool{3};
    const auto scheduler = pool.get_scheduler();
    const auto spreads = [](auto make) {
        test::meeting all{3};
        ex::sync_wait(make(ex::bulk(ex::par, 3, [&all](int) noexcept { all.attend(); })));
        return all.took_place();
    };
    const auto hop = ex::schedule(scheduler);
    CHECK(spreads([&](auto loop) { return hop | loop; }));
    CHECK(spreads([&](auto loop) { return ex::starts_on(scheduler, ex::just() | loop); }));
    CHECK(spreads([&](auto loop) { return ex::starts_on(scheduler, ex::just()) | loop; }));
    CHECK(spreads([&](auto loop) { return ex::just() | ex::on(scheduler, loop); }));
    CHECK(spreads([&](auto loop) { return hop | ex::let_value([loop] { return ex::just() | loop; }); }));
    CHECK(spreads([&](auto loop) { return ex::when_all(hop, hop) | loop; }));
    CHECK(spreads([&](auto loop) {
        return ex::starts_on(scheduler, [](auto body) -> ex::task<> { co_await (ex::just() | body); }(loop));
    }));
}

TEST_CASE("bulk after work of mixed origins still runs", "[exec.bulk][exec.domain.indeterminate]") {
    ex::thread_pool pool{2};
    coverage seen{50};
    CHECK(run(ex::when_all(ex::schedule(pool.get_scheduler()), ex::just()) |
              ex::bulk(ex::par, 50, std::ref(seen))) == "value()");
    CHECK(seen.each_visited(1));
}

TEST_CASE("the pool balances uneven items", "[exec.bulk][thread_pool]") {
    // The first item lasts until most of the others are done, which equal shares would never allow.
    ex::thread_pool pool{2};
    std::atomic<int> done{0};
    bool others_took_over = false;
    ex::sync_wait(ex::schedule(pool.get_scheduler()) | ex::bulk(ex::par, 1000, [&](int index) {
                      if (index == 0) others_took_over = test::eventually([&] { return done > 800; });
                      ++done;
                  }));
    CHECK(others_took_over);
}

TEST_CASE("a serial policy keeps the order on the pool", "[exec.bulk][thread_pool]") {
    ex::thread_pool pool{3};
    const auto note = [](int index, std::vector<int>& order) { order.push_back(index); };
    CHECK(run(ex::just(std::vector<int>{}) | ex::continues_on(pool.get_scheduler()) |
              ex::bulk(ex::seq, 3, note) | ex::bulk_unchunked(ex::unseq, 3, note)) ==
          "value([0, 1, 2, 0, 1, 2])");
}

TEST_CASE("parallel bulk works on the values themselves", "[exec.bulk][thread_pool]") {
    ex::thread_pool pool{GENERATE(1, 3)};
    const auto hop = ex::schedule(pool.get_scheduler());
    const auto fill = ex::bulk(ex::par, 3, [](int index, auto& cells) noexcept {
        (*cells)[static_cast<std::size_t>(index)] = index;
    });
    static_assert(
        test::sends_in<decltype(hop | ex::bulk(ex::par, 1, [](int) noexcept {})), ex::env<>, set_value_t()>);

    CHECK(run(hop | ex::then([] { return std::make_unique<std::vector<int>>(3); }) | fill) ==
          "value([0, 1, 2])");
    auto lent = std::make_unique<std::vector<int>>(3);
    CHECK(run(hop | ex::then([&]() -> auto& { return lent; }) | fill) == "value([0, 1, 2])");
    CHECK(test::describe(lent) == "[0, 1, 2]");
}

TEST_CASE("parallel bulk copes with the limits of the shape's type, and with nesting",
          "[exec.bulk][thread_pool]") {
    ex::thread_pool pool{3};
    const auto hop = ex::schedule(pool.get_scheduler());
    const auto covered = [&]<class Shape>(Shape count) {
        std::atomic<std::uint64_t> total{0};
        ex::sync_wait(hop | ex::bulk_chunked(ex::par, count, [&](Shape begin, Shape end) {
                          total += static_cast<std::uint64_t>(end - begin);
                      }));
        return total == static_cast<std::uint64_t>(count);
    };
    CHECK(covered(std::numeric_limits<std::int8_t>::max()));
    CHECK(covered(std::numeric_limits<int>::max()));
    CHECK(covered(std::numeric_limits<std::size_t>::max()));

    std::atomic<int> calls{0};
    ex::sync_wait(hop | ex::bulk(ex::par, 8, [&](int) {
                      ex::sync_wait(hop | ex::bulk(ex::par, 8, [&](int) { ++calls; }));
                  }));
    CHECK(calls == 64);
}

TEST_CASE("items that block get all the workers, even more than there are cores",
          "[exec.bulk][thread_pool]") {
    const int workers = static_cast<int>(std::thread::hardware_concurrency()) + 3;
    ex::thread_pool pool{workers};
    for (int round = 0; round < 3; ++round) {
        test::meeting all{workers};
        ex::sync_wait(ex::schedule(pool.get_scheduler()) |
                      ex::bulk(ex::par, workers, [&](int) { all.attend(); }));
        REQUIRE(all.took_place());
    }
}

TEST_CASE("loops that run at the same time each visit their own indices once", "[exec.bulk][thread_pool]") {
    ex::thread_pool pool{3};
    std::vector<int> visits(3'003);
    const auto loop = [&](std::size_t first) {
        return ex::schedule(pool.get_scheduler()) |
               ex::bulk(ex::par, std::size_t{1'001},
                        [&visits, first](std::size_t index) { ++visits[first + index]; });
    };
    for (int round = 0; round < 50; ++round) ex::sync_wait(ex::when_all(loop(0), loop(1'001), loop(2'002)));
    CHECK(visits == std::vector<int>(3'003, 50));
}

}  // namespace parallel_bulk_test
}  // namespace
