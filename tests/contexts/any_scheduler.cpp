#include <chrono>
#include <string>

#include "support/support.hpp"
#include "support/virtual_time.hpp"

namespace {
namespace any_scheduler_test {

using namespace std::chrono_literals;
using test::outcome, test::run;

static_assert(ex::time_scheduler<ex::any_scheduler> && !std::is_default_constructible_v<ex::any_scheduler>);
static_assert(std::is_convertible_v<ex::inline_scheduler, ex::any_scheduler> &&
              !std::is_constructible_v<ex::any_scheduler, int>);

TEST_CASE("any_scheduler equals the scheduler that it hides, however often that is wrapped") {
    test::manual_context a, b;
    const ex::any_scheduler hidden = a.get_scheduler();
    CHECK((hidden == a.get_scheduler() && hidden != b.get_scheduler() && hidden != ex::inline_scheduler{}));
    CHECK((hidden == ex::any_scheduler{ex::task_scheduler{a.get_scheduler()}}));
    CHECK((ex::task_scheduler{hidden} == a.get_scheduler()));
    CHECK((test::scheduler_of<ex::set_value_t>(ex::schedule(hidden)) == hidden));
    CHECK(ex::get_forward_progress_guarantee(hidden) == ex::forward_progress_guarantee::parallel);
    CHECK(ex::get_forward_progress_guarantee(ex::any_scheduler{ex::inline_scheduler{}}) ==
          ex::forward_progress_guarantee::weakly_parallel);
}

TEST_CASE("any_scheduler passes on a value, a stop, and an error as an exception") {
    test::manual_context context{"there"};
    ex::inplace_stop_source source;
    auto op = test::start(ex::schedule(ex::any_scheduler{context.get_fallible_scheduler()}),
                          test::stop_env(source));
    std::string expected;
    SECTION("value") { expected = "value()"; }
    SECTION("stop") {
        source.request_stop();
        expected = "stopped";
    }
    SECTION("error") {
        context.error = 7;
        expected = "error(thrown 7)";
    }
    CHECK(op.result() == "pending");
    context.run_all();
    CHECK(op.result() == expected);
    CHECK(op.place() == "there");
}

TEST_CASE("any_scheduler reports a hidden connect that throws") {
    test::manual_context context;
    const auto hop = ex::schedule(ex::any_scheduler{context.get_fallible_scheduler()});
    const test::fail_at connecting{1};
    CHECK_THROWS_AS(ex::sync_wait(hop), test::injected_failure);
    CHECK(context.run_all() == 0);
}

TEST_CASE("any_scheduler keeps the clock, and its timers can be cancelled") {
    ex::test_context context;
    const ex::any_scheduler hidden = context.get_scheduler();
    CHECK(outcome(context, ex::schedule_after(hidden, 2s)) == "value()");
    CHECK(outcome(context, ex::schedule_at(hidden, ex::now(hidden) + 3s)) == "value()");
    CHECK(outcome(context, ex::starts_on(hidden, ex::sleep_for(4s))) == "value()");
    CHECK(outcome(context, ex::schedule_at(hidden, ex::now(hidden) - 1h)) == "value()");
    CHECK(test::seconds(context) == 9);

    const auto forever = ex::schedule_after(hidden, std::chrono::hours::max());
    CHECK(outcome(context, ex::stop_when(forever, ex::sleep_for(1s))) == "stopped");
    CHECK(test::seconds(context) == 10);
}

TEST_CASE("an any_scheduler that has no clock uses the process's timers") {
    const ex::any_scheduler hidden = ex::inline_scheduler{};
    const auto began = ex::now(hidden);
    CHECK(run(ex::schedule_after(hidden, 1ms)) == "value()");
    CHECK(run(ex::schedule_at(hidden, began + 3ms)) == "value()");
    CHECK(ex::now(hidden) >= began + 3ms);
}

TEST_CASE("a task and a parallel bulk run on the pool behind an any_scheduler") {
    ex::thread_pool pool{2};
    const ex::any_scheduler hidden = pool.get_scheduler();
    CHECK_FALSE(hidden.running_in_this_thread());

    const auto nap = [](ex::any_scheduler home) -> ex::task<bool> {
        co_await ex::sleep_for(1us);
        co_return home.running_in_this_thread();
    };
    CHECK(run(ex::starts_on(hidden, nap(hidden))) == "value(true)");

    test::meeting both{2};
    ex::sync_wait(ex::schedule(hidden) | ex::bulk(ex::par, 2, [&](int) { both.attend(); }));
    CHECK(both.took_place());
}

}  // namespace any_scheduler_test
}  // namespace
