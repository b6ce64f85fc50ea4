// An HTTP and HTTPS service on Boost.Beast. It answers /factors/12, /words/sender, /health and /metrics.
//
//     g++ -std=c++20 -O2 -pthread -Iinclude examples/services/http/http_service.cpp -lssl -lcrypto -lsqlite3
//
// This file has the connections and the shutdown, and application.hpp has the work. Each connection belongs
// to one I/O thread, so neither it nor that thread's counts need a lock.

#include <ex/boost_asio.hpp>
#include <ex/extras.hpp>
#include <ex/interrupt.hpp>

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/write.hpp>

#include <chrono>
#include <cstdint>
#include <exception>
#include <iostream>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "application.hpp"
#include "messages.hpp"
#include "request_log.hpp"
#include "settings.hpp"

namespace {

using namespace std::chrono_literals;
namespace asio = boost::asio;
using asio::ip::tcp;
using tls_stream = asio::ssl::stream<tcp::socket>;

/// Only its own thread touches the last two members.
struct io_thread {
    ex::asio_thread thread;
    request_counts counts;
    std::uint64_t next_id = 0;
};

/// What the connections share.
struct service {
    explicit service(const settings& given) : how(given), threads(how.io_threads) {
        for (std::size_t index = 0; index != threads.size(); ++index) threads[index].next_id = index + 1;
    }

    /// Completes at SIGTERM or Ctrl-C.
    [[nodiscard]] ex::sender auto until_closing() const {
        return ex::until_stopped() | ex::stop_when(closing) | ex::upon_stopped([] {});
    }

    ex::task<response> metrics() {
        request_counts all;
        for (io_thread& each : threads)
            co_await (ex::schedule(each.thread.get_scheduler()) | ex::then([&] { all.add(each.counts); }));
        const std::size_t open = most_connections - places.available();
        response reply =
            text_response(http::status::ok,
                          metrics_of(all) + app.metrics() +
                              gauge("http_connections", "Connections that are open or awaited.", open) +
                              gauge("log_backlog_lines", "Lines that are not written yet.", log.backlog()));
        reply.set(http::field::content_type, "text/plain; version=0.0.4; charset=utf-8");
        co_return reply;
    }

    const settings& how;
    const ex::inplace_stop_token closing = ex::interrupt_token();
    std::optional<asio::ssl::context> tls = how.load_tls();
    request_log log;
    application app{how, log};
    ex::semaphore places{most_connections};
    std::vector<io_thread> threads;
};

template <class Stream>
class connection {
    static constexpr bool is_tls = std::is_same_v<Stream, tls_stream>;

public:
    connection(Stream stream, service& shared, io_thread& home)
        : stream_(std::move(stream)), shared_(shared), home_(home) {}

    /// One client's trouble must not end the service, so the result is dropped.
    ex::task<> run() { co_await ex::as_result(converse() | ex::stop_when(until_idle_and_closing())); }

private:
    /// A request that has begun to arrive is answered. converse() then ends by itself.
    ex::task<> until_idle_and_closing() {
        co_await shared_.until_closing();
        if (parser_ && (parser_->got_some() || received_.size() != 0)) co_await ex::until_stopped();
    }

    ex::task<> converse() {
        const auto in_time = ex::timeout(shared_.how.patience);
        if constexpr (is_tls)
            co_await (stream_.async_handshake(tls_stream::server, ex::use_sender) | in_time);
        for (bool goes_on = true; goes_on && !shared_.closing.stop_requested();) {
            parser_.emplace();
            parser_->header_limit(largest_header);
            parser_->body_limit(largest_body);
            const auto read = http::async_read(stream_, received_, *parser_, asio::as_tuple(ex::use_sender));
            const boost::system::error_code error = std::get<0>(co_await (read | in_time));
            const std::optional<http::status> refusal = refusal_for(error);
            if (error && !refusal) co_return;

            const std::uint64_t id = std::exchange(home_.next_id, home_.next_id + shared_.threads.size());
            response reply = co_await (reply_to(parser_->get(), refusal) | request_id.with(id));
            goes_on = !error && parser_->keep_alive() && !shared_.closing.stop_requested();
            address_reply(reply, parser_->get(), id, goes_on);
            co_await (http::async_write(stream_, reply, ex::use_sender) | in_time);
        }
        co_await (hang_up() | ex::timeout(parting_limit));
    }

