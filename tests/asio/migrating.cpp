// Both sides of the rows of docs/migrating.md where Asio or the standard library means something else than
// ex.
#include <ex/extras.hpp>
#include "asio/either_asio.hpp"

#include "support/support.hpp"

#include <chrono>
#include <future>
#include <stdexcept>

namespace {
namespace migrating_test {

using namespace std::chrono_literals;

ex::task<int> step(std::chrono::milliseconds delay, int result) {
    co_await ex::sleep_for(delay);
    co_return result < 0 ? throw std::runtime_error("failed") : result;
}

#ifdef TEST_ASIO_COROUTINES

using asio::experimental::awaitable_operators::operator||;
using asio::experimental::awaitable_operators::operator&&;

asio::awaitable<int> asio_step(std::chrono::milliseconds delay, int result) {
    asio::steady_timer timer(co_await asio::this_coro::executor, delay);
    co_await timer.async_wait(asio::use_awaitable);
    co_return result < 0 ? throw std::runtime_error("failed") : result;
}

template <class Result>
Result run(asio::awaitable<Result> work) {
    asio::io_context io;
    std::future<Result> result = asio::co_spawn(io, std::move(work), asio::use_future);
    io.run();
    return result.get();
}

TEST_CASE("a || b waits for the first success, and when_any for the first result") {
    CHECK(std::get<1>(run(asio_step(0ms, -1) || asio_step(5ms, 2))) == 2);
    CHECK_THROWS_WITH(ex::sync_wait(ex::when_any(step(0ms, -1), step(1h, 2))), "failed");

    const auto step_aside = ex::let_error([](const auto&) { return ex::until_stopped(); });
    CHECK(ex::sync_wait(ex::when_any(step(0ms, -1) | step_aside, step(5ms, 2))) == std::tuple(2));
}

TEST_CASE("a && b and when_all both cancel the other at a failure") {
    CHECK_THROWS(run(asio_step(0ms, -1) && asio_step(1h, 2)));
    CHECK_THROWS_WITH(ex::sync_wait(ex::when_all(step(0ms, -1), step(1h, 2))), "failed");
}

TEST_CASE("Asio's cancellation can be caught, and a stop cannot") {
    bool was_caught = false;
    const auto in_asio = [&]() -> asio::awaitable<void> {
        try {
            co_await asio_step(1h, 1);
        } catch (...) {
            was_caught = true;
        }
    };
    run(in_asio() || asio_step(0ms, 2));
    CHECK(std::exchange(was_caught, false));

    const auto in_ex = [&]() -> ex::task<> {
        try {
            co_await step(1h, 1);
        } catch (...) {
            was_caught = true;
        }
    };
    ex::sync_wait(ex::when_any(in_ex(), ex::sleep_for(0ms)));
    CHECK_FALSE(was_caught);
}

#endif

TEST_CASE("wait_for leaves the work running, and timeout does so only for shared work with another waiter") {
    std::promise<int> promise;
    const std::shared_future<int> future = promise.get_future();
    CHECK(future.wait_for(0s) == std::future_status::timeout);
    promise.set_value(1);
    CHECK(future.get() == 1);

    const ex::shared_task<int> alone = ex::share(step(1h, 1));
    CHECK_THROWS_AS(ex::sync_wait(alone | ex::timeout(1ms)), ex::timeout_error);
    CHECK_THROWS_AS(ex::sync_wait(alone), ex::stopped_error);

    ex::event go_on;
    const auto kept = ex::share(go_on.wait());
    const auto keeper = test::start(kept);
    CHECK_THROWS_AS(ex::sync_wait(kept | ex::timeout(1ms)), ex::timeout_error);
    go_on.set();
    CHECK(ex::sync_wait(kept));
}

}  // namespace migrating_test
}  // namespace
