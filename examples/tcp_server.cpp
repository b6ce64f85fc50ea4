// A server on the loopback interface that factorises numbers: a client sends "12" and gets "12: 2 2 3".
//
//     g++ -std=c++20 -O2 -pthread -Iinclude examples/tcp_server.cpp -o tcp_server
//     ./tcp_server [PORT [IDLE_MILLISECONDS]]
//
// Sockets are used on the I/O thread, and the arithmetic is done on a pool. At Ctrl-C it stops reading,
// finishes the replies that it has begun, and exits.

#include <asio/buffer.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/read_until.hpp>
#include <asio/write.hpp>

#include <chrono>
#include <cstdint>
#include <exception>
#include <iostream>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include <ex/asio.hpp>
#include <ex/interrupt.hpp>

#include "factorise.hpp"

namespace {

using namespace std::chrono_literals;
using asio::ip::tcp;
using pool_scheduler = decltype(std::declval<ex::thread_pool&>().get_scheduler());

constexpr std::size_t longest_request = 256;  // with its line end
constexpr auto parting_limit = 250ms;
constexpr int most_clients = 4096;  // further ones wait in the listen queue

struct settings {
    pool_scheduler pool;
    std::chrono::milliseconds idle_limit;
};

/// One client. All of it runs on the I/O thread, except reply_to.
class session {
public:
    session(tcp::socket socket, const settings& how) : socket_(std::move(socket)), how_(how) {}

    ex::task<> run() {
        // Ctrl-C may end only the wait for a request, so that a request that was read is answered.
        const ex::inplace_stop_token closing = co_await ex::read_env(ex::get_stop_token);
        co_await (converse(closing) | ex::stop_when(watch_for_idleness()) | ex::finally(hang_up()) |
                  ex::unstoppable);
    }

private:
    ex::sender auto write(const std::string& text) {
        return asio::async_write(socket_, asio::buffer(text), ex::use_sender);
    }

    ex::sender auto answer(std::string_view request) {
        computing_ = true;
        return ex::on(how_.pool, ex::just(request) | ex::then(reply_to)) |
               ex::let_value([this](const std::string& reply) {
                   computing_ = false;
                   restart_idle_time();
                   return write(reply);
               });
    }

    ex::task<> converse(ex::inplace_stop_token closing) {
        std::string received;
        const auto read_line = asio::async_read_until(
            socket_, asio::dynamic_buffer(received, longest_request), '\n', ex::use_sender);
        try {
            for (;;) {
                const std::size_t length = co_await ex::stop_when(read_line, closing);
                co_await answer({received.data(), length});
                received.erase(0, length);
            }
        } catch (const std::system_error& error) {
            if (error.code() == asio::error::not_found) farewell_ = "error: the request is too long\n";
            if (error.code() != asio::error::eof) co_return;
        }
        if (!received.empty()) co_await answer(received);  // the last request needs no line end
    }

    /// One timer for the whole session is cheaper than a timeout on each read and write.
    ex::task<> watch_for_idleness() {
        for (restart_idle_time(); std::chrono::steady_clock::now() < deadline_;) {
            co_await ex::sleep_until(deadline_);
            if (computing_) restart_idle_time();  // the client is waiting for us
        }
        farewell_ = "error: idle for too long\n";
    }

    void restart_idle_time() { deadline_ = std::chrono::steady_clock::now() + how_.idle_limit; }

    /// Closing a socket that has unread input resets it, and the client could lose replies. So read on.
    ex::task<> hang_up() {
        co_await (write(farewell_) | ex::timeout(parting_limit));
        socket_.shutdown(tcp::socket::shutdown_send);
        char ignored[1024];
        co_await (socket_.async_read_some(asio::buffer(ignored), ex::use_sender) | ex::repeat() |
                  ex::timeout(parting_limit));
    }

    tcp::socket socket_;
    const settings& how_;
    std::chrono::steady_clock::time_point deadline_;
    bool computing_ = false;
    std::string farewell_;
};

ex::task<> serve(tcp::socket socket, ex::semaphore::permit /*place*/, const settings& how) {
    session client{std::move(socket), how};
    // One client's trouble, and the end of its input, must not end the server.
    co_await (client.run() | ex::upon_error([](const std::exception_ptr& /*error*/) {}));
}

ex::task<> accept_clients(tcp::acceptor& acceptor, ex::semaphore& places, ex::nursery clients,
                          settings& how) {
    // Accepting can fail for a while, as when there are no file descriptors left.
    const ex::retry_policy patiently{.attempts = 1000, .delay = 10ms, .factor = 2, .max_delay = 1s};
    for (;;) {
        ex::semaphore::permit place = co_await places.acquire();
        tcp::socket socket = co_await (acceptor.async_accept(ex::use_sender) | ex::retry(patiently));
        std::error_code already_gone;
        socket.set_option(tcp::no_delay(true), already_gone);  // NOLINT: it returns that same code
        clients.spawn(serve(std::move(socket), std::move(place), how));
    }
}

void run(unsigned short port, std::chrono::milliseconds idle_limit) {
    const ex::inplace_stop_token interrupted = ex::interrupt_token();
    ex::thread_pool pool;
    ex::asio_thread io;
    settings how{pool.get_scheduler(), idle_limit};
    tcp::acceptor acceptor{io.get_executor(), {asio::ip::address_v4::loopback(), port}};
    ex::semaphore places{most_clients};
    std::cout << "listening on " << acceptor.local_endpoint() << '\n' << std::flush;

    const auto server =
        ex::with_scope([&](ex::nursery clients) { return accept_clients(acceptor, places, clients, how); });
    ex::sync_wait(ex::starts_on(io.get_scheduler(), server), interrupted);
    std::cout << "shut down\n";
}

}  // namespace

int main(int argc, char** argv) {
    const std::optional<std::uint64_t> port = parse(argc > 1 ? argv[1] : "0", 65'535);
    const std::optional<std::uint64_t> idle = parse(argc > 2 ? argv[2] : "30000", 86'400'000);
    if (argc > 3 || !port || idle.value_or(0) == 0) {
        std::cerr << "usage: tcp_server [PORT [IDLE_MILLISECONDS]]\n"
                     "Port 0, the default, picks a free one. The idle limit is from 1 ms to a day.\n";
        return 2;
    }
    try {
        run(static_cast<unsigned short>(*port), std::chrono::milliseconds(*idle));
        return 0;
    } catch (const std::exception& error) {
        std::cerr << "tcp_server: " << error.what() << '\n';
        return 1;
    }
}
