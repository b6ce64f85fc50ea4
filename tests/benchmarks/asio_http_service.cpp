// The HTTP service of the examples, on asio::awaitable, for compare_http.py. It has the same threads, limits,
// timeouts and log, but no orderly shutdown: a signal just ends it.
#include <exception>  // first, because Asio uses it without including it

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/experimental/awaitable_operators.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/core/tcp_stream.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/write.hpp>

#include <atomic>
#include <deque>
#include <iostream>
#include <limits>
#include <mutex>
#include <thread>

#include "../../examples/services/http/database.hpp"
#include "../../examples/services/http/factoring.hpp"
#include "../../examples/services/http/messages.hpp"
#include "../../examples/services/http/settings.hpp"

namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
using asio::awaitable;
using asio::use_awaitable;
using asio::ip::tcp;
using namespace asio::experimental::awaitable_operators;
using tls_stream = asio::ssl::stream<beast::tcp_stream>;

struct io_thread {
    asio::io_context context{1};
    request_counts counts;
    std::uint64_t requests = 0;
};

struct service {
    const settings& how;
    std::optional<asio::ssl::context> tls = how.load_tls();
    std::deque<io_thread> threads{how.io_threads};
    asio::thread_pool computing{std::thread::hardware_concurrency()};
    asio::thread_pool querying{database_connections};
    std::atomic<int> under_way{0};
    std::mutex log_lock{};
    std::string log{};
};

awaitable<response> factorise(std::string digits) {
    const std::optional<std::uint64_t> number = parse(digits, std::numeric_limits<std::uint64_t>::max());
    if (!number) co_return text_response(http::status::bad_request);
    factoring work(*number);
    for (int steps = 1; work.advance(); ++steps) {
        if (steps % 256 == 0) co_await asio::post(co_await asio::this_coro::executor, use_awaitable);
    }
    co_return text_response(http::status::ok, work.text());
}

awaitable<response> look_up(std::string word, const settings& how) {
    static thread_local database own(how.database);
    const std::optional<std::string> meaning = own.meaning_of(word, {});
    co_return meaning ? text_response(http::status::ok, *meaning + '\n')
                      : text_response(http::status::not_found);
}

awaitable<response> work_for(std::string_view path, service& shared) {
    const std::size_t name_end = path.find('/', 1) + 1;
    const std::string_view kind = path.substr(0, name_end);
    const std::optional<std::string> subject = percent_decoded(path.substr(name_end));
    if (!subject) co_return text_response(http::status::bad_request);
    if (kind == "/factors/")
        co_return co_await asio::co_spawn(shared.computing, factorise(*subject), use_awaitable);
    if (kind == "/words/")
        co_return co_await asio::co_spawn(shared.querying, look_up(*subject, shared.how), use_awaitable);
    co_return text_response(http::status::not_found);
}

awaitable<response> answer(std::string_view path, service& shared) {
    if (path == "/health") co_return text_response(http::status::ok);
    response reply = text_response(http::status::service_unavailable);
    if (++shared.under_way <= shared.how.requests) {
        asio::steady_timer deadline(co_await asio::this_coro::executor, shared.how.deadline);
        auto first = co_await (work_for(path, shared) || deadline.async_wait(use_awaitable));
        reply =
            first.index() == 0 ? std::get<0>(std::move(first)) : text_response(http::status::gateway_timeout);
    }
    --shared.under_way;
    co_return reply;
}

template <class Stream>
awaitable<void> converse(Stream stream, service& shared, io_thread& home) {
    beast::tcp_stream& socket = beast::get_lowest_layer(stream);
    socket.socket().set_option(tcp::no_delay(true));
    if constexpr (std::is_same_v<Stream, tls_stream>) {
        socket.expires_after(shared.how.patience);
        co_await stream.async_handshake(tls_stream::server, use_awaitable);
    }
    beast::flat_buffer received;
    for (bool goes_on = true; goes_on;) {
        http::request_parser<http::string_body> parser;
        parser.header_limit(largest_header);
        parser.body_limit(largest_body);
        socket.expires_after(shared.how.patience);
        co_await http::async_read(stream, received, parser, use_awaitable);

        const std::uint64_t id = ++home.requests;
        const auto began = std::chrono::steady_clock::now();
        response reply = co_await answer(path_of(parser.get()), shared);
        home.counts.add(reply.result_int(), std::chrono::steady_clock::now() - began);
        {
            const std::string line = "id=" + std::to_string(id) + ' ' + log_text(parser.get(), reply) + '\n';
            const std::lock_guard guard(shared.log_lock);
            shared.log += line;
        }
        goes_on = parser.keep_alive();
        address_reply(reply, parser.get(), id, goes_on);
        socket.expires_after(shared.how.patience);
        co_await http::async_write(stream, reply, use_awaitable);
    }
}

awaitable<void> accept_clients(tcp::acceptor acceptor, bool is_tls, service& shared) {
    for (std::size_t turn = 0;; ++turn) {
        io_thread& home = shared.threads[turn % shared.threads.size()];
        beast::tcp_stream stream(home.context);
        co_await acceptor.async_accept(stream.socket(), use_awaitable);
        if (is_tls) {
            asio::co_spawn(home.context, converse(tls_stream(std::move(stream), *shared.tls), shared, home),
                           asio::detached);
        } else {
            asio::co_spawn(home.context, converse(std::move(stream), shared, home), asio::detached);
        }
    }
}

}  // namespace

int main(int count, char** words) {
    const settings how(arguments(count, words));
    service shared{how};
    asio::io_context& first = shared.threads.front().context;
    for (const bool is_tls : {false, true}) {
        if (is_tls && !shared.tls) continue;
        tcp::acceptor acceptor{first, {how.address, is_tls ? how.https_port : how.port}};
        std::cout << "listening on " << (is_tls ? "https://" : "http://") << acceptor.local_endpoint()
                  << '\n';
        asio::co_spawn(first, accept_clients(std::move(acceptor), is_tls, shared), asio::detached);
    }
    std::cout << "ready\n" << std::flush;
    for (io_thread& each : shared.threads) {
        std::thread([&each] {
            const auto guard = asio::make_work_guard(each.context);
            each.context.run();
        }).detach();
    }
    for (std::string text;; text.clear()) {
        std::this_thread::sleep_for(between_log_writes);
        {
            const std::lock_guard guard(shared.log_lock);
            text.swap(shared.log);
        }
        print(text);
    }
}
