// as_result, check_stop and when_any_range.
#include "support/support.hpp"
#include "support/virtual_time.hpp"

#include <ex/extras.hpp>

#include <memory>
#include <stdexcept>
#include <system_error>
#include <variant>
#include <vector>

namespace {
namespace results_test {

using namespace std::chrono_literals;
using test::after;
using test::outcome;

template <class Sender>
auto result_of(Sender sender) {
    return std::get<0>(ex::sync_wait(ex::as_result(std::move(sender))).value());
}

TEST_CASE("as_result makes a value of each way to end") {
    ex::result<std::unique_ptr<int>> value = result_of(ex::just(std::make_unique<int>(1)));
    CHECK((value.has_value() && !value.has_error() && !value.is_stopped()));
    const std::unique_ptr<int> taken = std::move(value).value();
    CHECK(*taken == 1);
    CHECK(result_of(ex::just(1, 2)).value() == std::tuple(1, 2));

    const ex::result<void, int> error = result_of(ex::just_error(3));
    CHECK((!error.has_value() && error.has_error() && !error.is_stopped() && error.error() == 3));
    CHECK_THROWS_AS(error.value(), int);

    const ex::result<> stop = result_of(ex::just_stopped());
    CHECK((!stop.has_value() && !stop.has_error() && stop.is_stopped()));
    CHECK_THROWS_AS(stop.value(), ex::stopped_error);
}

TEST_CASE("as_result keeps the type of each error, and the exception of a copy that fails") {
    const ex::result<void, std::variant<int, std::exception_ptr>> error =
        result_of(ex::when_all(ex::just_error(1), ex::just() | ex::then([] {})));
    CHECK(std::get<int>(error.error()) == 1);

    const test::counted original{1};
    const auto lend = ex::just() | ex::then([&]() noexcept -> const test::counted& { return original; });
    const test::fail_at failure{1};
    CHECK(result_of(lend).has_error());
}

TEST_CASE("under when_all, as_result keeps every outcome") {
    ex::test_context context;
    const auto [failed, late] =
        test::run_untraced(context, ex::when_all(ex::as_result(after(1s, -1)), ex::as_result(after(2s, 2))))
            .value();
    CHECK((failed.has_error() && late.value() == 2));
}

TEST_CASE("as_result says where it completes, and lets go of a guard with its step") {
    ex::thread_pool pool{1};
    const auto hop = ex::as_result(ex::schedule(pool.get_scheduler()));
    CHECK(test::scheduler_of<ex::set_value_t>(hop, ex::env<>{}) == pool.get_scheduler());

    ex::mutex lock;
    const auto look =
        ex::as_result(lock.lock()) | ex::then([](const auto& taken) { return taken.has_value(); });
    CHECK(test::run(ex::when_all(look, look)) == "value(true, true)");
}

TEST_CASE("check_stop ends a loop that never waits") {
    ex::inplace_stop_source stop;
    int rounds = 0;
    const auto spin = [&]() -> ex::task<> {
        for (;;) {
            co_await ex::check_stop();
            if (++rounds == 3) stop.request_stop();
        }
    };
    CHECK(!ex::sync_wait(spin(), stop.get_token()));
    CHECK(rounds == 3);
    CHECK_THROWS_AS(ex::sync_wait(spin() | ex::timeout(1ms)), ex::timeout_error);
}

TEST_CASE("when_any_range sends the first result, and cancels the rest") {
    ex::test_context context;
    const auto race = [&](std::vector<decltype(after(1s, 1))> racers) {
        return outcome(context, ex::when_any_range(std::move(racers)));
    };
    CHECK(race({after(1h, 1), after(2s, 2), after(3s, -3)}) == "value(2)");
    CHECK(race({after(1h, 1), after(1s, -2)}) == "thrown 2");
    CHECK(test::seconds(context) == 3);
    CHECK(race({}) == "thrown ex::when_any_range: the range is empty, so nothing can win");
}

TEST_CASE("of the reads in a when_any_range, only one takes an item") {
    ex::channel<int> left{1}, right{1};
    const auto either = ex::when_any_range(std::vector{left.next(), right.next()});
    test::manual_context context;
    const auto waiting = test::start(either, context.start_env());
    CHECK((right.try_send(1) && left.try_send(2)));
    context.run_all();
    CHECK(waiting.result() == "value(1)");
    CHECK(left.try_next() == 2);
}

}  // namespace results_test
}  // namespace
