// use_sender with Asio's composed calls, coroutines and adaptors of tokens.
#include "asio/parts.hpp"

#include <string>

namespace {
namespace composed_calls_test {

using namespace std::chrono_literals;
using namespace asio_parts;
using test::start;

TEST_CASE("an exception from a later step of a composed call is that sender's error") {
    asio::io_context context;
    tcp::acceptor acceptor{context, {asio::ip::address_v4::loopback(), 0}};
    tcp::socket client{context};
    client.connect(acceptor.local_endpoint());
    tcp::socket server = acceptor.accept();
    char space[8];
    const auto still_wanted = [](asio_error_code, std::size_t so_far) -> std::size_t {
        return so_far == 0 ? sizeof space : throw std::runtime_error("not a length");
    };
    const auto read_with = [&](auto token) {
        asio::write(client, asio::buffer("abc", 3));
        const auto op = start(asio::async_read(server, asio::buffer(space), still_wanted, token));
        context.restart();
        context.run();
        return op.result();
    };
    CHECK(read_with(ex::use_sender) == "error(thrown not a length)");
    CHECK(read_with(asio::bind_executor(asio::make_strand(context), ex::use_sender)) ==
          "error(thrown not a length)");
    CHECK(read_with(ex::use_sender.on(asio::io_context::strand{context})) == "error(thrown not a length)");

    // An exception that belongs to no sender leaves run(), as always in Asio.
    asio::post(context, [] { throw 7; });
    context.restart();
    CHECK_THROWS_AS(context.run(), int);
}

#ifdef TEST_ASIO_COROUTINES
asio::awaitable<void> wait_long(bool fails_when_cancelled) {
    asio::steady_timer timer{co_await asio::this_coro::executor, 1h};
    try {
        co_await timer.async_wait(asio::use_awaitable);
    } catch (const asio_system_error&) {
        if (!fails_when_cancelled) throw;
        throw std::runtime_error("rollback failed");
    }
}
#endif

TEST_CASE("a cancelled call is stopped, however Asio says so, and a real failure stays an error") {
    asio::io_context context;
    const auto cancelled = [&](auto call) {
        ex::inplace_stop_source source;
        const auto op = start(std::move(call), test::stop_env(source));
        run_ready(context);
        source.request_stop();
        run_ready(context);
        return op.result();
    };
    asio::experimental::channel<void(asio_error_code, int)> items{context};
    CHECK(cancelled(items.async_receive(ex::use_sender)) == "stopped");
#ifdef TEST_ASIO_COROUTINES
    CHECK(cancelled(asio::co_spawn(context, wait_long(false), ex::use_sender)) == "stopped");
    CHECK(cancelled(asio::co_spawn(context, wait_long(true), ex::use_sender)) ==
          "error(thrown rollback failed)");
#endif
}

TEST_CASE("with as_tuple, a read that is cut short tells how many bytes it took") {
    ex::asio_thread io;
    connection link{io.get_executor()};
    char space[8];
    const auto read_with = [&](auto token) {
        asio::write(link.client, asio::buffer("abc", 3));
        test::eventually([&] { return link.server.available() == 3; });
        ex::inplace_stop_source source;
        const auto taken = ex::then([](std::tuple<asio_error_code, std::size_t> result) {
            return std::get<0>(result) == asio::error::operation_aborted ? std::get<1>(result) : 0;
        });
        const auto op =
            start(asio::async_read(link.server, asio::buffer(space), token) | taken, test::stop_env(source));
        ex::sync_wait(ex::schedule(io.get_scheduler()) | ex::repeat(3));
        source.request_stop();
        return op.wait();
    };
    using ex::detail::as_tuple_t;  // it has moved between Asio's namespaces
    const as_tuple_t<ex::use_sender_t> token{ex::use_sender};
    CHECK(read_with(token) == "value(3)");
    CHECK(read_with(asio::bind_executor(asio::make_strand(io.get_executor()), token)) == "value(3)");
}

TEST_CASE("bind_executor on the token says where the call is made, cancelled and completed") {
    asio::io_context context;
    ex::asio_thread other;
    const std::thread::id there = std::get<0>(*ex::sync_wait(
        ex::schedule(other.get_scheduler()) | ex::then([] { return std::this_thread::get_id(); })));
    std::thread::id made_on, cancelled_on;
    const auto token = asio::bind_executor(other.get_executor(), ex::use_sender);
    const probe call{other.get_executor(), &made_on, &cancelled_on, {}};
    ex::inplace_stop_source source;
    const auto op =
        start(asio::async_initiate<decltype(token), void(asio_error_code, int)>(call, token, false),
              test::stop_env(source));
    ex::sync_wait(ex::schedule(other.get_scheduler()));
    source.request_stop();
    CHECK(op.wait() == "value(7)");
    CHECK((made_on == there && cancelled_on == there && op.thread() == there));

    asio::steady_timer timer{context, 0s};
    const auto fired = start(timer.async_wait(token));
    test::eventually([&] { return run_ready(context), fired.done(); });
    CHECK(fired.thread() == there);
}

}  // namespace composed_calls_test
}  // namespace
