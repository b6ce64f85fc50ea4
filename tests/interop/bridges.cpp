// any_sender, from_callback and as_future.
#include <ex/future.hpp>

#include "support/support.hpp"
#include "support/virtual_time.hpp"

#include <array>
#include <functional>
#include <memory>

namespace {
namespace bridges_test {

using namespace std::chrono_literals;
using test::outcome;
using test::run;
using test::start;

template <class... Values>
using any_of = ex::any_sender<ex::set_value_t(Values...), test::exception_signature, test::stopped_signature>;

static_assert(std::is_convertible_v<decltype(ex::just(1)), ex::any_sender<ex::set_value_t(long)>>);
static_assert(!std::is_convertible_v<decltype(ex::just()), any_of<int>>);
static_assert(!std::is_convertible_v<test::scripted<>, ex::any_sender<ex::set_value_t(int)>>);
static_assert(!std::is_convertible_v<decltype(ex::just("")), ex::any_sender<ex::set_value_t(std::string)>>);

ex::task<int> slow_task() { co_return co_await test::after(2s, 3); }

any_of<int> pick(int which) {
    if (which == 0) return ex::just(1);
    if (which == 1) return test::after(1h, 2) | ex::timeout(1s);
    if (which == 2) return slow_task();
    return ex::just(std::array<int, 200>{4}) | ex::then([](const auto& large) { return large[0]; });
}

TEST_CASE("any_sender holds different senders, and gives them the clock and the stop token") {
    ex::test_context context;
    const char* const expected[] = {"value(1)", "thrown timed out", "value(3)", "value(4)"};
    for (int which = 0; which < 4; ++which) {
        any_of<int> held = pick(3 - which);
        held = pick(which);
        const std::string result = outcome(context, std::move(held));
        CHECK(result == expected[which]);
    }
    CHECK(test::seconds(context) == 3);
    CHECK(outcome(context, pick(2) | ex::stop_when(ex::sleep_for(1s))) == "stopped");
}

TEST_CASE("any_sender carries the scheduler") {
    test::manual_context home{"home"};
    const auto hop = ex::read_env(ex::get_start_scheduler) | ex::let_value(ex::schedule);
    const auto op = start(any_of<>(hop), home.start_env());
    home.run_all();
    CHECK(op.place() == "home");
}

any_of<long> sum_to(long count) {
    if (count == 0) return ex::just(0);
    return ex::just(count) | ex::let_value([](long last) { return sum_to(last - 1); }) |
           ex::then([count](long rest) { return rest + count; });
}

TEST_CASE("any_sender recurses on a flat stack") { CHECK(run(sum_to(50'000)) == "value(1250025000)"); }

TEST_CASE("any_sender converts completions, and keeps references") {
    CHECK(run(any_of<std::string, std::unique_ptr<int>>(ex::just("a", std::make_unique<int>(1)))) ==
          "value(a, 1)");
    test::script fails{.how = test::channel::error, .value = 5};
    using typed = ex::any_sender<ex::set_value_t(int), ex::set_error_t(int), test::stopped_signature>;
    CHECK(run(typed(test::play(fails))) == "error(5)");
    CHECK(run(any_of<int>(typed(test::play(fails)))) == "error(thrown 5)");

    int original = 0;
    any_of<int&> reference = ex::just() | ex::then([&]() -> int& { return original; });
    const std::string result =
        run(std::move(reference) | ex::then([&](int& sent) { return &sent == &original; }));
    CHECK(result == "value(true)");
}

/// A callback API that answers when the test says so.
struct service {
    std::function<void(std::error_code, int)> pending;
    int cancels = 0;
    bool withdraws = false;

    auto request() {
        return ex::from_callback<int>([this](const ex::callback<int>& done) {
            pending = done;
            return [this] { return ++cancels, withdraws; };
        });
    }
};

TEST_CASE("from_callback completes as its callback says, once") {
    service api;
    test::manual_context home{"home"};
    const auto op = start(api.request(), home.start_env());
    std::string expected;
    SECTION("a value") {
        const auto copy = api.pending;
        copy({}, 7);
        api.pending({}, 8);
        expected = "value(7)";
    }
    SECTION("an error code") {
        const std::error_code code = make_error_code(std::errc::io_error);
        api.pending(code, 0);
        expected = "error(thrown " + std::string(std::system_error(code).what()) + ")";
    }
    SECTION("nothing, when the last copy is dropped") {
        const auto copy = std::exchange(api.pending, nullptr);
        CHECK(home.run_all() == 0);
        expected = "error(thrown the callback was dropped without being called)";
    }
    CHECK(op.result() == "pending");
    home.run_all();
    CHECK(op.result() == expected);
    CHECK(op.place() == "home");
    if (api.pending) api.pending({}, 9);  // the operation is long gone
}

TEST_CASE("from_callback cancels at a stop request, and waits for the API to let go") {
    service api;
    api.withdraws = GENERATE(false, true);
    const int reaction = GENERATE(0, 1, 2);
    ex::inplace_stop_source source;
    const auto op = start(api.request(), test::stop_env(source));
    source.request_stop();
    CHECK(op.result() == (api.withdraws ? "stopped" : "pending"));
    if (reaction == 0) api.pending({}, 7);
    if (reaction == 1) api.pending(make_error_code(std::errc::operation_canceled), 0);
    api.pending = nullptr;
    CHECK(op.result() == (reaction == 0 && !api.withdraws ? "value(7)" : "stopped"));

    CHECK(run(api.request(), test::stop_env(source)) == "stopped");
    CHECK(!api.pending);
    CHECK(api.cancels == 1);
}

TEST_CASE("from_callback takes an answer inside the call, and an exception from it") {
    const auto call = [](int what) {
        return run(ex::from_callback([what](auto done) {
            if (what == 0) done();
            if (what == 1) done.set_error(1);
            if (what == 2) done.set_stopped();
            if (what == 3) throw 3;
        }));
    };
    CHECK(call(0) == "value()");
    CHECK(call(1) == "error(thrown 1)");
    CHECK(call(2) == "stopped");
    CHECK(call(3) == "error(thrown 3)");
    CHECK(call(4) == "error(thrown the callback was dropped without being called)");
}

TEST_CASE("as_future starts at once, and gives the value, the error or the stop") {
    test::script work{.how = GENERATE(test::channel::value, test::channel::error, test::channel::stopped),
                      .value = 7,
                      .when = test::timing::later};
    ex::inplace_stop_source source;
    std::future<int> future = ex::as_future(test::play(work), source.get_token());
    CHECK(work.starts == 1);
    CHECK(future.wait_for(0s) == std::future_status::timeout);
    work.how == test::channel::stopped ? source.request_stop() : work.finish_on_thread();
    CHECK(work.destructions == 1);
    if (work.how == test::channel::value) CHECK(future.get() == 7);
    if (work.how == test::channel::error) CHECK_THROWS_AS(future.get(), int);
    if (work.how == test::channel::stopped) CHECK_THROWS_AS(future.get(), ex::stopped_error);
}

TEST_CASE("as_future runs tasks and timers, and gives nothing or a tuple") {
    const auto nap = []() -> ex::task<> { co_await ex::sleep_for(0s); };
    std::future<void> nothing = ex::as_future(nap());
    CHECK_NOTHROW(nothing.get());
    CHECK(test::describe(ex::as_future(ex::just(1, std::make_unique<int>(2))).get()) == "(1, 2)");
}

}  // namespace bridges_test
}  // namespace
