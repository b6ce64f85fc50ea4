// use_sender, on loopback sockets.
#include "asio/parts.hpp"

#include <string>

namespace {
namespace use_sender_test {

using namespace std::chrono_literals;
using namespace asio_parts;
using test::start;

ex::task<std::string> exchange(connection& link, std::thread::id& ran_on) {
    std::string text(5, ' ');
    co_await ex::when_all(asio::async_read(link.server, asio::buffer(text), ex::use_sender),
                          asio::async_write(link.client, asio::buffer("hello", 5), ex::use_sender));
    co_await ex::sleep_for(0s);
    ran_on = std::this_thread::get_id();
    co_return text;
}

TEST_CASE("use_sender sends values, error codes and stops") {
    ex::asio_thread io;
    connection link{io.get_executor()};
    std::thread::id ran_on;
    CHECK(test::run(ex::starts_on(io.get_scheduler(), exchange(link, ran_on))) == "value(hello)");
    CHECK(ran_on != std::this_thread::get_id());
    CHECK(ex::sync_wait(exchange(link, ran_on)) == std::tuple("hello"));
    CHECK(ran_on == std::this_thread::get_id());

    char byte = 0;
    const auto read = asio::async_read(link.server, asio::buffer(&byte, 1), ex::use_sender);
    static_assert(test::sends<decltype(read), ex::set_value_t(std::size_t), ex::set_error_t(std::error_code),
                              test::exception_signature, test::stopped_signature>);
    CHECK_THROWS_AS(ex::sync_wait(read | ex::timeout(1ms)), ex::timeout_error);

    asio::streambuf lines;
    asio::write(link.client, asio::buffer("a\n", 2));
    CHECK(test::run(asio::async_read_until(link.server, lines, '\n', ex::use_sender)) == "value(2)");

    // An abort that no stop request caused is an error like any other.
    const auto aborted = start(read);
    ex::sync_wait(ex::schedule(io.get_scheduler()) | ex::then([&] { link.server.cancel(); }));
    CHECK(aborted.wait() == "error(code " + std::to_string(asio::error::operation_aborted) + ")");
    link.client.close();
    CHECK(test::run(read) == "error(code " + std::to_string(asio::error::eof) + ")");
}

TEST_CASE("a call's error is thrown as a std::system_error, whose code compares with Asio's") {
    ex::asio_thread io;
    tcp::socket unopened{io.get_executor()};
    std::error_code code;
    try {
        ex::sync_wait(asio::async_write(unopened, asio::buffer("x", 1), ex::use_sender));
    } catch (const std::system_error& thrown) {
        code = thrown.code();
    }
    CHECK(code == make_error_code(asio::error::bad_descriptor));
}

TEST_CASE("use_sender makes and cancels its call on the executor, and keeps a late result") {
    asio::io_context context;
    const bool aborts = GENERATE(true, false), throws = GENERATE(false, true);
    std::thread::id made_on, cancelled_on;
    const auto token = ex::use_sender.on(asio::make_strand(context));
    const probe call{token.executor, &made_on, &cancelled_on,
                     aborts ? make_error_code(asio::error::operation_aborted) : asio_error_code()};
    ex::inplace_stop_source source;
    test::operation op{asio::async_initiate<decltype(token), void(asio_error_code, int)>(call, token, throws),
                       test::stop_env(source)};
    std::thread([&] { op.start(); }).join();
    run_ready(context);
    std::thread([&] { source.request_stop(); }).join();
    run_ready(context);
    CHECK(op.result() == (throws ? "error(thrown refused)" : aborts ? "stopped" : "value(7)"));
    CHECK(made_on == std::this_thread::get_id());
    CHECK(cancelled_on == (throws ? std::thread::id() : made_on));
}

TEST_CASE("cancelled reads lose no byte, on a strand that several threads run") {
    asio::thread_pool threads{2};
    connection link{asio::make_strand(threads)};
    constexpr int total = 500;
    int received = 0;
    char byte = 0;
    const auto write = asio::async_write(link.client, asio::buffer("x", 1), ex::use_sender);
    const auto read = link.server.async_read_some(asio::buffer(&byte, 1), ex::use_sender) |
                      ex::stop_when(ex::schedule(ex::asio_scheduler{threads})) |
                      ex::then([&](std::size_t) { return ++received == total; }) |
                      ex::upon_stopped([] { return false; });
    ex::sync_wait(ex::when_all(ex::repeat(write, total), ex::repeat_until(read)));
    CHECK(received == total);
    CHECK(link.server.available() == 0);
}

}  // namespace use_sender_test
}  // namespace