    ex::task<response> reply_to(const request& asked, std::optional<http::status> refusal) {
        const auto began = std::chrono::steady_clock::now();
        const std::string_view path = path_of(asked);
        response reply;
        if (refusal) {
            reply = text_response(*refusal);
        } else if (asked.method() != http::verb::get && asked.method() != http::verb::head) {
            reply = text_response(http::status::method_not_allowed);
        } else if (path == "/health") {
            reply = text_response(http::status::ok);
        } else if (path == "/metrics") {
            reply = co_await shared_.metrics();
        } else {
            reply = co_await shared_.app.answer(path);
        }
        home_.counts.add(reply.result_int(), std::chrono::steady_clock::now() - began);
        co_await shared_.log.add(log_text(asked, reply));
        co_return reply;
    }

    /// Closing a socket that has unread input resets it, and the client could lose its reply. So read on.
    ex::task<> hang_up() {
        if constexpr (is_tls) co_await ex::as_result(stream_.async_shutdown(ex::use_sender));
        tcp::socket& socket = plain_socket();
        socket.shutdown(tcp::socket::shutdown_send);
        co_await (socket.async_read_some(received_.prepare(4'096), ex::use_sender) | ex::repeat());
    }

    tcp::socket& plain_socket() {
        if constexpr (is_tls) {
            return stream_.next_layer();
        } else {
            return stream_;
        }
    }

    Stream stream_;
    service& shared_;
    io_thread& home_;
    boost::beast::flat_buffer received_;
    std::optional<http::request_parser<http::string_body>> parser_;
};

ex::task<> serve(tcp::socket socket, bool is_tls, ex::semaphore::permit /*place*/, service& shared,
                 io_thread& home) {
    boost::system::error_code already_gone;
    socket.set_option(tcp::no_delay(true), already_gone);  // NOLINT: it returns that same code
    if (is_tls) {
        connection client(tls_stream(std::move(socket), *shared.tls), shared, home);
        co_await client.run();
    } else {
        connection client(std::move(socket), shared, home);
        co_await client.run();
    }
}

/// It owns the acceptor, so the port is closed as soon as it is stopped.
ex::task<> accept_clients(tcp::acceptor acceptor, bool is_tls, service& shared, ex::nursery clients) {
    // Accepting can fail for a while, as when there are no file descriptors left.
    const ex::retry_policy patiently{.attempts = 1000, .delay = 10ms, .factor = 2, .max_delay = 1s};
    for (std::size_t turn = 0;; ++turn) {
        io_thread& home = shared.threads[turn % shared.threads.size()];
        ex::semaphore::permit place = co_await shared.places.acquire();
        tcp::socket socket{home.thread.get_executor()};
        co_await (acceptor.async_accept(socket, ex::use_sender) | ex::retry(patiently));
        clients.spawn(ex::starts_on(home.thread.get_scheduler(),
                                    serve(std::move(socket), is_tls, std::move(place), shared, home)));
    }
}

void run(const settings& how) {
    service shared(how);
    ex::asio_thread& first = shared.threads.front().thread;
    const auto listen = [&](ex::nursery clients) {
        for (const bool is_tls : {false, true}) {
            if (is_tls && !shared.tls) continue;
            tcp::acceptor acceptor{first.get_executor(), {how.address, is_tls ? how.https_port : how.port}};
            std::cout << "listening on " << (is_tls ? "https://" : "http://") << acceptor.local_endpoint()
                      << '\n';
            clients.spawn(accept_clients(std::move(acceptor), is_tls, shared, clients) |
                          ex::stop_when(shared.closing));
        }
        std::cout << "ready\n" << std::flush;
    };

    // The last tenth of the grace is for ending what is still running, and for the log.
    const auto out_of_time =
        shared.until_closing() | ex::let_value([&] { return ex::sleep_for(how.grace * 9 / 10); });
    const auto serving = ex::starts_on(first.get_scheduler(), ex::with_scope(listen)) |
                         ex::stop_when(out_of_time) | ex::finally([&] { shared.log.close(); });
    ex::sync_wait(ex::when_all(serving, ex::unstoppable(shared.log.write_out())));
    std::cout << "shut down\n";
}

}  // namespace

int main(int count, char** words) {
    try {
        run(settings(arguments(count, words)));
        return 0;
    } catch (const usage_error& error) {
        std::cerr << "http_service: " << error.what() << '\n' << usage;
        return 2;
    } catch (const std::exception& error) {
        std::cerr << "http_service: " << error.what() << '\n';
        return 1;
    }
}
