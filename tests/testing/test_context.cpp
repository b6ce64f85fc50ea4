#include <chrono>
#include <ex/testing.hpp>
#include <functional>
#include <memory>
#include <string>

#include "support/support.hpp"

namespace {
namespace test_context_test {

using namespace std::chrono_literals;

auto note_after(std::chrono::seconds delay, std::string& log, char letter) {
    return ex::sleep_for(delay) | ex::then([&log, letter]() noexcept { log += letter; });
}

TEST_CASE("test_context::run returns and throws as sync_wait does") {
    ex::test_context context;
    CHECK(context.run(ex::just(1, 'a')) == std::tuple(1, 'a'));
    CHECK_FALSE(context.run(ex::just_stopped()).has_value());
    CHECK_THROWS_AS(context.run(ex::just_error(7)), int);

    ex::inplace_stop_source source;
    source.request_stop();
    CHECK_FALSE(context.run(ex::sleep_for(1s), source.get_token()).has_value());
    CHECK(context.now().time_since_epoch() == 0s);
}

TEST_CASE("test_context::run jumps the clock from timer to timer, and no further") {
    ex::test_context context;
    auto later = test::start(ex::schedule_after(context.get_scheduler(), 100h));
    std::string log;
    context.run(ex::when_all(note_after(24h, log, 'c'), note_after(1s, log, 'a'), note_after(1s, log, 'b')));
    CHECK(log == "abc");
    CHECK(ex::now(context.get_scheduler()).time_since_epoch() == 24h);
    CHECK(later.result() == "pending");
    context.advance(76h);
    CHECK(later.result() == "value()");
}

TEST_CASE("test_context::advance halts at each timer on its way") {
    ex::test_context context;
    std::string log;
    auto chain = test::start(
        ex::starts_on(context.get_scheduler(),
                      note_after(2s, log, 'a') | ex::let_value([&] { return note_after(2s, log, 'b'); })));
    context.advance(4s - 1ns);
    CHECK(log == "a");
    context.advance(-1h);
    context.advance(1ns);
    CHECK(log == "ab");
    CHECK(context.now().time_since_epoch() == 4s);
}

TEST_CASE("destroying a test_context stops its timers") {
    auto context = std::make_unique<ex::test_context>();
    auto forever = test::start(ex::schedule_after(context->get_scheduler(), std::chrono::hours::max()));
    context->advance(std::chrono::hours::max());
    CHECK(forever.result() == "pending");
    context.reset();
    CHECK(forever.result() == "stopped");
}

TEST_CASE("test_context::run unwinds work that can never complete") {
    ex::test_context context;
    const bool heeds_stop = GENERATE(true, false);
    test::script stuck{.when = test::timing::later, .heeds_stop = heeds_stop};
    const auto resource = std::make_shared<int>();
    bool unwound = false;
    CHECK_THROWS_AS(context.run(test::play(stuck) | ex::let_stopped([&unwound, resource] {
                                    unwound = true;
                                    return ex::just_stopped();
                                })),
                    ex::deadlock_error);
    CHECK(unwound == heeds_stop);
    CHECK(resource.use_count() == 1);

    CHECK_THROWS_AS(context.run(ex::unstoppable(ex::sleep_for(std::chrono::seconds::max()))),
                    ex::deadlock_error);
    CHECK(context.run(ex::sleep_for(1s)).has_value());
    CHECK(context.now().time_since_epoch() == 1s);
}

TEST_CASE("stuck work that something else points into is kept, until it completes after all") {
    ex::test_context context;
    test::script lost{.when = test::timing::later, .heeds_stop = false};
    const auto resource = std::make_shared<int>();
    const auto holding = ex::then([resource]() noexcept {});
    const auto child = test::play(lost) | ex::then([](int) noexcept {}) | ex::upon_error([](int) noexcept {});
    const long before = resource.use_count();
    ex::simple_counting_scope scope;
    std::function<void()> answer = [&] { lost.finish(); };

    SECTION("a nursery") {
        const auto body = [&](ex::nursery& nursery) {
            nursery.spawn(child);
            return ex::just();
        };
        CHECK_THROWS_AS(context.run(ex::with_scope(body) | holding), ex::deadlock_error);
    }
    SECTION("a join") {
        ex::spawn(child, scope.get_token());
        CHECK_THROWS_AS(context.run(scope.join() | holding), ex::deadlock_error);
    }
    SECTION("a callback") {
        const auto call = ex::from_callback<>([&](auto callback) { answer = callback; });
        CHECK_THROWS_AS(context.run(call | holding), ex::deadlock_error);
    }
    CHECK(resource.use_count() == before + 1);
    std::exchange(answer, nullptr)();
    context.run_ready();
    CHECK(resource.use_count() == before);
}

}  // namespace test_context_test
}  // namespace
