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

#include <charconv>
#include <chrono>
#include <cstdint>
#include <iostream>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include <ex/asio.hpp>
#include <ex/interrupt.hpp>

namespace {

using namespace std::chrono_literals;
using asio::ip::tcp;
using pool_scheduler = decltype(std::declval<ex::thread_pool&>().get_scheduler());

constexpr std::size_t longest_request = 256;  // with its line end
constexpr std::uint64_t largest_number = 1'000'000'000'000;
constexpr int most_clients = 4096;  // further ones wait in the listen queue

struct settings {
    pool_scheduler pool;
    std::chrono::milliseconds idle_limit;
};

std::optional<std::uint64_t> parse(std::string_view text, std::uint64_t largest) {
    std::uint64_t number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error != std::errc() || end != text.data() + text.size() || number > largest) return std::nullopt;
    return number;
}

std::string reply_to(std::string_view request) {
    while (request.ends_with('\n') || request.ends_with('\r')) request.remove_suffix(1);
    const std::optional<std::uint64_t> number = parse(request, largest_number);
    if (!number) return "error: expected a number up to " + std::to_string(largest_number) + '\n';
    std::string reply = std::to_string(*number) + ':';
    std::uint64_t rest = *number;
    for (std::uint64_t factor = 2; factor * factor <= rest; ++factor) {
        for (; rest % factor == 0; rest /= factor) reply.append(" ").append(std::to_string(factor));
    }
    if (rest > 1) reply.append(" ").append(std::to_string(rest));
    return reply + '\n';
}

ex::sender auto write(tcp::socket& socket, const std::string& text) {
    return asio::async_write(socket, asio::buffer(text), ex::use_sender);
}

/// Once a request has been read, Ctrl-C does not keep it from being answered.
ex::sender auto answer(tcp::socket& socket, std::string_view request, const settings& how) {
    const auto send = [&](const std::string& reply) {
        return write(socket, reply) | ex::timeout(how.idle_limit);
    };
    return ex::on(how.pool, ex::just(request) | ex::then(reply_to)) | ex::let_value(send) | ex::unstoppable;
}

ex::task<> converse(tcp::socket& socket, const settings& how) {
    std::string received;
    std::string complaint;
    try {
        for (;;) {
            auto line = asio::async_read_until(socket, asio::dynamic_buffer(received, longest_request), '\n',
                                               ex::use_sender);
            const std::size_t length = co_await (std::move(line) | ex::timeout(how.idle_limit));
            co_await answer(socket, {received.data(), length}, how);
            received.erase(0, length);
        }
    } catch (const ex::timeout_error&) {
        complaint = "error: idle for too long\n";
    } catch (const std::system_error& error) {
        if (error.code() == asio::error::not_found) {
            complaint = "error: the request is too long\n";
        } else if (error.code() != asio::error::eof) {
            throw;
        }
    }
    if (!complaint.empty()) {
        co_await (write(socket, complaint) | ex::timeout(how.idle_limit));
    } else if (!received.empty()) {
        co_await answer(socket, received, how);  // the last request needs no line end
    }
}

/// Closing a socket that has unread input resets it, and the client could lose replies. So read to the end.
ex::task<> hang_up(tcp::socket& socket) {
    socket.shutdown(tcp::socket::shutdown_send);
    char ignored[1024];
    co_await (socket.async_read_some(asio::buffer(ignored), ex::use_sender) | ex::repeat() |
              ex::timeout(250ms));
}

ex::task<> serve(tcp::socket socket, ex::semaphore::permit /*place*/, const settings& how) {
    const auto ignore = [](const std::exception_ptr& /*error*/) {
    };  // one client's trouble ends only its turn
    co_await (converse(socket, how) | ex::finally(hang_up(socket)) | ex::upon_error(ignore));
}

ex::task<> accept_clients(tcp::acceptor& acceptor, ex::semaphore& places, ex::nursery clients,
                          settings& how) {
    // Accepting can fail for a while, as when there are no file descriptors left.
    const ex::retry_policy patiently{.attempts = 1000, .delay = 10ms, .factor = 2, .max_delay = 1s};
    for (;;) {
        ex::semaphore::permit place = co_await places.acquire();
        tcp::socket socket = co_await (acceptor.async_accept(ex::use_sender) | ex::retry(patiently));
        std::error_code already_gone;
        (void)socket.set_option(tcp::no_delay(true), already_gone);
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
