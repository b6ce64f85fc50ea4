// repeat, repeat_until and retry.
#include "support/support.hpp"
#include "support/virtual_time.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>
#include <vector>

namespace {
namespace loops_test {

using namespace std::chrono_literals;
using test::outcome;

/// Completes inline, ignores stop, and sends whether it has run `goal` times.
auto counting(int& runs, int goal) {
    return ex::just() | ex::then([&runs, goal]() noexcept { return ++runs >= goal; });
}

TEST_CASE("repeat_until runs a million inline rounds on a flat stack") {
    int runs = 0;
    CHECK(test::run(counting(runs, 1'000'000) | ex::repeat_until()) == "value()");
    CHECK(runs == 1'000'000);
    static_assert(test::sends<decltype(ex::repeat_until(counting(runs, 1))), ex::set_value_t(),
                              test::stopped_signature>);
}

TEST_CASE("repeat with a count runs that often") {
    const int count = GENERATE(-1, 0, 1, 3);
    int runs = 0;
    const auto repeated = counting(runs, 1) | ex::repeat(count);
    CHECK(test::run(repeated) == "value()");
    CHECK(test::run(repeated) == "value()");
    CHECK(runs == (count < 0 ? 0 : 2 * count));
}

TEST_CASE("repeat ends with its sender's error, or at a stop request that the sender ignores") {
    test::script round{.value = 4, .when = test::timing::later, .heeds_stop = false};
    ex::inplace_stop_source source;
    const auto endless = test::play(round) | ex::repeat();

    const auto failing = test::start(endless, test::stop_env(source));
    round.finish();
    round.finish(test::channel::error);
    CHECK(failing.result() == "error(4)");

    const auto stopped = test::start(endless, test::stop_env(source));
    source.request_stop();
    round.finish();
    CHECK(stopped.result() == "stopped");
    CHECK(test::run(endless, test::stop_env(source)) == "stopped");
    CHECK(round.starts == 3);
}

TEST_CASE("repeat lets a timer on its own thread stop a loop that never waits") {
    CHECK_THROWS_AS(ex::sync_wait(ex::just() | ex::repeat() | ex::timeout(1us)), ex::timeout_error);
}

TEST_CASE("repeat starts each round on the start scheduler") {
    test::manual_context home{"home"};
    test::script round{.when = test::timing::later};
    const auto op = test::start(ex::repeat(test::play(round), 2), home.start_env());
    round.finish_on_thread();
    CHECK(round.starts == 1);
    home.run_all();
    CHECK(std::string(round.started_at) == "home");
    round.finish();
    CHECK(op.result() == "value()");
}

/// Fails with the number of the attempt until that is `good`, and notes when each began.
struct flaky {
    ex::test_context context;
    std::vector<double> times;

