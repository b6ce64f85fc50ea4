// Of the calls in a when_any, exactly one takes effect.
#include "support/support.hpp"
#include "support/virtual_time.hpp"

#include <optional>

namespace {
namespace select_test {

using namespace std::chrono_literals;
using test::run, test::start;

/// The sum of what is left in a channel.
int drain(ex::channel<int>& items) {
    items.close();
    int sum = 0;
    while (const auto item = std::get<0>(ex::sync_wait(items.next()).value())) sum += *item;
    return sum;
}

TEST_CASE("when_any takes one item, through every adaptor that does not wait") {
    using item = std::optional<int>;
    using erased = ex::any_sender<ex::set_value_t(item), test::exception_signature, test::stopped_signature>;
    const auto takes_one = [](auto adapt) {
        ex::channel<int> left{1}, right{1};
        test::manual_context home;
        const auto race = start(ex::when_any(adapt(left), adapt(right)), home.start_env());
        home.run_all();
        // Both items arrive before the first reader has had its turn.
        run(left.send(1));
        run(right.send(10));
        test::eventually([&] { return home.run_all(), race.done(); });
        return race.how() == test::channel::value && drain(left) == 0 && drain(right) == 10;
    };
    CHECK(takes_one([](auto& from) { return from.next(); }));
    CHECK(takes_one([](auto& from) { return from.next() | ex::then([](item got) { return got; }); }));
    CHECK(takes_one([](auto& from) { return from.next() | ex::into_variant | ex::stopped_as_error(1); }));
    CHECK(takes_one([](auto& from) { return from.next() | ex::stopped_as_optional | ex::unstoppable; }));
    CHECK(takes_one([](auto& from) { return ex::just() | ex::let_value([&] { return from.next(); }); }));
    CHECK(takes_one([](auto& from) { return ex::checked(from.next() | ex::timeout(1h)); }));
    CHECK(takes_one([](auto& from) { return erased(from.next()); }));
    CHECK(takes_one([](auto& from) {
        return ex::just(ex::take(from, 5)) | ex::let_value([](auto& few) { return few.next(); });
    }));
    ex::channel<int> idle{0};
    CHECK(takes_one([&](auto& from) { return ex::when_any(idle.next(), from.next()); }));
}

TEST_CASE("exactly one child of a select takes effect, in any order and with a stop at any step") {
    const int capacity = GENERATE(0, 1);
    ex::explore([&](ex::test_context& context) {
        ex::channel<int> in{capacity}, out{capacity};
        ex::semaphore gate{1};
        auto held = ex::sync_wait(gate.acquire());
        int effects = 0, sent = 0, received = 0;
        const auto count = ex::then([&](auto&&...) { ++effects; });
        const auto receive = ex::then([&](std::optional<int> item) { received += item.value_or(0); });
        const auto send = [&](auto& to, int item) {
            return to.send(item) | ex::then([&, item] { sent += item; });
        };
        const auto soon = [](auto work) {
            return ex::sleep_for(1s) | ex::let_value([work] { return work; }) |
                   ex::stop_when(ex::sleep_for(2s)) | ex::upon_stopped([] {});
        };
        const auto select = ex::when_any(in.next() | receive | count, send(out, 1) | count,
                                         gate.acquire() | count, ex::sleep_for(1s) | count);
        const bool ended =
            test::run_untraced(context, ex::when_all(select, soon(send(in, 10)), soon(out.next() | receive),
                                                     soon(ex::just() | ex::then([&] { held.reset(); }))))
                .has_value();
        held.reset();
        return (effects == 1 || (effects == 0 && !ended)) && gate.available() == 1 &&
               sent == received + drain(in) + drain(out);
    });
}

TEST_CASE("two selects that meet on unbuffered channels agree on one hand-over") {
    ex::channel<int> there{0}, back{0};
    test::manual_context home;
    const auto first = start(ex::when_any(there.send(1), back.next()), home.start_env());
    const auto second = start(ex::when_any(back.send(2), there.next()), home.start_env());
    home.run_all();
    CHECK(first.result() + second.result() == "value(2)value()");
}

TEST_CASE("a select does not meet itself, and does not keep others from meeting") {
    ex::channel<int> items{0};
    const auto both_ways = start(ex::when_any(items.next(), items.send(1)));
    CHECK(both_ways.result() == "pending");
    CHECK(run(items.next()) == "value(1)");
    CHECK(both_ways.result() == "value()");
}

TEST_CASE("a read that has lost its race leaves the item to the next in line") {
    ex::channel<int> first{1}, second{GENERATE(0, 1)};
    test::manual_context home;
    const auto race = start(ex::when_any(first.next(), second.next()), home.start_env());
    const auto behind = start(second.next());
    run(first.send(1));
    CHECK(run(second.send(2)) == "value()");
    home.run_all();
    CHECK(race.result() + behind.result() == "value(1)value(2)");
}

TEST_CASE("the claim stops at an adaptor that waits, so a timer can still end the rest of its child") {
    ex::test_context context;
    ex::semaphore gate{1};
    const auto slow = gate.acquire() | ex::let_value([](auto& /*permit*/) { return test::after(1h, 1); });
    CHECK(test::outcome(context, ex::when_any(slow, test::after(1s, 2))) == "value(2)");
    CHECK(gate.available() == 1);
}

TEST_CASE("a select takes the first call that is ready, and leaves the other children alone") {
    const bool left_is_ready = GENERATE(false, true);
    ex::test_context context;
    ex::channel<int> left{1}, right{1};
    if (left_is_ready) run(left.send(1));
    run(right.send(10));
    int calls = 0;
    const auto count = ex::then([&](std::optional<int> item) { return ++calls, item; });
    const auto give_up = ex::sleep_for(1h) | ex::then([] { return std::optional<int>(); }) | count;
    CHECK(test::outcome(context, ex::when_any(left.next() | count, right.next() | count, give_up)) ==
          (left_is_ready ? "value(1)" : "value(10)"));
    CHECK(std::tuple(calls, drain(left), drain(right)) == std::tuple(1, 0, left_is_ready ? 10 : 0));
}

TEST_CASE("a select that is ready at once still heeds a stop, reports an error, and starts other work") {
    ex::channel<int> ready{1}, empty{1};
    run(ready.send(7));
    ex::inplace_stop_source source;
    source.request_stop();
    CHECK(run(ex::when_any(empty.next(), ready.next()), test::stop_env(source)) == "stopped");

    test::script plan{.when = test::timing::later};
    const auto other = test::play(plan) | ex::then([](int /*value*/) { return std::optional<int>(); });
    const auto race = start(ex::when_any(ready.next(), other));
    CHECK(std::tuple(plan.starts.load(), plan.saw_stop.load(), race.result()) ==
          std::tuple(1, true, "value(7)"));

    run(ready.send(8));
    const auto failing = ex::then([](std::optional<int> item) -> std::optional<int> { throw *item; });
    CHECK(run(ex::when_any(empty.next(), ready.next() | failing)) == "error(thrown 8)");
}

}  // namespace select_test
}  // namespace
