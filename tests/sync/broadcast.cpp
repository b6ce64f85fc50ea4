// broadcast.
#include "support/support.hpp"

#include <ex/extras.hpp>

#include <optional>
#include <stdexcept>
#include <string>

namespace {
namespace broadcast_test {

using test::run;
using test::start;

static_assert(ex::stream<ex::broadcast<int>::subscription>);

TEST_CASE("each subscriber gets what is sent after it subscribed, and the slowest sets the pace") {
    ex::broadcast<std::string> news{2};
    CHECK(run(news.send("unheard")) == "value()");
    auto quick = news.subscribe(), slow = news.subscribe();
    const auto waiting = start(quick.next());
    CHECK((news.try_send("a") && news.try_send("b")));
    CHECK(waiting.result() == "value(a)");
    CHECK(quick.try_next() == "b");

    std::string refused = "c";
    // NOLINTNEXTLINE(bugprone-use-after-move): the macro evaluates it once
    CHECK_FALSE(news.try_send(std::move(refused)));
    const auto held_back =
        start(news.send(refused));  // NOLINT(bugprone-use-after-move): it was left as it was
    auto late = news.subscribe();
    CHECK(held_back.result() == "pending");
    CHECK(slow.try_next() == "a");
    CHECK(held_back.result() == "value()");

    news.close();
    CHECK_THROWS_AS(ex::sync_wait(news.send("d")), ex::channel_closed_error);
    CHECK(ex::sync_wait(ex::collect(slow)) == std::tuple(std::vector<std::string>{"b", "c"}));
    CHECK(ex::sync_wait(ex::collect(late)) == std::tuple(std::vector<std::string>{"c"}));
    CHECK_THROWS_AS(ex::broadcast<int>{0}, std::invalid_argument);
}

TEST_CASE("a subscriber that leaves a broadcast frees its items and the senders") {
    const test::census census;
    ex::broadcast<test::counted> news{1};
    auto staying = news.subscribe();
    std::optional leaving = news.subscribe();
    CHECK(news.try_send(test::counted{1}));
    CHECK(run(staying.next()) == "value(1)");
    const auto first = start(news.send(test::counted{2})), second = start(news.send(test::counted{3}));
    const auto reader = start(staying.next());
    leaving.reset();
    CHECK(first.result() + reader.result() + second.result() == "value()value(2)value()");
    CHECK(run(staying.next()) == "value(3)");
    CHECK(census.alive() == 0);
}

TEST_CASE("a call on a broadcast that is cancelled, loses a race or fails to copy has had no effect") {
    ex::broadcast<test::counted> news{1};
    auto one = news.subscribe(), other = news.subscribe();
    ex::inplace_stop_source source;
    CHECK(news.try_send(test::counted{1}));
    const auto cancelled = start(news.send(test::counted{2}), test::stop_env(source));
    source.request_stop();
    CHECK(cancelled.result() == "stopped");
    {
        const test::fail_at failure{1};
        CHECK_THROWS_AS(one.try_next(), test::injected_failure);
    }
    CHECK(run(ex::when_any(one.next(), other.next())) == "value(1)");
    CHECK((!one.try_next() && other.try_next().value().value() == 1 && !other.try_next()));

    const auto race = start(ex::when_any(one.next(), other.next()));
    CHECK(news.try_send(test::counted{3}));
    CHECK(race.result() == "value(3)");
    CHECK((!one.try_next() && other.try_next().value().value() == 3));
}

TEST_CASE("closing a broadcast ends the calls that wait") {
    ex::broadcast<int> news{1};
    auto quick = news.subscribe();
    const auto slow = news.subscribe();
    CHECK((news.try_send(1) && quick.try_next() == 1));
    const auto reader = start(quick.next()), writer = start(news.send(2));
    news.close();
    CHECK((reader.result() == "value(none)" && writer.how() == test::channel::error));
}

}  // namespace broadcast_test
}  // namespace
