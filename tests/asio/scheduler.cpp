// asio_scheduler and asio_thread.
#include "asio/parts.hpp"

#include <string>

namespace {
namespace scheduler_test {

using namespace std::chrono_literals;
using namespace asio_parts;
using test::start;

static_assert(ex::time_scheduler<ex::asio_scheduler<>>);

TEST_CASE("asio_scheduler runs work and timers on its executor") {
    asio::io_context context;
    const ex::asio_scheduler<> scheduler{context};
    CHECK(scheduler == ex::asio_scheduler<>{context.get_executor()});
    ex::inplace_stop_source source;
    const auto work = start(ex::schedule(scheduler));
    const auto due = start(ex::schedule_at(scheduler, ex::now(scheduler)));
    const auto distant =
        start(ex::schedule_after(scheduler, std::chrono::hours::max()), test::stop_env(source));
    CHECK(work.result() == "pending");
    while (!due.done()) context.run_one();
    CHECK(work.result() + due.result() + distant.result() == "value()value()pending");

    std::thread([&] { source.request_stop(); }).join();
    const auto late = start(ex::schedule(scheduler), test::stop_env(source));
    context.run();
    CHECK(distant.result() + late.result() == "stoppedstopped");
    CHECK(distant.thread() == std::this_thread::get_id());
}

TEST_CASE("work that is pending when an Asio context is destroyed completes as stopped") {
    auto context = std::make_unique<asio::io_context>();
    const ex::asio_scheduler scheduler{*context};
    ex::inplace_stop_source source;
    const auto waiting = start(ex::schedule_after(scheduler, 1h));
    const auto cancelling = start(ex::schedule_after(scheduler, 1h), test::stop_env(source));
    const auto nap = []() -> ex::task<> { co_await ex::sleep_for(1h); };
    const auto task = start(ex::starts_on(scheduler, nap()));
    run_ready(*context);
    source.request_stop();
    const auto not_begun = start(ex::schedule_after(scheduler, 1h));
    const auto queued = start(ex::schedule(scheduler), test::stop_env(source));
    context.reset();
    for (const auto* op : {&waiting, &cancelling, &task, &not_begun, &queued})
        CHECK(op->result() == "stopped");
}

/// Calls a function after each handler has been queued, and before asio::post returns.
struct lingering_executor {
    asio::io_context* target;
    const std::function<void()>* after_post;

    asio::execution_context& query(asio::execution::context_t /*ask*/) const noexcept { return *target; }
    static constexpr auto query(asio::execution::blocking_t /*ask*/) noexcept {
        return asio::execution::blocking_t::never_t();
    }
    template <class Handler>
    void execute(Handler handler) const {
        asio::post(*target, std::move(handler));
        (*after_post)();
    }
    bool operator==(const lingering_executor&) const = default;
};

TEST_CASE("an Asio context outlasts a post to it, even when the handler has already run") {
    auto context = std::make_unique<asio::io_context>();
    std::atomic<bool> is_going = false, is_gone = false;
    bool was_gone = false;
    const std::function<void()> linger = [&] {
        test::eventually([&] { return is_going.load(); });
        std::this_thread::sleep_for(20ms);
        was_gone = is_gone;
    };
    test::operation op{ex::schedule(ex::asio_scheduler{lingering_executor{context.get(), &linger}})};
    std::thread poster([&] { op.start(); });
    test::eventually([&] { return run_ready(*context), op.done(); });
    is_going = true;
    context.reset();
    is_gone = true;
    poster.join();
    CHECK_FALSE(was_gone);
}

TEST_CASE("an Asio context outlasts a task of its own that is awaiting something elsewhere") {
    ex::thread_pool pool{1};
    const auto visit = [&]() -> ex::task<int> {
        co_await ex::schedule_after(pool.get_scheduler(), 10ms);
        co_return 1;
    };
    SECTION("run") {
        asio::io_context context;
        const auto plain = start(ex::starts_on(ex::asio_scheduler{context}, visit()));
        context.run();
        CHECK(plain.result() == "value(1)");
        const auto erased = start(ex::starts_on(ex::asio_scheduler<>{asio::make_strand(context)}, visit()));
        context.restart();
        context.run();
        CHECK(erased.result() == "value(1)");
    }
    SECTION("the destructor of an asio_thread, which still does not wait for timers") {
        const auto visit_and_sleep = [&]() -> ex::task<> {
            co_await visit();
            co_await ex::sleep_for(1h);
        };
        auto io = std::make_unique<ex::asio_thread>();
        const auto away = start(ex::starts_on(io->get_scheduler(), visit()));
        const auto sleeper = start(ex::starts_on(io->get_scheduler(), visit_and_sleep()));
        ex::sync_wait(ex::schedule(io->get_scheduler()));
        io.reset();
        CHECK(away.result() + sleeper.result() == "value(1)stopped");
    }
}

TEST_CASE("on an Asio executor a nursery starts its child at once, and a timer keeps to its race") {
    ex::asio_thread io;
    const ex::asio_scheduler<> erased{io.get_executor()};
    const auto spawn_one = ex::with_scope([started = false](ex::nursery& scope) mutable {
        scope.spawn(ex::just() | ex::then([&] { started = true; }));
        return +started;
    });
    CHECK(test::run(ex::starts_on(erased, spawn_one)) == "value(1)");

    int fired = 0;
    const auto timer = ex::sleep_for(0s) | ex::then([&] { ++fired; });
    ex::sync_wait(ex::starts_on(io.get_scheduler(), ex::when_any(timer, timer)));
    CHECK(fired == 1);
}

}  // namespace scheduler_test
}  // namespace
