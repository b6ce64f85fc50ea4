// Beast's calls do not say where they run, so use_sender looks at their stream. The HTTP service among the
// examples makes the calls of HTTP.
#include "asio/parts.hpp"

#include <boost/beast/core/tcp_stream.hpp>
#include <boost/beast/websocket/stream.hpp>

#include <chrono>

namespace {
namespace beast_test {

namespace beast = boost::beast;
using namespace std::chrono_literals;

TEST_CASE("use_sender takes the calls of a WebSocket and of a tcp_stream") {
    ex::asio_thread io;
    asio_parts::connection ends(io.get_executor());
    beast::websocket::stream<asio_parts::tcp::socket> server(std::move(ends.server));
    beast::tcp_stream client(std::move(ends.client));
    char reply[12];
    const auto read = client.async_read_some(asio::buffer(reply), ex::use_sender);
    CHECK_THROWS_AS(ex::sync_wait(read | ex::timeout(1ms)), ex::timeout_error);

    const std::string upgrade =
        "GET / HTTP/1.1\r\nHost: test\r\nUpgrade: websocket\r\nConnection: upgrade\r\n"
        "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Version: 13\r\n\r\n";
    asio::write(client.socket(), asio::buffer(upgrade));
    ex::sync_wait(server.async_accept(ex::use_sender));
    asio::read(client.socket(), asio::buffer(reply));
    CHECK(std::string(reply, sizeof reply) == "HTTP/1.1 101");
}

}  // namespace beast_test
}  // namespace
