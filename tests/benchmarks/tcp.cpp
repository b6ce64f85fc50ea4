// The TCP example beside the same server in plain Asio. Each runs as a child process, on loopback.
#include <string>
#include <string_view>
#include <vector>

#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/read.hpp>
#include <asio/write.hpp>

#include "examples/process.hpp"
#include "workloads.hpp"

namespace bench {
namespace {

using asio::ip::tcp;

constexpr int client_count = 100;
constexpr std::string_view request = "1001\n";
constexpr std::string_view expected = "1001: 7 11 13\n";

/// Every client sends a request, and then every client reads its reply.
void requests(benchmark::State& state, const char* program) {
    driver::process server({program});
    if (!server.wait_for("\n")) return state.SkipWithError("the server did not start");
    const std::string& greeting = server.so_far().out;
    const auto port = static_cast<unsigned short>(std::stoi(greeting.substr(greeting.rfind(':') + 1)));

    asio::io_context io;
    std::vector<tcp::socket> clients;
    for (int connected = 0; connected < client_count; ++connected) {
        clients.emplace_back(io).connect({asio::ip::address_v4::loopback(), port});
        clients.back().set_option(tcp::no_delay(true));
    }

    std::string reply(expected.size(), ' ');
    measure(state, client_count, [&] {
        for (tcp::socket& client : clients) asio::write(client, asio::buffer(request));
        bool right = true;
        for (tcp::socket& client : clients) {
            asio::read(client, asio::buffer(reply));
            right = right && reply == expected;
        }
        return right;
    });
}

}  // namespace

void add_tcp() {
    add("TCP request/ex", [](benchmark::State& state) { requests(state, EXAMPLE_SERVER); });
    add("TCP request/Asio", [](benchmark::State& state) { requests(state, PLAIN_SERVER); });
}

}  // namespace bench
