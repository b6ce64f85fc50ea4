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

}  // namespace run_loop_test
}  // namespace
