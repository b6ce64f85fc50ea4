// Stop requests racing registration, start, completion and timers. The receiver frees each operation.
#include "support/stress.hpp"
#include "support/support.hpp"

#include <chrono>
#include <memory>
#include <optional>

namespace {
namespace stopping_stress {

using test::channel, test::play, test::script, test::timing;

constexpr ex::prop here{ex::get_start_scheduler, ex::inline_scheduler{}};

TEST_CASE("callbacks come and go while stop is requested", "[stress][stoptoken.concepts]") {
    test::rival rival;
    test::repeatedly([&](unsigned) {
        ex::inplace_stop_source source;
        int kept_calls = 0, winners_here = 0, winners_there = 0;
        const auto count = [](int& calls) { return [&calls]() noexcept { ++calls; }; };
        using callback = ex::inplace_stop_callback<decltype(count(kept_calls))>;
        std::optional<callback> kept;
        int most_calls = 0;
        rival.race(
            [&] {
                for (int i = 0; i < 3; ++i) {
                    const auto calls = std::make_unique<int>(0);
                    std::make_unique<callback>(source.get_token(), count(*calls)).reset();
                    most_calls = std::max(most_calls, *calls);
                }
                kept.emplace(source.get_token(), count(kept_calls));
                winners_here = source.request_stop();
            },
            [&] { winners_there = source.request_stop(); });
        REQUIRE((winners_here + winners_there == 1 && kept_calls == 1 && most_calls <= 1));
    });
}

/// Races a stop request against the start, and then against the children's completions.
template <class Make>
void race_stop_against(Make make) {
    test::rival rival;
    test::repeatedly([&](unsigned round) {
        const test::census census;
        script a{.how = static_cast<channel>(round % 3), .when = timing::later, .heeds_stop = round % 7 != 0};
        script b{.how = static_cast<channel>(round / 3 % 3), .when = timing::later};
        ex::inplace_stop_source source;
        ex::counting_scope scope;
        test::operation op{
            make(test::scripted<test::counted>{&a}, test::scripted<test::counted>{&b}, scope.get_token()),
            ex::env{here, test::stop_env(source)}};
        const auto stop = [&] {
            if (round % 4 == 3) scope.request_stop();
            source.request_stop();
        };
        const auto finish = [&] {
            a.finish();
            b.finish();
        };
        switch (round / 9 % 4) {
            case 0: rival.race([&] { op.start(); }, stop); break;
            case 1: op.start(), rival.race(finish, stop); break;
            case 2: op.start(), rival.race([&] { a.finish(); }, [&] { b.finish(), stop(); }); break;
            default: op.start(), rival.race([&] { scope.request_stop(), a.finish(); }, stop); break;
        }
        finish();
        REQUIRE(op.done());
        ex::sync_wait(scope.join());
        REQUIRE((a.connects == a.destructions && b.connects == b.destructions && census.alive() == 0));
    });
}

TEST_CASE("stop races when_all", "[stress][exec.when.all]") {
    race_stop_against(
        [](auto a, auto b, auto) { return ex::when_all(ex::when_all(a), ex::when_all(b, ex::just())); });
}

TEST_CASE("stop races work that also hears a scope", "[stress][exec.stop.when]") {
    race_stop_against([](auto a, auto b, auto token) { return ex::associate(ex::when_all(a, b), token); });
}

TEST_CASE("stop races futures", "[stress][exec.spawn.future]") {
    race_stop_against([](auto a, auto b, auto token) {
        return ex::when_all(ex::spawn_future(a, token), ex::spawn_future(b, token));
    });
}

template <class Environment, class Sender>
ex::task<void, Environment> await(Sender sender) {
    co_await std::move(sender);
}

struct relaying {
#ifdef __cpp_lib_jthread
    using stop_source_type = std::stop_source;
#endif
};

TEST_CASE("stop races tasks that relay it", "[stress][task.state]") {
    race_stop_against([](auto a, auto b, auto token) {
        return ex::when_all(await<relaying>(await<ex::env<>>(a)), ex::associate(await<ex::env<>>(b), token));
    });
}

template <class Inner>
struct simple_adaptor {
    using value_tuple = typename Inner::value_tuple;
    template <class Receiver>
    auto connect(Receiver receiver) && {
        return std::move(inner).connect(std::move(receiver));
    }
    Inner inner;
};

TEST_CASE("stop races the bridge to the simple form", "[stress][simple form]") {
    race_stop_against([](auto a, auto b, auto) {
        return simple_adaptor<decltype(ex::when_all(a, b))>{ex::when_all(a, b)};
    });
}

TEST_CASE("stop races timers", "[stress][timers]") {
    ex::thread_pool pool{2};
    ex::run_loop loop;
    std::thread driver{[&] { loop.run(); }};
    test::rival rival;
    int wrong = 0;
    const auto race_on = [&](auto scheduler, unsigned round) {
        const bool distant = round % 3 == 0;
        const auto delay = distant ? std::chrono::hours(1) : std::chrono::microseconds(round % 40);
        ex::inplace_stop_source source;
        test::operation op{ex::schedule_after(scheduler, delay), test::stop_env(source)};
        rival.race([&] { op.start(); }, [&] { test::idle_for_round(round), source.request_stop(); });
        test::wait_until([&] { return op.done(); });
        if (distant && op.result() != "stopped") ++wrong;
    };
    test::repeatedly([&](unsigned round) {
        race_on(pool.get_scheduler(), round);
        race_on(loop.get_scheduler(), round);
    });
    loop.finish();
    driver.join();
    CHECK(wrong == 0);
}

}  // namespace stopping_stress
}  // namespace
