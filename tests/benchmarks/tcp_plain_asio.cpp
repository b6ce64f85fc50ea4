// The peer of examples/tcp_server.cpp: the same requests served with Asio's own callbacks and thread pool.
// It has only the usual path. Its idle timer is not touched by each request, which is the cheapest way.

#include <asio.hpp>

#include <chrono>
#include <csignal>
#include <iostream>
#include <memory>
#include <string>
#include <thread>

#include "../../examples/factorise.hpp"

namespace {

using namespace std::chrono_literals;
using asio::ip::tcp;

class session : public std::enable_shared_from_this<session> {
public:
    session(tcp::socket socket, asio::io_context& io, asio::thread_pool& pool)
        : socket_(std::move(socket)), watchdog_(io), io_(io), pool_(pool) {}

    void read() {
        deadline_ = std::chrono::steady_clock::now() + 30s;
        asio::async_read_until(socket_, asio::dynamic_buffer(received_, 256), '\n',
                               [self = shared_from_this()](std::error_code error, std::size_t length) {
                                   error ? (void)self->watchdog_.cancel() : self->compute(length);
                               });
    }

    void watch() {
        watchdog_.expires_at(deadline_);
        watchdog_.async_wait([self = shared_from_this()](std::error_code error) {
            if (error) return;
            self->deadline_ > std::chrono::steady_clock::now() ? self->watch() : self->socket_.close();
        });
    }

private:
    void compute(std::size_t length) {
        asio::post(pool_, [self = shared_from_this(), length] {
            self->reply_ = reply_to({self->received_.data(), length});
            self->received_.erase(0, length);
            asio::post(self->io_, [self] { self->write(); });
        });
    }

    void write() {
        asio::async_write(socket_, asio::buffer(reply_),
                          [self = shared_from_this()](std::error_code error, std::size_t /*length*/) {
                              error ? (void)self->watchdog_.cancel() : self->read();
                          });
    }

    tcp::socket socket_;
    asio::steady_timer watchdog_;
    asio::io_context& io_;
    asio::thread_pool& pool_;
    std::chrono::steady_clock::time_point deadline_;
    std::string received_;
    std::string reply_;
};

void accept(tcp::acceptor& acceptor, asio::io_context& io, asio::thread_pool& pool) {
    acceptor.async_accept([&](std::error_code error, tcp::socket socket) {
        if (error) return;
        socket.set_option(tcp::no_delay(true));
        const auto client = std::make_shared<session>(std::move(socket), io, pool);
        client->read();
        client->watch();
        accept(acceptor, io, pool);
    });
}

}  // namespace

int main() {
    asio::io_context io{1};
    asio::thread_pool pool{std::thread::hardware_concurrency()};
    tcp::acceptor acceptor{io, {asio::ip::address_v4::loopback(), 0}};
    asio::signal_set signals{io, SIGINT};
    signals.async_wait([&](std::error_code /*error*/, int /*signal*/) { io.stop(); });
    std::cout << "listening on " << acceptor.local_endpoint() << '\n' << std::flush;
    accept(acceptor, io, pool);
    io.run();
}
