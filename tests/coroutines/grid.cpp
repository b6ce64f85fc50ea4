// Features must work together: a task, on each scheduler, under each adaptor and awaiting each adaptor.
#include "support/support.hpp"

#include <functional>
#include <string>
#include <thread>

namespace {
namespace grid_test {

using test::channel, test::describe, test::script;

ex::task<int> leaf(channel how = channel::value) {
    script plan{.how = how, .value = 1};
    co_return co_await test::play(plan);
}

/// Each adaptor over a task, awaited by a task. Gives the trail, or says which await came back astray.
ex::task<std::string> every_adaptor(ex::task_scheduler other, std::function<bool()> at_home) {
    const auto twice = [](int n) { return n * 2; };
    const auto recover = [](auto&&...) { return 3; };
    const auto retry = [](auto&&...) { return leaf(); };
    const auto add = [](int, int& n) { ++n; };
    const auto add_range = [](int begin, int end, int& n) { n += end - begin; };
    std::string trail;
    const auto note = [&](const auto& result) { trail += describe(result) + (at_home() ? " " : " astray "); };

    note(co_await leaf());
    note(co_await ex::then(leaf(), twice));
    note(co_await ex::upon_error(leaf(channel::error), recover));
    note(co_await ex::upon_stopped(leaf(channel::stopped), recover));
    note(co_await ex::let_value(leaf(), retry));
    note(co_await ex::let_error(leaf(channel::error), retry));
    note(co_await ex::let_stopped(leaf(channel::stopped), retry));
    note(co_await ex::starts_on(other, leaf()));
    note(co_await ex::continues_on(leaf(), other));
    note(co_await ex::on(other, leaf()));
    note(co_await ex::on(leaf(), other, ex::then(twice)));
    note(co_await ex::schedule_from(ex::affine(ex::unstoppable(leaf()))));
    note(co_await ex::bulk(leaf(), ex::par, 1, add));
    note(co_await ex::bulk_chunked(leaf(), ex::seq, 2, add_range));
    note(co_await ex::bulk_unchunked(leaf(), ex::par, 1, add));
    note(co_await ex::when_all(leaf(), ex::starts_on(other, leaf())));
    note(co_await ex::when_all_with_variant(leaf()));
    note(co_await ex::into_variant(leaf()));
    note(co_await ex::stopped_as_optional(leaf(channel::stopped)));
    note(co_await ex::stopped_as_error(leaf(), 0));

    ex::counting_scope scope;
    note(co_await ex::associate(leaf(), scope.get_token()));
    note(co_await ex::spawn_future(ex::starts_on(other, leaf()), scope.get_token()));
    co_await scope.join();
    note(0);
    co_return trail;
}

template <class Scheduler>
ex::task<int> fibonacci(Scheduler scheduler, int n) {
    if (n < 2) co_return n;
    const auto [a, b] = co_await ex::when_all(ex::starts_on(scheduler, fibonacci(scheduler, n - 1)),
                                              fibonacci(scheduler, n - 2));
    co_return a + b;
}

template <class Scheduler>
void check_tasks_on(Scheduler scheduler, const std::function<bool()>& at_home, ex::task_scheduler other) {
    CHECK(describe(ex::sync_wait(ex::starts_on(scheduler, every_adaptor(other, at_home)))) ==
          "(1 2 3 3 1 1 1 1 1 1 2 1 2 3 2 (1, 1) (1) (1) none 1 1 1 0 )");
    CHECK(describe(ex::sync_wait(ex::on(scheduler, fibonacci(scheduler, 12)))) == "(144)");
}

TEST_CASE("tasks work with every scheduler and every adaptor",
          "[exec.task][exec.affine][exec.par.scheduler]") {
    ex::thread_pool elsewhere{1};
    const ex::task_scheduler other{elsewhere.get_scheduler()};
    const auto id_of = [](auto scheduler) {
        auto op = test::start(ex::schedule(scheduler));
        op.wait();
        return op.thread();
    };
    const auto on_a_worker = [main = std::this_thread::get_id(), stranger = id_of(other)] {
        return std::this_thread::get_id() != main && std::this_thread::get_id() != stranger;
    };

    SECTION("inline_scheduler") {
        check_tasks_on(ex::inline_scheduler{}, [] { return true; }, other);
    }
    SECTION("thread_pool") {
        ex::thread_pool pool{GENERATE(1, 3)};
        check_tasks_on(pool.get_scheduler(), on_a_worker, other);
        check_tasks_on(ex::task_scheduler{pool.get_scheduler()}, on_a_worker, other);
    }
    SECTION("parallel_scheduler") { check_tasks_on(ex::get_parallel_scheduler(), on_a_worker, other); }
    SECTION("run_loop") {
        ex::run_loop loop;
        std::thread driver{[&] { loop.run(); }};
        check_tasks_on(loop.get_scheduler(), on_a_worker, other);
        loop.finish();
        driver.join();
    }
    SECTION("sync_wait's loop") {
        const auto on_caller = [main = std::this_thread::get_id()] {
            return std::this_thread::get_id() == main;
        };
        CHECK(describe(ex::sync_wait(every_adaptor(other, on_caller))).find("astray") == std::string::npos);
    }
}

}  // namespace grid_test
}  // namespace
