// A hand-over happens once, in order, and both sides agree that it did.
#include "support/support.hpp"

#include <optional>
#include <vector>

namespace {
namespace hand_overs_test {

using test::run, test::start;

TEST_CASE("waiting calls are served in the order that they began, and no later call gets ahead") {
    test::manual_context home;
    ex::channel<int> items{2};
    SECTION("writers") {
        run(items.send(1));
        run(items.send(2));
        const auto waiting = start(items.send(3), home.start_env());
        std::string order = run(items.next());
        order += run(items.next());
        run(items.send(4));
        order += run(items.next());
        CHECK(order + run(items.next()) == "value(1)value(2)value(3)value(4)");
        home.run_all();
    }
    SECTION("readers") {
        const auto waiting = start(items.next(), home.start_env());
        run(items.send(1));
        run(items.send(2));
        CHECK(run(items.next()) == "value(2)");
        home.run_all();
        CHECK(waiting.result() == "value(1)");
    }
}

TEST_CASE("if an unbuffered item cannot be moved, the send and the read both fail") {
    ex::channel<test::fragile> items{0};
    const auto writer = start(items.send(test::fragile(1)));
    const test::fail_at failure{1};
    CHECK(run(items.next()) == "error(thrown injected)");
    CHECK(writer.result() == "error(thrown injected)");
}

TEST_CASE("a permit that nobody will get is let go at once, and not when the pipeline ends") {
    ex::semaphore gate{1};
    test::script failing{.how = GENERATE(test::channel::error, test::channel::stopped),
                         .when = test::timing::later};
    test::script slow{.when = test::timing::later, .heeds_stop = false};
    // How many permits are free once `failing` has ended, while the operation is still there.
    const auto free_after = [&](auto work) {
        const auto keep =
            ex::then([](auto&&...) {}) | ex::upon_error([](auto&&) {}) | ex::upon_stopped([] {});
        const auto op = start(ex::when_all(work | keep, test::play(slow)));
        failing.finish();
        const std::size_t free = gate.available();
        slow.finish();
        return free;
    };
    const auto take = ex::unstoppable(gate.acquire());
    const auto late = test::play(failing) | ex::upon_error([](auto&&) { return 0; }) |
                      ex::upon_stopped([] { return 0; }) | ex::let_value([&](int) { return take; });
    using either = ex::any_sender<ex::set_value_t(ex::semaphore::permit), test::exception_signature,
                                  test::stopped_signature>;

    CHECK(free_after(ex::when_all(take, test::play(failing))) == 1);
    CHECK(free_after(ex::when_all(ex::just_stopped() | ex::stopped_as_error(1) | ex::then([] {}), late)) ==
          1);
    CHECK(free_after(ex::when_all(ex::schedule(ex::inline_scheduler{}) | ex::then([] { throw 1; }), late)) ==
          1);
    CHECK(free_after(ex::stop_when(ex::just(), late)) == 1);
    CHECK(free_after(ex::finally(ex::just(), late)) == 1);
    CHECK(free_after(ex::repeat(late, 1)) == 1);
    CHECK(free_after(ex::when_any(ex::just(), ex::when_all(late))) == 1);
    CHECK(free_after(ex::just() | ex::let_value([&] {
                         std::vector<either> two;
                         two.emplace_back(take);
                         two.emplace_back(test::play(failing) |
                                          ex::then([](int) { return ex::semaphore::permit(); }));
                         return ex::when_all_range(std::move(two));
                     })) == 1);
}

TEST_CASE("a hop that is cancelled lets go of the permit that it carried") {
    ex::semaphore gate{1};
    test::manual_context away;
    ex::inplace_stop_source source;
    std::size_t free = 0;
    const auto op = start(gate.acquire() | ex::continues_on(away.get_scheduler()) | ex::then([](auto) {}) |
                              ex::upon_stopped([&] { free = gate.available(); }),
                          test::stop_env(source));
    source.request_stop();
    away.run_all();
    CHECK(free == 1);
}

}  // namespace hand_overs_test
}  // namespace
