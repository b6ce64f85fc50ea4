// Work whose result is asked for later: share, and a nursery's futures.
#include "support/support.hpp"
#include "support/virtual_time.hpp"

#include <ex/extras.hpp>

#include <memory>
#include <thread>

namespace {
namespace share_test {

using namespace std::chrono_literals;
using test::outcome;
using test::run;
using test::seconds;
using test::start;

ex::task<int> slow_number(int& runs, std::chrono::seconds delay) {
    ++runs;
    co_await ex::sleep_for(delay);
    co_return 7;
}

static_assert(std::is_same_v<decltype(ex::share(std::declval<ex::task<int>>())), ex::shared_task<int>>);
static_assert(std::is_same_v<decltype(ex::share(std::declval<ex::task<>>())), ex::shared_task<>>);
static_assert(std::is_same_v<decltype(ex::share(std::declval<ex::task<test::fragile>>())),
                             ex::shared_task<test::fragile>>);
static_assert(test::sends<decltype(ex::just(1) | ex::share), ex::set_value_t(const int&),
                          ex::set_error_t(const std::exception_ptr&), test::stopped_signature>);

TEST_CASE("share runs its work once, when first started, and late waiters get the result too") {
    const auto how = GENERATE(test::channel::value, test::channel::error, test::channel::stopped);
    test::script work{.how = how, .value = 5, .when = test::timing::later};
    const auto shared = ex::share(test::play(work));
    CHECK(work.connects == 0);

    const auto first = start(shared), second = start(shared);
    CHECK(first.result() == "pending");
    work.finish();
    const char* expected = how == test::channel::value ? "value(5)"
                           : how == test::channel::error
                               ? "error(5)"
                               : "error(thrown the shared work was stopped before it had a result)";
    CHECK(first.result() == expected);
    CHECK(second.result() == expected);
    CHECK(run(shared) == expected);
    CHECK(work.starts == 1);
    CHECK(work.destructions == 1);
}

TEST_CASE("share lends one object to all, even one that cannot be copied") {
    const auto shared = ex::share(ex::just(std::make_unique<int>(3)));
    const auto address = shared | ex::then([](const std::unique_ptr<int>& value) { return value.get(); });
    const auto [one, other] = ex::sync_wait(ex::when_all(address, address)).value();
    CHECK((one == other && *one == 3));
}

TEST_CASE("a cancelled waiter of share leaves at once, and the last one stops the work and waits for it") {
    test::script work{.value = 5, .when = test::timing::later, .heeds_stop = false};
    const auto shared = ex::share(test::play(work));
    ex::inplace_stop_source first_stop, second_stop;
    const auto first = start(shared, test::stop_env(first_stop));
    const auto second = start(shared, test::stop_env(second_stop));

    first_stop.request_stop();
    CHECK(first.result() == "stopped");
    CHECK_FALSE(work.saw_stop);

    second_stop.request_stop();
    CHECK(work.saw_stop);
    CHECK(second.result() == "pending");
    const auto how = GENERATE(test::channel::value, test::channel::stopped);
    work.finish(how);
    CHECK(second.how() == how);
    CHECK(start(shared).how() == (how == test::channel::value ? how : test::channel::error));
}

TEST_CASE("a waiter of share that is stopped already does not start the work") {
    test::script work{.value = 5};
    const auto shared = ex::share(test::play(work));
    ex::inplace_stop_source source;
    source.request_stop();
    CHECK(run(shared, test::stop_env(source)) == "stopped");
    CHECK(work.starts == 0);
    CHECK(run(shared) == "value(5)");
}

TEST_CASE("shared work keeps its virtual time when the waiter that started it gives up") {
    ex::test_context context;
    int runs = 0;
    const auto shared = ex::share(slow_number(runs, 10s));
    double gave_up_at = 0;
    const auto impatient = shared | ex::timeout(1s) | ex::upon_error([&](const auto&) {
                               gave_up_at = seconds(context);
                               return 0;
                           });
    CHECK(outcome(context, ex::when_all(impatient | ex::then([](int n) { return n; }), shared)) ==
          "value(0, 7)");
    CHECK((runs == 1 && gave_up_at == 1 && seconds(context) == 10));
}

TEST_CASE("shared work moves on when the loop of its first waiter is destroyed") {
    ex::event timer_is_set, go_on;
    const auto work = [&]() -> ex::task<std::thread::id> {
        co_await ex::when_any(ex::sleep_for(1h), ex::just() | ex::let_value([&] {
                                                     timer_is_set.set();
                                                     return go_on.wait();
                                                 }));
        co_await ex::sleep_for(1ms);
        co_return std::this_thread::get_id();
    };
    const auto shared = ex::share(work());

    ex::inplace_stop_source leave;
    std::thread first([&] { ex::sync_wait(shared, leave.get_token()); });
    ex::sync_wait(timer_is_set.wait());
    const auto dismiss_first = ex::just() | ex::then([&] {
                                   leave.request_stop();
                                   first.join();
                                   go_on.set();
                               });
    CHECK(ex::sync_wait(ex::when_all(shared, dismiss_first)) == std::tuple(std::this_thread::get_id()));
}

TEST_CASE("each waiter of share completes on its own start scheduler") {
    test::script work{.when = test::timing::later};
    test::manual_context left{"left"}, right{"right"};
    const auto shared = ex::share(test::play(work));
    const auto one = start(shared, left.start_env()), other = start(shared, right.start_env());
    work.finish();
    test::drain(left, right);
    CHECK(one.place() + other.place() == "leftright");
}

TEST_CASE("a bulk in shared work is parallel on its waiter's pool") {
    ex::thread_pool pool{2};
    test::meeting both{2};
    const auto work = [&]() -> ex::task<> {
        co_await (ex::just() | ex::bulk_unchunked(ex::par, 2, [&](int) { both.attend(); }));
    };
    ex::sync_wait(ex::starts_on(pool.get_scheduler(), ex::share(work())));
    CHECK(both.took_place());
}

TEST_CASE("a nursery's future gives its child's result, and dropping it stops the child") {
    ex::test_context context;
    int runs = 0;
    const auto body = [&](ex::nursery& scope) -> ex::task<int> {
        auto first = scope.spawn_future(slow_number(runs, 3s));
        auto second = scope.spawn_future(slow_number(runs, 2s));
        const auto dropped = scope.spawn_future(slow_number(runs, 100s));
        const int one = co_await std::move(first);
        co_return one + co_await std::move(second);
    };
    CHECK(outcome(context, ex::with_scope(body)) == "value(14)");
    CHECK((runs == 3 && seconds(context) == 3));

    const auto failing = [](ex::nursery& scope) { return scope.spawn_future(test::after(1s, -4)); };
    CHECK(outcome(context, ex::with_scope(failing)) == "thrown 4");
}

}  // namespace share_test
}  // namespace
