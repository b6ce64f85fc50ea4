// when_any, stop_when and finally.
#include "support/support.hpp"
#include "support/virtual_time.hpp"

#include <memory>

namespace {
namespace races_test {

using namespace std::chrono_literals;
using test::after;
using test::channel;
using test::outcome;
using test::seconds;
using test::timing;

TEST_CASE("when_any sends the first value or error, and cancels the rest") {
    ex::test_context context;
    const auto race = [&](int slow, int fast) {
        const auto both = ex::when_any(after(1h, slow), after(1s, fast));
        return outcome(context, both);
    };
    CHECK(race(1, 2) == "value(2)");
    CHECK(race(-1, 2) == "value(2)");
    CHECK(race(1, -2) == "thrown 2");
    CHECK(seconds(context) == 3);
}

TEST_CASE("when_any waits for a loser that ignores stop") {
    test::script winner{.value = 1}, loser{.value = 2, .when = timing::later, .heeds_stop = false};
    const auto op = test::start(ex::when_any(test::play(winner), test::play(loser)));
    CHECK(op.result() == "pending");
    CHECK(loser.saw_stop);
    loser.finish();
    CHECK(op.result() == "value(1)");
}

TEST_CASE("when_any is stopped only if no child has a result") {
    test::script stops{.how = channel::stopped};
    test::script other{.value = 2, .when = timing::later, .heeds_stop = GENERATE(true, false)};
    const auto op = test::start(ex::when_any(test::play(stops), test::play(other)));
    other.finish();
    CHECK(op.result() == (other.heeds_stop ? "stopped" : "value(2)"));
}

TEST_CASE("when_any sends any of its children's kinds of value") {
    auto mixed = ex::when_any(ex::just(std::make_unique<int>(1), 2), ex::just());
    static_assert(
        test::sends<decltype(mixed), ex::set_value_t(std::unique_ptr<int>, int), ex::set_value_t()>);
    const std::string result = test::run(std::move(mixed));
    CHECK(result == "value(1, 2)");
}

TEST_CASE("stop_when sends its sender's result, and the trigger's error in place of a stop") {
    ex::test_context context;
    const auto run = [&](std::chrono::seconds delay, int value, int trigger) {
        return outcome(context, after(delay, value) | ex::stop_when(after(2s, trigger)));
    };
    CHECK(run(1s, 7, 0) == "value(7)");
    CHECK(run(1s, -7, -1) == "thrown 7");
    CHECK(run(9s, 7, 0) == "stopped");
    CHECK(run(9s, 7, -1) == "thrown 1");
    CHECK(seconds(context) == 1 + 1 + 2 + 2);
}

TEST_CASE("stop_when takes a stop token as its trigger") {
    ex::inplace_stop_source source;
    test::script work{.value = 3, .when = timing::later};
    const auto guarded = ex::stop_when(test::play(work), source.get_token());
    const auto finished = test::start(guarded);
    work.finish();
    CHECK(finished.result() == "value(3)");

    const auto interrupted = test::start(guarded);
    source.request_stop();
    CHECK(interrupted.result() == "stopped");
    CHECK(test::run(guarded) == "stopped");
}

TEST_CASE("finally cleans up after every outcome, and the first error wins") {
    const channel how = GENERATE(channel::value, channel::error, channel::stopped);
    const channel cleanup_how = GENERATE(channel::value, channel::error, channel::stopped);
    test::script work{.how = how, .value = 1, .when = timing::later, .heeds_stop = false};
    test::script cleanup{.how = cleanup_how, .value = 2, .when = timing::later};
    ex::inplace_stop_source source;
    const auto op = test::start(test::play(work) | ex::finally(test::play(cleanup)), test::stop_env(source));
    source.request_stop();
    CHECK(cleanup.starts == 0);
    work.finish();
    CHECK(work.destructions == 1);
    CHECK(op.result() == "pending");
    CHECK(cleanup.finish());
    CHECK(!cleanup.saw_stop);
    CHECK(op.result() == (how == channel::error           ? "error(1)"
                          : cleanup_how == channel::error ? "error(2)"
                          : how == channel::value         ? "value(1)"
                                                          : "stopped"));
}

TEST_CASE("finally takes a function, which may return a sender") {
    std::string steps;
    const auto note = [&] { steps += "function "; };
    const auto make = [&] { return ex::just() | ex::then([&] { steps += "sender"; }); };
    const auto work = ex::just_error(1) | ex::finally(note) | ex::finally(make);
    CHECK(steps.empty());
    CHECK(test::run(work) == "error(1)");
    CHECK(steps == "function sender");
}

TEST_CASE("finally starts its cleanup on the start scheduler") {
    test::manual_context home{"home"};
    test::script work{.value = 1, .when = timing::later}, cleanup;
    const auto op = test::start(ex::finally(test::play(work), test::play(cleanup)), home.start_env());
    work.finish_on_thread();
    home.run_all();
    CHECK(std::string(cleanup.started_at) == "home");
    CHECK(op.result() == "value(1)");
}

}  // namespace races_test
}  // namespace
