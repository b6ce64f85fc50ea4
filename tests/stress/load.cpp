// Many submitters, sleeping and waking, and recursive work.
#include "support/stress.hpp"
#include "support/support.hpp"

#include <numeric>
#include <stdexcept>
#include <string>
#include <vector>

namespace {
namespace load_stress {

TEST_CASE("no wake-up is lost, however long a context has been idle",
          "[stress][thread_pool][exec.run.loop]") {
    ex::thread_pool one{1}, three{3};
    ex::run_loop loop;
    std::thread driver{[&] { loop.run(); }};
    int wrong = 0;
    test::repeatedly([&](unsigned round) {
        const auto visit = [&](auto scheduler) {
            test::idle_for_round(round);
            auto op = test::start(ex::schedule(scheduler));
            test::wait_until([&] { return op.done(); });
            if (op.result() != "value()") ++wrong;
        };
        visit(one.get_scheduler());
        visit(three.get_scheduler());
        visit(loop.get_scheduler());
    });
    loop.finish();
    driver.join();
    CHECK(wrong == 0);
}

TEST_CASE("every idle worker wakes for work that needs them all", "[stress][thread_pool]") {
    ex::thread_pool pool{3};
    const auto hop = ex::schedule(pool.get_scheduler());
    test::repeatedly([&](unsigned round) {
        test::meeting all{3};
        const auto attend = hop | ex::then([&] { all.attend(); });
        const auto three = ex::when_all(attend, attend, attend);
        test::idle_for_round(round / 2);
        round % 2 == 0 ? ex::sync_wait(three) : ex::sync_wait(ex::starts_on(pool.get_scheduler(), three));
        REQUIRE(all.took_place());
    });
}

TEST_CASE("each job of many submitters runs once", "[stress][thread_pool][exec.run.loop][exec.spawn]") {
    ex::thread_pool pool{3};
    test::repeatedly([&](unsigned) {
        constexpr std::size_t submitters = 6, each = 100;
        ex::run_loop loop;
        ex::counting_scope scope;
        std::vector<int> runs(submitters * each);
        std::size_t on_loop = 0;
        std::vector<std::thread> threads;
        threads.reserve(submitters);
        for (std::size_t submitter = 0; submitter < submitters; ++submitter) {
            threads.emplace_back([&, submitter] {
                for (std::size_t job = submitter * each; job < (submitter + 1) * each; ++job) {
                    ex::spawn(ex::schedule(pool.get_scheduler()) |
                                  ex::then([&runs, job]() noexcept { ++runs[job]; }) |
                                  ex::continues_on(loop.get_scheduler()) | ex::then([&]() noexcept {
                                      if (++on_loop == runs.size()) loop.finish();
                                  }),
                              scope.get_token());
                }
            });
        }
        loop.run();
        for (std::thread& thread : threads) thread.join();
        ex::sync_wait(scope.join());
        REQUIRE(runs == std::vector<int>(runs.size(), 1));
    });
}

using pool_scheduler = decltype(std::declval<ex::thread_pool&>().get_scheduler());

/// Counts the leaves of a binary tree whose branches change pools; one leaf may throw.
ex::task<int> count_leaves(pool_scheduler near, pool_scheduler far, int depth, int position, int bad) {
    const test::counted local;
    if (depth == 0) co_return position == bad ? throw position : 1;
    const auto [left, right] = co_await ex::when_all(
        ex::starts_on(near, count_leaves(near, far, depth - 1, 2 * position, bad)),
        ex::starts_on(far, count_leaves(far, near, depth - 1, (2 * position) + 1, bad)));
    co_return left + right;
}

TEST_CASE("recursive tasks across two pools succeed, fail and stop cleanly", "[stress][exec.task]") {
    ex::thread_pool a{2}, b{2};
    test::repeatedly([&](unsigned round) {
        const test::census census;
        ex::inplace_stop_source source;
        const int bad = round % 3 == 1 ? static_cast<int>(round % 32) : -1;
        auto op = test::start(
            ex::starts_on(a.get_scheduler(), count_leaves(a.get_scheduler(), b.get_scheduler(), 5, 0, bad)),
            test::stop_env(source));
        if (round % 3 == 2) test::idle_for_round(round), source.request_stop();
        test::wait_until([&] { return op.done(); });
        const std::string expected = bad < 0 ? "value(32)" : "error(thrown " + std::to_string(bad) + ")";
        REQUIRE((op.result() == expected || (source.stop_requested() && op.result() == "stopped")));
        REQUIRE(census.alive() == 0);
    });
}

int blocking_leaves(pool_scheduler near, pool_scheduler far, int depth) {
    if (depth == 0) return 1;
    const auto branch = [=](pool_scheduler on, pool_scheduler other) {
        return ex::schedule(on) | ex::then([=] { return blocking_leaves(on, other, depth - 1); });
    };
    const auto [left, right] = ex::sync_wait(ex::when_all(branch(near, far), branch(far, near))).value();
    return left + right;
}

TEST_CASE("workers that block in sync_wait never deadlock", "[stress][thread_pool][exec.sync.wait]") {
    test::repeatedly([&](unsigned round) {
        ex::thread_pool a{1 + (round % 2)}, b{1};
        REQUIRE(blocking_leaves(a.get_scheduler(), a.get_scheduler(), 5) == 32);
        REQUIRE(blocking_leaves(a.get_scheduler(), b.get_scheduler(), 3) == 8);
    });
}

TEST_CASE("parallel bulks at the same time each see all their items", "[stress][exec.bulk]") {
    ex::thread_pool pool{3};
    test::repeatedly([&](unsigned round) {
        const std::size_t count = round % 200;
        const auto fill = [count](auto scheduler) {
            return ex::just(std::vector<std::size_t>(count)) | ex::continues_on(scheduler) |
                   ex::bulk(
                       ex::par, count,
                       [](std::size_t index, std::vector<std::size_t>& cells) { cells[index] += index; }) |
                   ex::bulk_unchunked(ex::par, count, [](std::size_t index, std::vector<std::size_t>& cells) {
                       ++cells[index];
                   });
        };
        const auto [a, b, c] =
            ex::sync_wait(ex::when_all(fill(pool.get_scheduler()), fill(pool.get_scheduler()),
                                       fill(ex::get_parallel_scheduler())))
                .value();
        std::vector<std::size_t> expected(count);
        std::iota(expected.begin(), expected.end(), 1);
        REQUIRE((a == expected && b == expected && c == expected));
    });
}

ex::task<test::counted> count_leaves(ex::thread_pool::scheduler_type workers, int depth,
                                     unsigned leaf_to_fail) {
    if (depth == 0 && leaf_to_fail == 0) throw std::runtime_error("leaf");
    if (depth == 0) co_return test::counted(1);
    const auto child = [&](unsigned index) {
        const unsigned passed_on = leaf_to_fail % 3 == index ? leaf_to_fail / 3 : ~0U;
        return count_leaves(workers, depth - 1, passed_on);
    };
    std::vector<decltype(ex::starts_on(workers, child(0)))> two;
    two.push_back(ex::starts_on(workers, child(0)));
    two.push_back(ex::starts_on(workers, child(1)));
    const auto sum_of = [](auto children) -> ex::task<int> {
        const std::vector<test::counted> counts = co_await ex::when_all_range(std::move(children));
        co_return counts[0].value() + counts[1].value();
    };
    const auto [third, others] =
        co_await ex::when_all(ex::starts_on(workers, child(2)), sum_of(std::move(two)));
    co_return test::counted(third.value() + others);
}

TEST_CASE("a tree of tasks ends cleanly as thieves, a failure and a stop request race", "[stress][task]") {
    ex::thread_pool pool{3};
    test::rival other;
    const test::census values;
    test::repeatedly([&](unsigned round) {
        const bool fails = round % 3 == 1;
        const bool stops = round % 4 == 2;
        ex::inplace_stop_source source;
        std::string result;
        other.race(
            [&] {
                auto tree = count_leaves(pool.get_scheduler(), 4, fails ? round % 81 : ~0U) |
                            ex::then([](const test::counted& sum) { return std::to_string(sum.value()); }) |
                            ex::upon_error([](auto) { return std::string("error"); });
                const auto sent =
                    ex::sync_wait(ex::starts_on(pool.get_scheduler(), std::move(tree)), source.get_token());
                result = sent ? std::get<0>(*sent) : "stopped";
            },
            [&] {
                test::dawdle(round * 37 % 4'096);
                if (stops) source.request_stop();
            });
        REQUIRE((result == (fails ? "error" : "81") || (stops && result == "stopped")));
        REQUIRE(values.alive() == 0);
    });
}

}  // namespace load_stress
}  // namespace
