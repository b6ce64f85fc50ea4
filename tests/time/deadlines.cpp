// A deadline does not need the thread that it interrupts.
#include "support/support.hpp"
#include "time/times_out.hpp"

#include <atomic>
#include <thread>

namespace {
namespace deadlines_test {

using namespace std::chrono_literals;
using test::eventually, test::times_out;

/// Holds its thread until it sees a stop request, and then ends as stopped.
auto poll() {
    return ex::read_env(ex::get_stop_token) | ex::let_value([](auto token) {
               if (!eventually([&] { return token.stop_requested(); }))
                   throw std::runtime_error("never stopped");
               return ex::just_stopped();
           });
}

ex::task<> poll_in_task(int depth) {
    if (depth != 0) co_await ex::when_all(ex::just(), poll_in_task(depth - 1));
    co_await poll();
}

TEST_CASE("a timeout reaches work that polls its token and holds the only thread") {
    ex::thread_pool pool{1};
    const auto limit = ex::timeout(2ms);
    CHECK(times_out(poll() | limit));
    CHECK(times_out(poll() | ex::timeout(std::chrono::steady_clock::now() + 2ms)));
    CHECK(times_out(poll() | ex::timeout(1h) | limit));
    CHECK(times_out(poll_in_task(3) | limit));
    CHECK(times_out(ex::with_scope([](ex::nursery& scope) { scope.spawn(poll()); }) | limit));
    CHECK(times_out(ex::starts_on(pool.get_scheduler(), poll() | limit)));
    CHECK_FALSE(ex::sync_wait(ex::when_any(poll() | ex::stop_when(ex::sleep_for(2ms)), ex::sleep_for(1h))));
}

#ifdef __cpp_lib_jthread
/// A sender in the simple form, which polls a std::stop_token inside its start().
struct simple_poller {
    using value_tuple = std::tuple<>;

    template <class Receiver>
    struct operation {
        void start() noexcept {
            const std::stop_token kept = receiver.get_stop_token();
            const bool has_seen =
                eventually([&] { return (asks_again ? receiver.get_stop_token() : kept).stop_requested(); });
            has_seen ? receiver.set_stopped() : receiver.set_value();
        }
        bool asks_again;
        Receiver receiver;
    };

    template <class Receiver>
    operation<Receiver> connect(Receiver receiver) && {
        return {asks_again, std::move(receiver)};
    }
    bool asks_again;
};

TEST_CASE("a timeout reaches a std::stop_token on a pool, and anywhere if it is asked for anew") {
    ex::thread_pool pool{1};
    CHECK(times_out(ex::starts_on(pool.get_scheduler(), simple_poller{false} | ex::timeout(2ms))));
    CHECK(times_out(simple_poller{true} | ex::timeout(2ms)));
}
#endif

TEST_CASE("a timeout reaches work under a blocked thread") {
    const auto blocker = [](auto inner) {
        return ex::read_env(ex::get_stop_token) | ex::let_value([inner](auto token) {
                   if (ex::sync_wait(inner, token)) throw std::runtime_error("never stopped");
                   return ex::just_stopped();
               });
    };
    ex::thread_pool pool{1};
    const auto sleeper = blocker(ex::sleep_for(1h));
    CHECK(times_out(sleeper | ex::timeout(2ms)));
    CHECK(times_out(ex::starts_on(pool.get_scheduler(), sleeper | ex::timeout(2ms))));
    CHECK(times_out(ex::with_scope([&](ex::nursery& scope) { scope.spawn(sleeper); }) | ex::timeout(2ms)));
}

TEST_CASE("a timeout runs the stop callbacks of work that holds every worker") {
    ex::thread_pool pool{1};
    const auto wait_for_callback =
        ex::read_env(ex::get_stop_token) | ex::let_value([](auto token) {
            std::atomic<bool> called{false};
            const ex::inplace_stop_callback callback(token, [&] { called = true; });
            if (!eventually([&] { return called.load(); })) throw std::runtime_error("no call");
            return ex::just_stopped();
        });
    const auto on_pool = ex::upon_error([&](auto) { return pool.get_scheduler().running_in_this_thread(); });
    CHECK(times_out(ex::starts_on(pool.get_scheduler(), wait_for_callback | ex::timeout(2ms))));
    CHECK(test::run(ex::starts_on(pool.get_scheduler(), wait_for_callback | ex::timeout(2ms) | on_pool)) ==
          "value(true)");
}

TEST_CASE("a program that uses one thread keeps its stop callbacks on that thread") {
    std::thread::id called_on;
    const auto note = ex::from_callback([&](auto done) {
        return [&, done] {
            called_on = std::this_thread::get_id();
            return true;
        };
    });
    const auto busy = ex::just() | ex::then([] { std::this_thread::sleep_for(30ms); });
    CHECK(times_out(ex::when_all(note, busy) | ex::timeout(1ms)));
    CHECK(called_on == std::this_thread::get_id());
}

TEST_CASE("an inner timeout does not report an outer one as its own") {
    int handled = 0;
    CHECK(times_out(poll() | ex::timeout(1h) | ex::upon_error([&](auto) { ++handled; }) | ex::timeout(1ms)));
    CHECK(handled == 0);
}

}  // namespace deadlines_test
}  // namespace
