// reduce, transform_reduce, inclusive_scan and sort.
#include "support/support.hpp"

#include <ex/extras.hpp>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>
#include <deque>
#include <memory>
#include <numeric>
#include <random>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace {
namespace parallel_test {

using pool_scheduler = ex::thread_pool::scheduler_type;

constexpr std::size_t sizes[] = {0, 1, 2, 15, 16, 255, 256, 257, 1000};

std::vector<std::string> numbered(std::size_t size) {
    std::vector<std::string> words;
    words.reserve(size);
    for (std::size_t index = 0; index < size; ++index) words.push_back(std::to_string(index) + ',');
    return words;
}

TEST_CASE("reduce and inclusive_scan keep the order, at every size") {
    ex::thread_pool pool{3};
    for (const std::size_t size : sizes) {
        std::vector<std::string> words = numbered(size), expected(size);
        CHECK(ex::sync_wait(ex::reduce(pool.get_scheduler(), words, std::string(">"))) ==
              std::tuple(std::accumulate(words.begin(), words.end(), std::string(">"))));

        std::partial_sum(words.begin(), words.end(), expected.begin());
        ex::sync_wait(ex::inclusive_scan(pool.get_scheduler(), words, words));
        CHECK(words == expected);
    }
}

TEST_CASE("a floating-point result has the same bits with any number of workers") {
    // NOLINTNEXTLINE(bugprone-random-generator-seed): the same on every run
    std::mt19937 random{1};
    std::vector<float> numbers(20'000);
    for (float& each : numbers)
        each = std::ldexp(static_cast<float>(random() % 2001) - 1000, static_cast<int>(random() % 20));
    const auto results_on = [&](auto scheduler) {
        std::vector<float> totals(numbers.size());
        ex::sync_wait(ex::inclusive_scan(scheduler, numbers, totals));
        totals.push_back(std::get<0>(ex::sync_wait(ex::reduce(scheduler, numbers, 0.0F)).value()));
        return totals;
    };
    const std::vector<float> alone = results_on(ex::inline_scheduler{});
    CHECK(alone.back() != std::accumulate(numbers.begin(), numbers.end(), 0.0F));  // so the order does matter
    for (const int workers : {1, 2, 7}) {
        ex::thread_pool pool{workers};
        CHECK(results_on(pool.get_scheduler()) == alone);
    }
}

TEST_CASE("the parallel algorithms refer to an lvalue, keep an rvalue, and sum in the wider type") {
    const ex::inline_scheduler here;
    std::deque<int> numbers;
    const auto total = ex::reduce(here, numbers, 0LL);
    numbers.assign(600, 2'000'000'000);
    CHECK(ex::sync_wait(total) == std::tuple(1'200'000'000'000));

    long long totals[3] = {0, 0, 7};
    const auto scan = ex::inclusive_scan(here, std::vector(2, 2'000'000'000), std::span(totals));
    ex::sync_wait(scan);
    CHECK((totals[1] == 4'000'000'000 && totals[2] == 7));

    const std::vector<int> left{1, 2, 3}, right{4, 5, 6, 7};
    CHECK(ex::sync_wait(ex::transform_reduce(here, left, right, 0)) == std::tuple(32));
    CHECK(ex::sync_wait(ex::transform_reduce(here, numbered(11), std::size_t{0}, std::plus(),
                                             [](const std::string& word) { return word.size(); })) ==
          std::tuple(23));
    CHECK_THROWS_AS(ex::sync_wait(ex::transform_reduce(here, right, left, 0)), std::invalid_argument);

    const auto larger = [](const std::string& a, const std::string& b) -> const std::string& {
        return std::max(a, b);
    };
    CHECK(ex::sync_wait(ex::reduce(here, numbered(1000), std::string(), larger)) == std::tuple("999,"));
}

TEST_CASE("an output that is too short is an error before anything is written") {
    std::vector<int> totals(2, 7);
    CHECK_THROWS_WITH(ex::sync_wait(ex::inclusive_scan(ex::inline_scheduler{}, std::vector{1, 2, 3}, totals)),
                      test::contains("shorter"));
    CHECK(totals == std::vector{7, 7});
}

TEST_CASE("the parallel algorithms spread over a pool, and complete on it") {
    ex::thread_pool pool{2};
    const pool_scheduler workers = pool.get_scheduler();
    test::meeting both{2};
    const auto meet = [&](int n) { return both.attend(), n; };
    const auto is_on_pool = ex::then([&](int) { return workers.running_in_this_thread(); });
    CHECK(ex::sync_wait(ex::transform_reduce(workers, std::vector{1, 2}, 0, std::plus(), meet) |
                        is_on_pool) == std::tuple(true));
    CHECK(both.took_place());
    CHECK(ex::sync_wait(ex::reduce(workers, std::vector<int>(), 0) | is_on_pool) == std::tuple(true));
}

TEST_CASE("a stop request is seen between chunks") {
    std::vector<int> numbers(25'600, 1);
    ex::inplace_stop_source source;
    int calls = 0;
    const auto add = [&](int a, int b) { return ++calls, source.request_stop(), a + b; };
    CHECK_FALSE(ex::sync_wait(ex::reduce(ex::inline_scheduler{}, numbers, 0, add), source.get_token()));
    CHECK(calls == 99);
}

/// Inputs that trouble one kind of quicksort or another.
std::vector<std::vector<int>> patterns(std::size_t size) {
    std::mt19937 random{static_cast<unsigned>(size)};
    std::vector<std::vector<int>> all(7);
    for (int index = 0, count = static_cast<int>(size); index < count; ++index) {
        const int values[] = {index,
                              -index,
                              5,
                              std::min(index, count - index),
                              index % 9,
                              static_cast<int>(random() % 2),
                              static_cast<int>(random() >> 1U)};
        for (std::size_t kind = 0; kind < all.size(); ++kind) all[kind].push_back(values[kind]);
    }
    return all;
}

double most_comparisons(std::size_t size) {
    return 3.0 * static_cast<double>(size) * static_cast<double>(std::bit_width(size));
}

TEST_CASE("sort handles every size and pattern, in O(n log n)") {
    ex::thread_pool pool{3};
    for (const std::size_t size : {0U, 1U, 2U, 16U, 17U, 200U, 10'000U}) {
        for (std::vector<int>& numbers : patterns(size)) {
            std::vector<std::unique_ptr<int>> boxes;
            boxes.reserve(numbers.size());
            for (const int number : numbers) boxes.push_back(std::make_unique<int>(number));
            std::vector<int> expected = numbers;
            std::sort(expected.begin(), expected.end());

            std::atomic<long> calls{0};
            ex::sync_wait(
                ex::sort(pool.get_scheduler(), numbers, [&](int a, int b) { return ++calls, a < b; }));
            CHECK((numbers == expected && static_cast<double>(calls) <= most_comparisons(size)));

            ex::sync_wait(
                ex::sort(pool.get_scheduler(), boxes, [](const auto& a, const auto& b) { return *a < *b; }));
            CHECK(std::ranges::equal(boxes, expected, {}, [](const auto& box) { return *box; }));
        }
    }
}

// McIlroy's "A Killer Adversary for Quicksort": values are chosen as they are compared, to make each pivot
// small.
TEST_CASE("sort stays within O(n log n) against an adversary") {
    constexpr std::size_t size = 8000;
    std::vector<std::size_t> items(size), values(size, size);
    std::iota(items.begin(), items.end(), std::size_t{0});
    std::size_t settled = 0, candidate = 0, calls = 0;
    const auto less = [&](std::size_t a, std::size_t b) {
        ++calls;
        if (values[a] == size && values[b] == size) values[a == candidate ? a : b] = settled++;
        if (values[a] == size || values[b] == size) candidate = values[a] == size ? a : b;
        return values[a] < values[b];
    };
    ex::sync_wait(ex::sort(ex::inline_scheduler{}, items, less));
    CHECK(static_cast<double>(calls) <= 2 * most_comparisons(size));
    CHECK(std::ranges::is_sorted(items, {}, [&](std::size_t item) { return values[item]; }));
}

TEST_CASE("sort keeps every element, whichever comparison throws or asks to stop") {
    ex::thread_pool pool{2};
    std::vector<std::string> original = numbered(300), expected = original;
    // NOLINTNEXTLINE(bugprone-random-generator-seed): the same on every run
    std::shuffle(original.begin(), original.end(), std::mt19937{2});
    std::sort(expected.begin(), expected.end());
    for (int failing = 1; failing < 1500; failing += 37) {
        std::vector<std::string> words = original;
        std::atomic<int> calls{0};
        ex::inplace_stop_source source;
        const auto less = [&](const std::string& a, const std::string& b) {
            if (++calls == failing)
                failing % 2 == 0 ? throw std::runtime_error("no order") : source.request_stop();
            return a < b;
        };
        const std::string result =
            test::run(ex::sort(pool.get_scheduler(), words, less), test::stop_env(source));
        CHECK(result == (failing % 2 == 0 ? "error(thrown no order)" : "stopped"));
        std::sort(words.begin(), words.end());
        CHECK(words == expected);
    }
}

TEST_CASE("sort stays inside the range if the comparison is no order") {
    std::vector<int> numbers(3000, 1);
    ex::sync_wait(ex::sort(ex::inline_scheduler{}, numbers, std::less_equal()));
    CHECK(numbers == std::vector<int>(3000, 1));
}

}  // namespace parallel_test
}  // namespace
