// strand.
#include "support/support.hpp"
#include "support/virtual_time.hpp"

#include <ex/extras.hpp>

#include <numeric>
#include <optional>
#include <string>
#include <vector>

namespace {
namespace strand_test {

using namespace std::chrono_literals;
using test::start;

template <class Scheduler>
using hop_t = ex::schedule_result_t<typename ex::strand<Scheduler>::scheduler_type>;

static_assert(test::sends_in<hop_t<ex::thread_pool::scheduler_type>, ex::env<>, ex::set_value_t()>);
static_assert(ex::time_scheduler<ex::strand<ex::run_loop::scheduler_type>::scheduler_type>);
static_assert(!ex::time_scheduler<ex::strand<test::manual_scheduler>::scheduler_type>);

TEST_CASE("a strand runs one job at a time, in order, and may be destroyed before they have run") {
    ex::thread_pool pool{4};
    ex::simple_counting_scope scope;
    std::vector<int> order;
    {
        const ex::strand strand{pool.get_scheduler()};
        for (int job = 0; job < 5000; ++job) {
            ex::spawn(ex::schedule(strand.get_scheduler()) |
                          ex::then([&order, job]() noexcept { order.push_back(job); }),
                      scope.get_token());
        }
    }
    ex::sync_wait(scope.join());
    std::vector<int> expected(5000);
    std::iota(expected.begin(), expected.end(), 0);
    CHECK(order == expected);
}

TEST_CASE("a strand passes on its scheduler's failure and a stop, and goes on to the next job") {
    test::manual_context context;
    const ex::strand strand{context.get_fallible_scheduler()};
    const auto hop = ex::schedule(strand.get_scheduler());
    ex::inplace_stop_source source;
    const auto failed = start(hop), stopped = start(hop, test::stop_env(source)), last = start(hop);
    source.request_stop();
    context.error = 3;
    context.run_one();
    context.error = 0;
    CHECK(context.run_all() == 2);
    CHECK(failed.result() + stopped.result() + last.result() == "error(3)stoppedvalue()");
}

TEST_CASE("on an inline scheduler, a strand's jobs do not nest, and a task goes on inside its job") {
    const ex::strand strand{ex::inline_scheduler{}};
    const auto on_strand = strand.get_scheduler();
    ex::simple_counting_scope scope;
    int count = 0;
    ex::sync_wait(ex::schedule(on_strand) | ex::then([&] {
                      for (int job = 0; job < 100'000; ++job) {
                          ex::spawn(ex::schedule(on_strand) | ex::then([&]() noexcept { ++count; }),
                                    scope.get_token());
                      }
                      CHECK(count == 0);
                  }));
    ex::sync_wait(scope.join());
    CHECK(count == 100'000);

    ex::thread_pool pool{1};
    const auto wander = [&]() -> ex::task<bool> {
        bool stayed = true;
        for (int round = 0; round < 600; ++round) {
            if (round % 100 == 0) co_await ex::schedule(pool.get_scheduler());
            co_await ex::just();
            stayed = stayed && on_strand.running_in_this_thread();
        }
        co_return stayed;
    };
    CHECK(ex::sync_wait(ex::starts_on(on_strand, wander())) == std::tuple(true));
}

TEST_CASE("tasks on a strand exclude each other between awaits, and have its timers") {
    ex::thread_pool pool{4};
    const ex::strand strand{pool.get_scheduler()};
    int count = 0;
    const auto add = [&](int) -> ex::task<> {
        for (int round = 0; round < 50; ++round) {
            ++count;
            co_await ex::schedule(pool.get_scheduler());
            ++count;
            co_await ex::sleep_for(1us);
        }
    };
    ex::sync_wait(ex::starts_on(strand.get_scheduler(), ex::for_each(std::vector<int>(8), 8, add)));
    CHECK(count == 800);

    ex::test_context context;
    const ex::strand simulated{context.get_scheduler()};
    CHECK(test::outcome(context, ex::starts_on(simulated.get_scheduler(),
                                               test::after(1h, 1) | ex::timeout(2h))) == "value(1)");
    CHECK(test::seconds(context) == 3600);
}

TEST_CASE("a task of the pool does not hold on to a strand that it has visited") {
    ex::thread_pool pool{1};
    const ex::strand strand{pool.get_scheduler()};
    const auto visit = [&]() -> ex::task<bool> {
        co_await ex::schedule(strand.get_scheduler());
        co_return ex::sync_wait(ex::schedule(strand.get_scheduler())).has_value();
    };
    CHECK(ex::sync_wait(ex::starts_on(pool.get_scheduler(), visit())) == std::tuple(true));
}

TEST_CASE("a timeout on a strand runs stop callbacks though the work holds the strand") {
    ex::thread_pool pool{1};
    const ex::strand strand{pool.get_scheduler()};
    std::atomic<bool> was_called{false};
    const auto wait_for_callback =
        ex::read_env(ex::get_stop_token) | ex::then([&](auto token) {
            const auto note = [&] { was_called = true; };
            const ex::stop_callback_for_t<decltype(token), decltype(note)> callback(token, note);
            return test::eventually([&] { return was_called.load(); });
        });
    CHECK(ex::sync_wait(ex::starts_on(strand.get_scheduler(), wait_for_callback | ex::timeout(1ms))) ==
          std::tuple(true));
}

}  // namespace strand_test
}  // namespace