    auto until(std::size_t good) {
        return ex::just() | ex::then([this, good] {
                   times.push_back(test::seconds(context));
                   if (times.size() < good) throw static_cast<int>(times.size());  // NOLINT
                   return std::make_unique<int>(42);
               });
    }
};

TEST_CASE("retry pauses for longer each time, up to the cap") {
    flaky api;
    using times = std::vector<double>;
    SECTION("until it succeeds") {
        CHECK(outcome(api.context, api.until(3) | ex::retry({.attempts = 4, .delay = 1s, .factor = 2})) ==
              "value(42)");
        CHECK(api.times == times{0, 1, 3});
    }
    SECTION("until the attempts are used up, with no pause after the last") {
        const auto retried =
            ex::retry(api.until(9), {.attempts = 5, .delay = 1s, .factor = 2, .max_delay = 3s});
        CHECK(outcome(api.context, retried) == "thrown 5");
        CHECK(api.times == times{0, 1, 3, 6, 9});
        CHECK(test::seconds(api.context) == 9);
    }
    SECTION("with fractions") {
        const ex::retry_policy policy{.delay = 0.5s, .factor = 1.1};
        CHECK(outcome(api.context, api.until(9) | ex::retry(policy)) == "thrown 3");
        CHECK(api.context.now().time_since_epoch() == 1050ms);
    }
    SECTION("without overflow") {
        ex::retry_policy policy{.attempts = 400, .delay = 1s, .factor = 1e30, .max_delay = 1h};
        CHECK(outcome(api.context, ex::retry(api.until(999), policy)) == "thrown 400");
        CHECK(test::seconds(api.context) == 1 + 398 * 3600);
    }
    SECTION("but always makes one attempt") {
        const int attempts = GENERATE(-1, 0, 1);
        CHECK(outcome(api.context, api.until(9) | ex::retry({.attempts = attempts})) == "thrown 1");
    }
    SECTION("and a stop request ends a pause") {
        const auto retried = api.until(9) | ex::retry({.delay = std::chrono::hours::max()});
        CHECK(outcome(api.context, retried | ex::timeout(1s)) == "thrown timed out");
        CHECK(api.times == times{0});
    }
}

TEST_CASE("retry keeps the stack flat, and never retries a stop") {
    ex::test_context context;
    test::script attempt{.how = GENERATE(test::channel::error, test::channel::stopped), .value = 7};
    const bool fails = attempt.how == test::channel::error;
    CHECK(outcome(context, test::play(attempt) | ex::retry({.attempts = 100'000})) ==
          (fails ? "thrown 7" : "stopped"));
    CHECK(attempt.starts == (fails ? 100'000 : 1));
}

TEST_CASE("retry makes no further attempt after a stop request that its sender ignores") {
    ex::test_context context;
    ex::inplace_stop_source source;
    source.request_stop();
    test::script attempt{.how = test::channel::error, .heeds_stop = false};
    CHECK_FALSE(context.run(test::play(attempt) | ex::retry({.attempts = 5}), source.get_token()));
    CHECK(attempt.starts == 1);
}

TEST_CASE("retry asks its predicate about each error") {
    ex::test_context context;
    test::script attempt{.how = test::channel::error, .value = GENERATE(1, 2, 3)};
    const auto only_ones = [](int error) {
        if (error == 3) throw std::runtime_error("cannot tell");
        return error == 1;
    };
    const char* const expected[] = {"", "thrown 1", "thrown 2", "thrown cannot tell"};
    CHECK(outcome(context, test::play(attempt) | ex::retry({.attempts = 4}, only_ones)) ==
          expected[attempt.value]);
    CHECK(attempt.starts == (attempt.value == 1 ? 4 : 1));

    std::string seen;
    const auto as_exception = [&](const std::exception_ptr& error) {
        seen = test::describe(error);
        return false;
    };
    CHECK(outcome(context, ex::retry(test::play(attempt), {.attempts = 4}, as_exception)) == seen);
}

TEST_CASE("retry's jitter shortens each pause by at most its fraction, and a seed repeats it") {
    const auto times_with = [](std::uint64_t seed) {
        flaky api;
        CHECK(
            outcome(api.context,
                    api.until(99) | ex::retry({.attempts = 50, .delay = 4s, .jitter = 0.25, .seed = seed})) ==
            "thrown 50");
        return api.times;
    };
    const std::vector<double> times = times_with(7);
    std::vector<double> pauses(times.size());
    std::adjacent_difference(times.begin(), times.end(), pauses.begin());
    const auto [shortest, longest] = std::minmax_element(pauses.begin() + 1, pauses.end());
    CHECK((3 <= *shortest && *shortest < 3.2 && 3.8 < *longest && *longest <= 4));
    CHECK(times_with(7) == times);
    CHECK(times_with(0) != times_with(0));
    for (const double bad : {-0.1, 1.1, std::nan("")})
        CHECK_THROWS_AS(ex::retry_policy{.jitter = bad}, std::invalid_argument);
}

TEST_CASE("retry calls a function for each attempt, keeps it meanwhile, and retries what it throws") {
    ex::test_context context;
    auto make = [calls = std::make_unique<int>(0)]() -> ex::task<int> {
        co_await ex::sleep_for(1s);
        co_return ++*calls < 3 ? throw std::runtime_error("busy") : *calls;
    };
    // NOLINTNEXTLINE(bugprone-use-after-move): the macro evaluates it once
    CHECK(outcome(context, ex::retry(std::move(make), {.attempts = 5, .delay = 10s})) == "value(3)");
    CHECK(test::seconds(context) == 23);

    const auto twice = ex::retry([calls = 0]() mutable { return ++calls < 2 ? throw 1 : ex::just(calls); });
    CHECK(outcome(context, ex::when_all(twice, twice)) == "value(2, 2)");
}

}  // namespace loops_test
}  // namespace
