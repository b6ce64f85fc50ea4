// async_run, and co_spawn with use_sender: calls between Asio's coroutines and ex.
#include "asio/parts.hpp"

#include <chrono>
#include <future>
#include <memory>
#include <string>

namespace {
namespace async_run_test {

using namespace std::chrono_literals;
using asio_parts::run_ready;

ex::task<int> number(int sent, std::chrono::milliseconds delay = 0ms) {
    if (delay != 0ms) co_await ex::sleep_for(delay);
    co_return sent < 0 ? throw std::runtime_error("failed") : sent;
}

struct noting_handler {
    using executor_type = asio::io_context::executor_type;
    using cancellation_slot_type = asio::cancellation_slot;

    [[nodiscard]] executor_type get_executor() const noexcept { return context->get_executor(); }
    [[nodiscard]] asio::cancellation_slot get_cancellation_slot() const noexcept { return signal->slot(); }

    void operator()(const std::exception_ptr& error, int value) const {
        CHECK(get_executor().running_in_this_thread());
        *heard = error ? test::describe(error) : test::describe(value);
        if (value == 13) throw std::runtime_error("unlucky");
    }

    asio::io_context* context;
    asio::cancellation_signal* signal;
    std::string* heard;
};

struct caller {
    void run(ex::task<int> work) {
        ex::async_run(std::move(work), noting_handler{&context, &signal, &heard});
    }

    asio::cancellation_signal signal;
    std::string heard;
    asio::io_context context;
};

TEST_CASE("async_run calls the handler on its executor, and never inside the call") {
    caller it;
    const int sent = GENERATE(1, -1);
    asio::post(it.context, [&] {
        it.run(number(sent));
        CHECK(it.heard.empty());
    });
    it.context.run();
    CHECK(it.heard == (sent == 1 ? "1" : "thrown failed"));
}

TEST_CASE("async_run works on the handler's executor, and keeps its context running while it is away") {
    caller it;
    ex::thread_pool pool{1};
    const auto work = [&]() -> ex::task<int> {
        const int found = co_await ex::starts_on(pool.get_scheduler(), number(2, 2ms));
        co_return it.context.get_executor().running_in_this_thread() ? found : 0;
    };
    it.run(work());
    it.context.run();
    CHECK(it.heard == "2");
}

TEST_CASE("terminal cancellation stops the work of async_run, and the other kinds do not") {
    caller it;
    it.run(number(1, 1h));
    run_ready(it.context);
    it.signal.emit(asio::cancellation_type::partial | asio::cancellation_type::total);
    run_ready(it.context);
    CHECK(it.heard.empty());
    it.signal.emit(asio::cancellation_type::terminal);
    CHECK(it.heard.empty());
    it.context.run();
    CHECK(it.heard == std::string("thrown ") + asio_system_error(asio::error::operation_aborted).what());
    CHECK(!it.signal.slot().has_handler());
}

TEST_CASE("an exception from async_run's handler leaves run") {
    caller it;
    it.run(number(13));
    CHECK_THROWS_WITH(it.context.run(), "unlucky");
}

TEST_CASE("a context that is destroyed takes the work of async_run with it") {
    const test::census values;
    const auto holding = [](test::counted /*kept*/) -> ex::task<int> { co_return co_await number(1, 1h); };
    {
        caller it;
        it.run(holding(test::counted()));
        if (GENERATE(true, false)) run_ready(it.context);
    }
    CHECK(values.alive() == 0);
}

TEST_CASE("async_run takes use_future, and a strand of the older kind") {
    CHECK(ex::async_run(number(3, 1ms), asio::use_future).get() == 3);

    asio::io_context context;
    const asio::io_context::strand strand{context};
    int on_strand = 0;
    const auto look = [&](auto&&...) { on_strand += strand.running_in_this_thread() ? 1 : 0; };
    ex::async_run(ex::just() | ex::then(look), asio::bind_executor(strand, look));
    context.run();
    CHECK(on_strand == 2);
}

#ifdef TEST_ASIO_COROUTINES

asio::awaitable<int> asio_number(int sent, std::chrono::milliseconds delay) {
    co_return co_await ex::async_run(number(sent, delay), asio::use_awaitable);
}

TEST_CASE("Asio's coroutines and tasks call each other, and cancellation crosses both ways") {
    using asio::experimental::awaitable_operators::operator||;
    ex::asio_thread io;
    const auto spawn = [&](auto work) {
        return asio::co_spawn(io.get_executor(), std::move(work), ex::use_sender);
    };
    CHECK(test::run(spawn(asio_number(1, 1h) || asio_number(2, 1ms))) == "value(2)");
    CHECK(test::run(spawn(asio_number(-1, 0ms))) == "error(thrown failed)");
    CHECK_THROWS_AS(ex::sync_wait(spawn(asio_number(1, 1h)) | ex::timeout(2ms)), ex::timeout_error);
}

#endif

}  // namespace async_run_test
}  // namespace
