// blocking.
#include "support/support.hpp"
#include "support/virtual_time.hpp"

#include <ex/extras.hpp>

#include <atomic>
#include <future>
#include <memory>
#include <stdexcept>
#include <thread>
#include <vector>

namespace {
namespace blocking_test {

using namespace std::chrono_literals;
using test::start;

TEST_CASE("blocking leaves a pool of one free, and comes back to it") {
    ex::thread_pool pool{1};
    std::promise<int> promise;
    const auto on_pool =
        ex::then([&](int n) { return pool.get_scheduler().running_in_this_thread() ? n : 0; });
    const auto wait = ex::blocking([&] { return promise.get_future().get(); }) | on_pool;
    const auto answer = ex::schedule(pool.get_scheduler()) | ex::then([&] { promise.set_value(4); });
    CHECK(ex::sync_wait(ex::starts_on(pool.get_scheduler(), ex::when_all(wait, answer))) == std::tuple(4));
}

TEST_CASE("blocking sends nothing, a value that cannot be copied, or an exception") {
    CHECK(test::run(ex::blocking([] {})) == "value()");
    CHECK(test::run(ex::blocking([kept = std::make_unique<int>(2)]() mutable { return std::move(kept); })) ==
          "value(2)");
    CHECK_THROWS_WITH(ex::sync_wait(ex::blocking([] { throw std::runtime_error("no disk"); })), "no disk");
}

/// Counts the threads that have called note(), and have not ended.
struct thread_census {
    static void note() { [[maybe_unused]] static thread_local const thread_census own; }
    thread_census() { ++alive; }
    ~thread_census() { --alive; }
    static inline std::atomic<std::size_t> alive{0};
};

TEST_CASE("blocking calls are bounded, one that waits its turn can be cancelled, and the threads expire") {
    constexpr std::size_t limit = ex::blocking_t::max_threads;
    std::promise<void> release;
    const std::shared_future<void> released = release.get_future();
    std::atomic<std::size_t> begun{0};
    const auto call = ex::blocking([&] {
        thread_census::note();
        ++begun;
        std::shared_future(released).wait();
    });

    ex::inplace_stop_source all, extra;
    const auto running = start(ex::when_all_range(std::vector(limit, call)), test::stop_env(all));
    REQUIRE(test::eventually([&] { return begun == limit; }));
    const auto cancelled = start(call, test::stop_env(extra)), queued = start(call);
    extra.request_stop();
    all.request_stop();
    CHECK(cancelled.result() + running.result() + queued.result() == "stoppedpendingpending");
    CHECK(begun == limit);

    release.set_value();
    CHECK(running.wait() + queued.wait() == "value()value()");
    CHECK(begun == limit + 1);
    CHECK(test::eventually([] { return thread_census::alive == 0; }));
}

TEST_CASE("under a test_context a blocking call runs on its thread, after the ready work and in no time") {
    ex::test_context context;
    const ex::strand strand{context.get_scheduler()};
    std::promise<int> promise;
    const auto wait = ex::blocking([&, own = std::this_thread::get_id()] {
        return std::this_thread::get_id() == own ? promise.get_future().get() : 0;
    });
    const auto answer = ex::schedule(context.get_scheduler()) | ex::then([&] { promise.set_value(4); });
    CHECK(test::outcome(context, ex::when_all(ex::starts_on(strand.get_scheduler(), wait | ex::timeout(1s)),
                                              answer)) == "value(4)");
    CHECK(test::seconds(context) == 0);

    const auto nested = ex::just() | ex::then([] { return ex::sync_wait(ex::blocking([] {})).has_value(); });
    CHECK(context.run(nested) == std::tuple(true));
}

#ifdef __cpp_lib_jthread
TEST_CASE("a blocking function that takes a stop token hears of a request") {
    const auto wait_for_stop = [](const std::stop_token& token) {
        std::promise<void> stopped;
        const std::stop_callback listener(token, [&] { stopped.set_value(); });
        stopped.get_future().wait();
        return token.stop_requested();
    };
    ex::inplace_stop_source stop;
    std::promise<void> begun;
    const auto call =
        ex::blocking([&](const std::stop_token& token) { return begun.set_value(), wait_for_stop(token); });
    const auto waiting = start(call, test::stop_env(stop));
    begun.get_future().wait();
    stop.request_stop();
    CHECK(waiting.wait() == "value(true)");
    CHECK(test::run(ex::blocking([](const std::stop_token& token) { return token.stop_possible(); })) ==
          "value(false)");
}
#endif

}  // namespace blocking_test
}  // namespace
