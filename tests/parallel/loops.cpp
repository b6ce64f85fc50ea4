// parallel_for, find_if and with_scratch.
#include "support/support.hpp"

#include <ex/extras.hpp>

#include <algorithm>
#include <atomic>
#include <functional>
#include <memory>
#include <numeric>
#include <random>
#include <span>
#include <stdexcept>
#include <vector>

namespace {
namespace loops_test {

TEST_CASE("parallel_for visits each element once, by reference") {
    ex::thread_pool pool{3};
    for (const std::size_t size : {0U, 1U, 255U, 257U, 1000U}) {
        std::vector<int> visits(size);
        ex::sync_wait(ex::parallel_for(pool.get_scheduler(), visits, [](int& each) { ++each; }));
        CHECK(visits == std::vector(size, 1));
    }
}

TEST_CASE("find_if gives the first match, or the end", "[seeded]") {
    ex::thread_pool pool{3};
    std::mt19937 random{1};  // NOLINT(bugprone-random-generator-seed): the same on every run
    for (int round = 0; round != 200; ++round) {
        std::vector<int> numbers(random() % 2000);
        for (int& each : numbers) each = static_cast<int>(random() % 700);
        const std::span all(numbers);
        const auto is_zero = [](int each) { return each == 0; };
        const auto [found] =
            ex::sync_wait(ex::find_if(pool.get_scheduler(), std::span(numbers), is_zero)).value();
        REQUIRE((found == std::find_if(all.begin(), all.end(), is_zero)));
    }
}

TEST_CASE("find_if ends early, and both loops end at a stop request or an exception") {
    std::vector<int> numbers(2560);
    std::iota(numbers.begin(), numbers.end(), 0);
    ex::inplace_stop_source stop;
    int calls = 0;
    std::function<bool()> at_fifteen;
    const auto look = [&](int each) { return ++calls, each == 15 && at_fifteen(); };
    const auto search = ex::find_if(ex::inline_scheduler{}, numbers, look);
    const auto loop = ex::parallel_for(ex::inline_scheduler{}, numbers, look);
    const bool searches = GENERATE(true, false);
    const auto ends_well = [&] {
        calls = 0;
        return searches ? ex::sync_wait(search, stop.get_token()).has_value()
                        : ex::sync_wait(loop, stop.get_token()).has_value();
    };

    at_fifteen = [] { return true; };
    CHECK((ends_well() && calls == (searches ? 16 : 2560)));
    at_fifteen = []() -> bool { throw std::runtime_error("bad"); };
    CHECK_THROWS_WITH(ends_well(), "bad");
    at_fifteen = [&] { return !stop.request_stop(); };
    CHECK((!ends_well() && calls == 20));
}

TEST_CASE("with_scratch gives each chunk a state of its own") {
    ex::thread_pool pool{3};
    const auto workers = pool.get_scheduler();
    std::atomic<int> made = 0;
    const auto make = [&] { return ++made, std::make_unique<int>(0); };
    std::vector<int> ranks(1024);

    const auto rank = [](std::unique_ptr<int>& seen, int& each) { each = ++*seen; };
    ex::sync_wait(ex::parallel_for(workers, ranks, ex::with_scratch(make, rank)));
    CHECK((made == 256 && std::count(ranks.begin(), ranks.end(), 4) == 256));

    const auto so_far = [](std::unique_ptr<int>& sum, int each) -> const int& { return *sum += each; };
    CHECK(
        ex::sync_wait(ex::transform_reduce(workers, ranks, 0, std::plus(), ex::with_scratch(make, so_far))) ==
        std::tuple(256 * (1 + 3 + 6 + 10)));

    const auto is_third = [](std::unique_ptr<int>& seen, int /*each*/) { return ++*seen == 3; };
    const auto [found] = ex::sync_wait(ex::find_if(workers, ranks, ex::with_scratch(make, is_third))).value();
    CHECK(found - ranks.begin() == 2);
}

}  // namespace loops_test
}  // namespace
