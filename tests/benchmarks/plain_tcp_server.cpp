// The work of examples/tcp_server.cpp in plain Asio callbacks: requests of bounded size are read on one
// thread and answered on a pool, with one timer for each client to notice idleness. It runs until it is
// killed.
#include <chrono>
#include <cstddef>
#include <exception>
#include <iostream>
#include <memory>
#include <string>
#include <system_error>
#include <thread>
#include <utility>

#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/post.hpp>
#include <asio/read_until.hpp>
#include <asio/steady_timer.hpp>
#include <asio/thread_pool.hpp>
#include <asio/write.hpp>

#include "../../examples/factorise.hpp"

namespace {

using asio::ip::tcp;

class session : public std::enable_shared_from_this<session> {
public:
    session(tcp::socket socket, asio::thread_pool& pool)
        : socket_(std::move(socket)), limit_(socket_.get_executor()), pool_(pool) {
        socket_.set_option(tcp::no_delay(true));
    }

    void start() {
        restart_idle_time();
        watch();
        read();
    }

private:
    void read() {
        asio::async_read_until(socket_, asio::dynamic_buffer(received_, 256), '\n',
                               [self = shared_from_this()](std::error_code error, std::size_t length) {
                                   if (error) return self->end();
                                   asio::post(self->pool_, [self, length] { self->compute(length); });
                               });
    }

    void compute(std::size_t length) {
        reply_ = reply_to({received_.data(), length});
        received_.erase(0, length);
        asio::post(socket_.get_executor(), [self = shared_from_this()] { self->write(); });
    }

    void write() {
        restart_idle_time();
        asio::async_write(socket_, asio::buffer(reply_),
                          [self = shared_from_this()](std::error_code error, std::size_t /*length*/) {
                              if (error) return self->end();
                              self->read();
                          });
    }

    void restart_idle_time() { deadline_ = std::chrono::steady_clock::now() + std::chrono::seconds(30); }

    void watch() {
        limit_.expires_at(deadline_);
        limit_.async_wait([self = shared_from_this()](std::error_code cancelled) {
            if (cancelled) return;
            if (std::chrono::steady_clock::now() < self->deadline_) return self->watch();
            self->socket_.cancel();
        });
    }

    void end() { limit_.cancel(); }

    tcp::socket socket_;
    asio::steady_timer limit_;
    asio::thread_pool& pool_;
    std::chrono::steady_clock::time_point deadline_;
    std::string received_;
    std::string reply_;
};

void accept(tcp::acceptor& acceptor, asio::thread_pool& pool) {
    acceptor.async_accept([&](std::error_code error, tcp::socket socket) {
        if (!error) std::make_shared<session>(std::move(socket), pool)->start();
        accept(acceptor, pool);
    });
}

}  // namespace

int main() try {
    asio::io_context io{1};
    asio::thread_pool pool(std::thread::hardware_concurrency());
    tcp::acceptor acceptor{io, {asio::ip::address_v4::loopback(), 0}};
    std::cout << "listening on " << acceptor.local_endpoint() << '\n' << std::flush;
    accept(acceptor, pool);
    io.run();
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
