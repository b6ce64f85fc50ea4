// A program that is half-way from asio::awaitable to ex::task. Each kind of coroutine calls the other.
#include <ex/boost_asio.hpp>

#include <boost/asio/bind_executor.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>

#include <chrono>
#include <exception>
#include <iostream>

namespace asio = boost::asio;

namespace {

using namespace std::chrono_literals;

/// This one has not been changed yet.
asio::awaitable<int> price_of(int item) {
    asio::steady_timer lookup(co_await asio::this_coro::executor, 1ms);
    co_await lookup.async_wait(asio::use_awaitable);
    co_return 10 * item;
}

/// This one has: it now asks for both prices at once, under a time limit.
ex::task<int> total_price(asio::any_io_executor executor) {
    const auto price = [&](int item) { return asio::co_spawn(executor, price_of(item), ex::use_sender); };
    const auto [first, second] = co_await (ex::when_all(price(1), price(2)) | ex::timeout(30s));
    co_return first + second;
}

/// Its caller has changed by one line.
asio::awaitable<void> check_out() {
    const asio::any_io_executor executor = co_await asio::this_coro::executor;
    const int total = co_await ex::async_run(total_price(executor), asio::use_awaitable);
    std::cout << "a coroutine got " << total << '\n';
}

}  // namespace

int main() {
    asio::io_context context;
    asio::co_spawn(context, check_out(), [](const std::exception_ptr& error) {
        if (error) std::rethrow_exception(error);
    });
    context.run();

    const auto show = [](const std::exception_ptr& error, int total) {
        if (!error) std::cout << "a callback got " << total << '\n';
    };
    ex::async_run(total_price(context.get_executor()), asio::bind_executor(context, show));
    context.restart();
    context.run();
}
