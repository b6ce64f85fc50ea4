// A worker keeps the work that it wakes, and the timers that it sets. It must not keep either from running.
#include "support/support.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <ctime>
#include <deque>
#include <random>
#include <string>
#include <thread>
#include <vector>

namespace {
namespace woken_work_test {

using namespace std::chrono_literals;
using test::eventually;
using numbers = ex::channel<int>;

ex::task<> echo(numbers& in, numbers& out) {
    while (const auto item = co_await in.next()) co_await out.send(*item);
}

/// Two tasks that wake each other, and so always have a job on their worker, until `is_over()`.
template <class IsOver>
ex::task<> converse_until(IsOver is_over) {
    const auto ask = [](numbers& out, numbers& in, IsOver& ends) -> ex::task<> {
        while (!ends()) {
            co_await out.send(1);
            co_await in.next();
        }
        out.close();
    };
    numbers there{1}, back{1};
    co_await ex::when_all(echo(there, back), ask(there, back, is_over));
}

TEST_CASE("woken tasks run while their waker is blocked", "[thread_pool]") {
    const int readers = GENERATE(1, 40);
    const bool other_worker_is_busy = GENERATE(false, true);
    ex::thread_pool pool(GENERATE(2, 4));
    const auto workers = pool.get_scheduler();
    numbers items{0};
    std::atomic<int> woken{0};
    const auto reader = [&]() -> ex::task<> {
        co_await items.next();
        ++woken;
    };
    const auto waker = [&]() -> ex::task<bool> {
        co_await ex::sleep_for(2ms);       // the readers wait by now
        std::this_thread::sleep_for(2ms);  // and the workers that the timer roused are asleep again
        for (int item = 0; item < readers; ++item) co_await items.send(item);
        co_return eventually([&] { return woken == readers; });
    };
    const auto all = ex::with_scope([&](ex::nursery& scope) {
        for (int each = 0; each < readers; ++each) scope.spawn(reader());
        if (other_worker_is_busy) scope.spawn(converse_until([&] { return woken == readers; }));
        return waker();
    });
    CHECK(ex::sync_wait(ex::starts_on(workers, all)) == std::tuple(true));
}

TEST_CASE("tasks that keep waking each other starve nothing on a pool's only worker", "[thread_pool]") {
    constexpr int pairs = 8, turns = 100;
    ex::thread_pool pool(1);
    std::vector<int> taken(pairs);
    long total = 0;
    const auto all = ex::with_scope([&](ex::nursery& scope) {
        for (int& own : taken) {
            scope.spawn(converse_until([&] {
                ++own;
                return std::ranges::min(taken) >= turns || ++total > 10'000'000;
            }));
        }
    });
    ex::sync_wait(ex::starts_on(pool.get_scheduler(), all));
    CHECK(total <= 10'000'000);
}

TEST_CASE("tasks that one job wakes go on in the order of their waking", "[thread_pool]") {
    ex::thread_pool pool(1);
    std::deque<numbers> lines;
    for (int line = 0; line < 4; ++line) lines.emplace_back(1);
    std::string order;
    const auto reader = [&](std::size_t line) -> ex::task<> {
        co_await lines[line].next();
        order += std::to_string(line);
    };
    const auto waker = [&]() -> ex::task<> {
        for (const std::size_t line : {2U, 0U, 3U, 1U}) co_await lines[line].send(0);
    };
    ex::sync_wait(ex::starts_on(pool.get_scheduler(),
                                ex::when_all(reader(0), reader(1), reader(2), reader(3), waker())));
    CHECK(order == "2031");
}

#ifndef _WIN32  // where std::clock is not processor time
TEST_CASE("a pool sleeps once nothing is being woken, though it has had timers", "[thread_pool]") {
    ex::thread_pool pool(4);
    int turns = 0;
    ex::sync_wait(ex::starts_on(pool.get_scheduler(),
                                converse_until([&] { return ++turns == 1'000; }) | ex::timeout(1h)));
    (void)ex::sync_wait(ex::when_any(ex::schedule_after(pool.get_scheduler(), 5ms), ex::just()));
    CHECK(eventually([] {
        const std::clock_t before = std::clock();
        std::this_thread::sleep_for(50ms);
        return std::clock() - before < CLOCKS_PER_SEC / 1000;
    }));
}
#endif

TEST_CASE("a timer fires while the worker that set it is blocked", "[timers]") {
    ex::thread_pool pool(2);
    const auto workers = pool.get_scheduler();
    std::atomic<bool> has_fired{false};
    // The first timer moves the pool's next deadline closer, and is then cancelled.
    const auto both =
        ex::when_all(ex::when_any(ex::sleep_for(1ms), ex::just()),
                     ex::sleep_for(3ms) | ex::then([&] { has_fired = true; }),
                     ex::just() | ex::then([&] { return eventually([&] { return has_fired.load(); }); }));
    CHECK(ex::sync_wait(ex::starts_on(workers, both)) == std::tuple(true));
}

TEST_CASE("a pool's timers come out in order of deadline, whichever worker set them", "[timers]") {
    using ex::detail::time_point;
    constexpr std::size_t queues = 3;
    std::minstd_rand random(GENERATE(1U, 2U, 3U));
    ex::detail::pool_timers timers(queues);
    std::deque<ex::detail::timer> all;
    std::vector<time_point> expected, taken;
    const time_point now = ex::detail::current_time();
    const auto no_wake = [] {};
    for (int each = 0; each < 200; ++each) {
        ex::detail::timer& added = all.emplace_back(nullptr);
        added.seat = static_cast<std::uint16_t>(random() % (2 * queues));
        const bool is_due = random() % 4 != 0;
        const time_point deadline =
            (is_due ? now - 1s : now + 1h) + std::chrono::microseconds(random() % 1000);
        timers.add(added, deadline, no_wake);
        if (random() % 4 == 0) {
            CHECK(timers.withdraw(added));
        } else if (is_due) {
            expected.push_back(deadline);
        }
    }
    ex::detail::pool_timers::round round;
    while (const auto* due = timers.take_due(0, round, no_wake)) taken.push_back(due->deadline);
    std::ranges::sort(expected);
    CHECK(taken == expected);
    CHECK(timers.earliest() >= now + 1h);
    CHECK(timers.earliest() < now + 2h);
}

}  // namespace woken_work_test
}  // namespace
