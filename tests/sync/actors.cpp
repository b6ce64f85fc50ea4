// oneshot and watch.
#include "support/support.hpp"

#include <ex/extras.hpp>

#include <memory>
#include <optional>
#include <string>

namespace {
namespace actors_test {

using test::run;
using test::start;

TEST_CASE("a oneshot carries one value, whether that comes before the wait or after") {
    auto [reply, answer] = ex::oneshot<std::unique_ptr<int>>();
    const bool is_early = GENERATE(true, false);
    if (is_early) CHECK(reply.send(std::make_unique<int>(1)));
    const auto waiting = start(std::move(answer));
    auto second = std::make_unique<int>(2);
    CHECK(reply.send(std::move(second)) == !is_early);
    CHECK(waiting.result() == (is_early ? "value(1)" : "value(2)"));
    CHECK((second != nullptr) == is_early);  // NOLINT(bugprone-use-after-move): a refused value stays
    CHECK(!reply.get_stop_token().stop_requested());
}

TEST_CASE("a reply that is dropped is an error, and so is a second wait") {
    ex::oneshot<> dropped;
    dropped.reply = {};
    CHECK_THROWS_AS(ex::sync_wait(dropped.answer), ex::no_reply_error);

    const ex::oneshot<> answered;
    CHECK(answered.reply.send());
    CHECK(ex::sync_wait(answered.answer));
    CHECK_THROWS_AS(ex::sync_wait(answered.answer), ex::no_reply_error);
}

TEST_CASE("the replier hears when the last copy of the answer is dropped, or its wait is stopped") {
    auto [reply, answer] = ex::oneshot<int>();
    const ex::inplace_stop_token token = reply.get_stop_token();
    std::optional copy = answer;
    const bool keeps_copy = GENERATE(true, false);
    if (!keeps_copy) copy.reset();

    ex::inplace_stop_source stop;
    test::operation waiting{std::move(answer), test::stop_env(stop)};
    bool is_heard_by_then = false;
    waiting.on_completion = [&] { is_heard_by_then = token.stop_requested(); };
    waiting.start();
    stop.request_stop();
    CHECK((waiting.result() == "stopped" && is_heard_by_then == !keeps_copy));
    copy.reset();
    CHECK((token.stop_requested() && !reply.send(1)));
}

TEST_CASE("a value whose copy throws is not sent, and another can be") {
    const auto [reply, answer] = ex::oneshot<test::counted>();
    const test::counted value{3};
    {
        const test::fail_at failure{1};
        CHECK_THROWS(reply.send(value));
    }
    CHECK(reply.send(value));
    CHECK(run(answer) == "value(3)");
}

TEST_CASE("a subscriber of a watch begins with the present value, and skips to the latest") {
    ex::watch<std::string> name{"a"};
    auto slow = name.subscribe();
    auto quick = name.subscribe();
    CHECK(run(quick.next()) == "value(a)");

    test::manual_context context;
    const auto waiting = start(quick.next(), context.start_env());
    CHECK((name.set("b") && name.set("c") && name.get() == "c"));
    context.run_all();
    CHECK(waiting.result() == "value(c)");
    CHECK(run(slow.next()) == "value(c)");
}

TEST_CASE("a watch that is closed or destroyed gives its last value, and then ends") {
    std::optional<ex::watch<int>> level{std::in_place};
    auto slow = level->subscribe();
    auto quick = level->subscribe();
    CHECK(run(quick.next()) == "value(0)");
    const auto waiting = start(quick.next());
    if (GENERATE(true, false)) {
        level->close();
        CHECK((!level->set(1) && level->get() == 0));
    }
    level.reset();
    CHECK(waiting.result() == "value(none)");
    CHECK(run(slow.next()) == "value(0)");
    CHECK(run(slow.next()) == "value(none)");
}

TEST_CASE("a read of a watch whose copy throws leaves the value for the next") {
    ex::watch<test::counted> level{test::counted(1)};
    auto changes = level.subscribe();
    {
        const test::fail_at failure{1};
        CHECK_THROWS(ex::sync_wait(changes.next()));
    }
    CHECK(run(changes.next()) == "value(1)");
}

TEST_CASE("a watch destroys its old value outside its lock") {
    ex::watch<std::shared_ptr<void>> current;
    bool saw_new_value = false;
    current.set(std::shared_ptr<void>(&current, [&](void*) { saw_new_value = current.get() == nullptr; }));
    current.set(nullptr);
    CHECK(saw_new_value);
}

}  // namespace actors_test
}  // namespace
