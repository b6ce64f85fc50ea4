#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <deque>
#include <ex/testing.hpp>
#include <memory>
#include <random>
#include <utility>
#include <vector>

#include "support/support.hpp"
#include "support/virtual_time.hpp"

namespace {
namespace timers_test {

using namespace std::chrono_literals;
using clock = std::chrono::steady_clock;

struct tally {
    std::atomic<std::size_t> fired{0};
    std::atomic<std::size_t> stopped{0};
    std::vector<std::size_t> order;  // of those that fired, if one thread fires them all
};

struct counting_receiver {
    using receiver_concept = ex::receiver_tag;
    tally* counts;
    std::size_t id;
    ex::inplace_stop_token token;

    void set_value() && noexcept {
        counts->order.push_back(id);
        ++counts->fired;
    }
    void set_stopped() && noexcept { ++counts->stopped; }
    auto get_env() const noexcept { return ex::prop{ex::get_stop_token, token}; }
};

template <class Scheduler>
struct started_timer {
    started_timer(Scheduler scheduler, clock::duration delay, counting_receiver receiver)
        : operation(ex::connect(ex::schedule_after(scheduler, delay), receiver)) {
        ex::start(operation);
    }

    decltype(ex::connect(ex::schedule_after(std::declval<Scheduler>(), 1s), counting_receiver{})) operation;
};

TEST_CASE("a timer never fires early, on a pool or on a loop", "[timers]") {
    ex::thread_pool pool(2);
    const auto delay = GENERATE(-1000us, 0us, 50us, 1500us);
    const auto time = [] { return ex::then([]() noexcept { return clock::now(); }); };

    const clock::time_point before = clock::now();
    const auto [after, at, slept] =
        ex::sync_wait(ex::when_all(ex::schedule_after(pool.get_scheduler(), delay) | time(),
                                   ex::schedule_at(pool.get_scheduler(), before + delay) | time(),
                                   ex::sleep_for(delay) | time()))
            .value();
    CHECK(after >= before + delay);
    CHECK(at >= before + delay);
    CHECK(slept >= before + delay);
}

TEST_CASE("a timer of the longest duration waits until it is cancelled", "[timers]") {
    ex::thread_pool pool(1);
    ex::inplace_stop_source source;
    tally counts;
    const started_timer longest(pool.get_scheduler(), clock::duration::max(),
                                {&counts, 0, source.get_token()});
    auto coarse = test::start(ex::schedule_after(pool.get_scheduler(), std::chrono::hours::max()),
                              test::stop_env(source));
    auto latest =
        test::start(ex::schedule_at(pool.get_scheduler(), clock::time_point::max()), test::stop_env(source));

    // A nearer timer overtakes them, and by then one that had overflowed would have fired.
    ex::sync_wait(ex::schedule_after(pool.get_scheduler(), 1ms));
    source.request_stop();
    CHECK(coarse.wait() == "stopped");
    CHECK(latest.wait() == "stopped");
    REQUIRE(test::eventually([&] { return counts.stopped + counts.fired == 1; }));
    CHECK(counts.fired == 0);
}

TEST_CASE("timers fire in order of deadline, whichever are cancelled in between", "[timers]") {
    constexpr std::size_t count = 300;
    std::mt19937 random(GENERATE(1U, 2U, 3U));
    tally counts;
    std::vector<ex::inplace_stop_source> sources(count);
    std::deque<started_timer<ex::test_context::scheduler_type>> timers;
    ex::test_context context;
    std::vector<std::pair<clock::duration, std::size_t>> expected;
    for (std::size_t id = 0; id < count; ++id) {
        expected.emplace_back(std::chrono::seconds(1 + random() % 50), id);
        timers.emplace_back(context.get_scheduler(), expected.back().first,
                            counting_receiver{&counts, id, sources[id].get_token()});
    }
    for (int second = 0; second < 50; ++second) {
        for (int each = 0; each < 3; ++each) {
            const std::size_t victim = random() % count;
            sources[victim].request_stop();
            std::erase_if(expected, [&](const auto& timer) {
                return timer.second == victim && timer.first > std::chrono::seconds(second);
            });
        }
        context.advance(1s);
    }

    std::sort(expected.begin(), expected.end());
    CHECK(std::equal(expected.begin(), expected.end(), counts.order.begin(), counts.order.end(),
                     [](const auto& timer, std::size_t id) { return timer.second == id; }));
    CHECK(counts.stopped == count - expected.size());
}

TEST_CASE("a million timers can be pending, and their context's end stops them", "[timers]") {
    constexpr std::size_t count = 1'000'000;
    tally counts;
    ex::inplace_stop_source source;
    std::deque<started_timer<ex::run_loop::scheduler_type>> timers;
    {
        ex::run_loop loop;
        for (std::size_t id = 0; id < count; ++id) {
            const ex::inplace_stop_token token =
                id % 100 == 0 ? source.get_token() : ex::inplace_stop_token();
            timers.emplace_back(loop.get_scheduler(), 1h + std::chrono::seconds(id),
                                counting_receiver{&counts, id, token});
        }
        source.request_stop();
    }
    CHECK(counts.stopped == count);
}

TEST_CASE("sleep_until waits for a point on the environment's clock", "[timers]") {
    ex::test_context context;
    const auto start = context.now();
    const auto twice = [](clock::time_point time) -> ex::task<> {
        co_await ex::sleep_until(time);
        co_await ex::sleep_until(time);
    };
    CHECK(test::outcome(context, twice(start + 5s)) == "value()");
    CHECK(test::outcome(context, ex::sleep_until(start + 1s)) == "value()");
    CHECK(test::seconds(context) == 5);
    CHECK(test::outcome(context, ex::stop_when(ex::sleep_until(clock::time_point::max()), ex::just())) ==
          "stopped");

    const clock::time_point soon = clock::now() + 200us;
    ex::sync_wait(ex::sleep_until(soon));
    CHECK(clock::now() >= soon);
}

TEST_CASE("an environment with no timers of its own can name a clock", "[timers]") {
    ex::test_context context;
    auto op = test::start(ex::sleep_for(1s), ex::prop{ex::get_time_scheduler, context.get_scheduler()});
    context.advance(1s - 1ns);
    CHECK(op.result() == "pending");
    context.advance(1ns);
    CHECK(op.result() == "value()");
}

}  // namespace timers_test
}  // namespace
