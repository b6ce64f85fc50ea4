#include "support/support.hpp"

#include <list>
#include <string>
#include <thread>

namespace {
namespace run_loop_test {

using ex::set_stopped_t, ex::set_value_t;
using scheduler = decltype(std::declval<ex::run_loop&>().get_scheduler());
using hop = ex::schedule_result_t<scheduler>;

static_assert(ex::scheduler<scheduler> && std::is_nothrow_copy_constructible_v<scheduler>);
static_assert(std::is_nothrow_default_constructible_v<ex::run_loop> &&
              !std::is_move_constructible_v<ex::run_loop>);
static_assert(noexcept(std::declval<ex::run_loop&>().run()) &&
              noexcept(std::declval<ex::run_loop&>().finish()));
static_assert(test::sends_in<hop, ex::env<>, set_value_t()>);
static_assert(test::sends_in<hop, test::stoppable_env, set_value_t(), set_stopped_t()>);
static_assert(test::sends<hop, set_value_t(), set_stopped_t()>);
static_assert(std::is_nothrow_invocable_v<ex::schedule_t, scheduler> && test::connects_without_throwing<hop>);
static_assert(!test::names_scheduler<ex::set_error_t, hop>);

TEST_CASE("a loop's schedulers are equal, and its sender names them", "[exec.run.loop.types][exec.sched]") {
    ex::run_loop loop, other;
    const scheduler ours = loop.get_scheduler();
    CHECK((ours == loop.get_scheduler() && ours != other.get_scheduler()));
    CHECK((test::scheduler_of<set_value_t>(ex::schedule(ours)) == ours));
    CHECK((test::scheduler_of<set_stopped_t>(ex::schedule(ours)) == ours));
    CHECK((ex::get_completion_scheduler<set_value_t>(ours) == ours));
    CHECK(ex::get_forward_progress_guarantee(ours) == ex::forward_progress_guarantee::parallel);
}

TEST_CASE("run drains the queue in order, even after finish", "[exec.run.loop.members]") {
    ex::run_loop loop;
    std::string order;
    const auto step = [&](char name) {
        return ex::schedule(loop.get_scheduler()) | ex::then([&order, name] { order += name; });
    };
    const bool finish_first = GENERATE(true, false);
    if (finish_first) loop.finish();

    auto first = test::start(step('a') | ex::let_value([&] {
                                 if (!finish_first) loop.finish();
                                 return step('d');
                             }));
    auto second = test::start(step('b'));
    auto third = test::start(step('c'));
    CHECK(order.empty());
    loop.run();
    CHECK(order == "abcd");
    CHECK(first.result() == "value()");
}

TEST_CASE("the stop token is read when the item runs", "[exec.run.loop.types]") {
    ex::run_loop loop;
    ex::inplace_stop_source source;
    auto op = test::start(ex::schedule(loop.get_scheduler()), test::stop_env(source));
    source.request_stop();
    CHECK(op.result() == "pending");
    loop.finish();
    loop.run();
    CHECK(op.result() == "stopped");
}

TEST_CASE("run waits for work from other threads until finish", "[exec.run.loop.members]") {
    ex::run_loop loop;
    std::thread driver{[&] { loop.run(); }};
    for (int round = 0; round < 3; ++round) {
        // The pause lets the loop fall asleep.
        std::this_thread::sleep_for(std::chrono::milliseconds(2 * round));
        auto op = test::start(ex::schedule(loop.get_scheduler()));
        CHECK(op.wait() == "value()");
        CHECK(op.thread() == driver.get_id());
    }
    loop.finish();
    driver.join();
}

TEST_CASE("poll runs what is ready, and leaves later timers and newer jobs") {
    using namespace std::chrono_literals;
    ex::run_loop loop;
    const scheduler here = loop.get_scheduler();
    constexpr auto none = std::chrono::steady_clock::time_point::max();
    CHECK((loop.poll() == 0 && !loop.has_jobs() && loop.next_timer() == none));

    ex::inplace_stop_source source;
    const auto in_an_hour = here.now() + 1h;
    const auto later = test::start(ex::schedule_at(here, in_an_hour), test::stop_env(source));
    const auto due = test::start(ex::schedule_after(here, 0s));
    const auto twice = test::start(ex::schedule(here) | ex::continues_on(here));
    const auto first_due = loop.next_timer();
    CHECK((loop.has_jobs() && first_due <= here.now()));
    CHECK(loop.poll() == 2);
    CHECK(due.result() + twice.result() + later.result() == "value()pendingpending");
    CHECK((loop.poll() == 1 && twice.done() && loop.next_timer() == in_an_hour));

    const auto before = here.now();
    source.request_stop();
    CHECK(loop.next_timer() >= before);
    CHECK((loop.poll() == 1 && later.result() == "stopped" && loop.next_timer() == none));
}

TEST_CASE("poll returns though a task or a timer is always ready") {
    using namespace std::chrono_literals;
    ex::run_loop loop;
    ex::inplace_stop_source source;
    const auto spinning =
        test::start(ex::starts_on(loop.get_scheduler(),
                                  ex::when_all(ex::just() | ex::repeat(), ex::sleep_for(0s) | ex::repeat())),
                    test::stop_env(source));
    for (int frame = 0; frame < 5; ++frame) CHECK(loop.poll() <= 2);
    source.request_stop();
    while (!spinning.done()) loop.poll();
}

TEST_CASE("a loop's wake function hears once between polls of a new job or a closer timer") {
    using namespace std::chrono_literals;
    int wakes = 0;
    std::list<test::operation> started;
    ex::run_loop loop{[&] { ++wakes; }};
    const scheduler here = loop.get_scheduler();
    const auto wakes_after = [&](auto sender) { return started.emplace_back(sender).start(), wakes; };
    CHECK(wakes_after(ex::schedule(here)) == 1);
    CHECK(wakes_after(ex::schedule(here)) == 1);
    loop.poll();
    CHECK(wakes_after(ex::schedule_after(here, 2h)) == 2);
    loop.poll();
    CHECK(wakes_after(ex::schedule_after(here, 3h)) == 2);
    CHECK(wakes_after(ex::schedule_after(here, 1h)) == 3);
}

}  // namespace run_loop_test
}  // namespace
