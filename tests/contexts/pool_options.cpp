// A pool's options and priorities.
#include "support/support.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <limits>
#include <mutex>
#include <set>
#include <stdexcept>
#include <string>

namespace {
namespace pool_options_test {

using ex::priority;

thread_local bool is_prepared = false;

TEST_CASE(
    "every thread of a pool calls its start and end functions, one that replaces a blocked worker too") {
    std::mutex mutex;
    std::multiset<std::size_t> started;
    std::atomic<std::size_t> ended{0};
    {
        const auto on_start = [&](std::size_t number) {
            const std::lock_guard lock{mutex};
            started.insert(number);
            is_prepared = true;
        };
        ex::thread_pool pool({.workers = 1}, on_start, [&] { ended += is_prepared ? 1 : 0; });
        const auto ask = ex::schedule(pool.get_scheduler()) | ex::then([] { return is_prepared; });
        const auto nested =
            ask | ex::then([&](bool outer) { return outer && ex::sync_wait(ask) == std::tuple(true); });
        CHECK(ex::sync_wait(nested) == std::tuple(true));
    }
    CHECK((started == std::multiset<std::size_t>{0, 1} && ended == 2));
}

#ifdef __linux__
TEST_CASE("a pool's threads have the name and the stack that were asked for") {
    constexpr std::size_t wanted = 20'000'001;
    ex::thread_pool pool({.workers = 1, .name = "0123456789", .stack_size = wanted});
    char name[16] = {};
    std::size_t size = 0;
    ex::sync_wait(ex::schedule(pool.get_scheduler()) | ex::then([&] {
                      pthread_attr_t attributes;
                      pthread_getattr_np(pthread_self(), &attributes);
                      pthread_attr_getstacksize(&attributes, &size);
                      pthread_attr_destroy(&attributes);
                      pthread_getname_np(pthread_self(), name, sizeof(name));
                  }));
    CHECK((std::string(name) == "0123456789-0" && size >= wanted));
}
#endif

TEST_CASE("a pool refuses options that are out of range") {
    CHECK_THROWS_AS(ex::thread_pool({.workers = 0}), std::invalid_argument);
    CHECK_THROWS_WITH(ex::thread_pool({.name = "a long name"}), test::contains("10 bytes"));
    CHECK_THROWS_AS(ex::thread_pool({.stack_size = std::numeric_limits<std::size_t>::max()}),
                    std::invalid_argument);
}

/// The order in which a pool of one runs jobs that are all queued at once: h, n or l for each.
std::string order_of(const std::string& jobs, bool from_outside) {
    ex::thread_pool pool{1};
    ex::simple_counting_scope scope;
    std::string order;
    std::atomic<bool> is_holding{false}, is_queued{false};
    const auto queue_all = [&]() noexcept {
        for (const char job : jobs) {
            const priority level = job == 'h'   ? priority::high
                                   : job == 'l' ? priority::low
                                                : priority::normal;
            ex::spawn(ex::schedule(pool.get_scheduler(level)) |
                          ex::then([&order, job]() noexcept { order += job; }),
                      scope.get_token());
        }
        is_queued = true;
    };
    const auto hold_worker = [&]() noexcept {
        is_holding = true;
        if (!from_outside) queue_all();
        test::eventually([&] { return is_queued.load(); });
    };
    ex::spawn(ex::schedule(pool.get_scheduler()) | ex::then(hold_worker), scope.get_token());
    test::eventually([&] { return is_holding.load(); });
    if (from_outside) queue_all();
    ex::sync_wait(scope.join());
    return order;
}

TEST_CASE("urgent work overtakes a backlog") {
    const bool from_outside = GENERATE(false, true);
    CHECK(order_of("llnnhh", from_outside) == "hhnnll");
    CHECK(order_of(std::string(1000, 'n') + "h", from_outside).front() == 'h');
}

TEST_CASE("no priority starves") {
    const bool from_outside = GENERATE(false, true);
    const std::string first =
        order_of(std::string(1000, 'h') + std::string(1000, 'n') + std::string(1000, 'l'), from_outside)
            .substr(0, 650);
    CHECK(std::ranges::count(first, 'l') == 10);
    CHECK(std::ranges::count(first, 'n') == 80);
}

TEST_CASE("a scheduler with a priority has the pool's timers and its parallel bulk") {
    using namespace std::chrono_literals;
    ex::thread_pool pool{2};
    test::meeting both{2};
    const auto work = [&]() -> ex::task<> {
        co_await ex::sleep_for(1ms);
        co_await (ex::just() | ex::bulk_unchunked(ex::par, 2, [&](int) { both.attend(); }));
    };
    ex::sync_wait(ex::starts_on(pool.get_scheduler(GENERATE(priority::low, priority::high)), work()));
    CHECK(both.took_place());
    CHECK(pool.get_scheduler(priority::low) != pool.get_scheduler(priority::high));
}

}  // namespace pool_options_test
}  // namespace
