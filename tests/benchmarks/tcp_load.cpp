// tcp_load EX_SERVER PLAIN_SERVER: puts the same load on both, in turns, and prints the medians. POSIX only.
//
// Each client has one request in flight, for a number so small that the time is all plumbing.

#include <arpa/inet.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <algorithm>
#include <chrono>
#include <cstdio>

#include "examples/process.hpp"

namespace {

constexpr int requests = 40'000;
constexpr int turns = 7;

void require(bool succeeded, const char* what) {
    if (!succeeded) throw std::system_error(errno, std::generic_category(), what);
}

double children_cpu_microseconds() {
    rusage usage = {};
    ::getrusage(RUSAGE_CHILDREN, &usage);
    return 1e6 * static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
}

/// Microseconds for each request, one entry for each turn.
struct samples {
    std::vector<double> elapsed;
    std::vector<double> server_cpu;
};

void measure(const char* program, int clients, samples& results) {
    const double cpu_before = children_cpu_microseconds();
    driver::process server({program});
    require(server.wait_for("\n"), "starting the server");
    const std::string& greeting = server.so_far().out;
    sockaddr_in address = {};
    address.sin_family = AF_INET;
    address.sin_port = htons(static_cast<std::uint16_t>(std::stoi(greeting.substr(greeting.rfind(':') + 1))));
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    std::vector<int> sockets(static_cast<std::size_t>(clients));
    for (int& each : sockets) {
        each = ::socket(AF_INET, SOCK_STREAM, 0);
        require(::connect(each, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0, "connect");
    }

    constexpr std::string_view request = "360\n", reply = "360: 2 2 2 3 3 5\n";
    const auto start = std::chrono::steady_clock::now();
    for (int done = 0; done < requests; done += clients) {
        for (const int each : sockets) require(::send(each, request.data(), request.size(), 0) > 0, "send");
        for (const int each : sockets) {
            char got[reply.size()] = {};
            require(
                ::recv(each, got, sizeof got, MSG_WAITALL) > 0 && std::string_view(got, sizeof got) == reply,
                "the reply");
        }
    }
    const std::chrono::duration<double, std::micro> elapsed = std::chrono::steady_clock::now() - start;

    for (const int each : sockets) ::close(each);
    server.signal(SIGINT);
    server.finish();
    results.elapsed.push_back(elapsed.count() / requests);
    results.server_cpu.push_back((children_cpu_microseconds() - cpu_before) / requests);
}

void print(const char* what, std::vector<double> with_ex, std::vector<double> plain) {
    std::sort(with_ex.begin(), with_ex.end());
    std::sort(plain.begin(), plain.end());
    std::printf("  %s: ex %.1f us, Asio %.1f us, ratio %.2f", what, with_ex[turns / 2], plain[turns / 2],
                with_ex[turns / 2] / plain[turns / 2]);
}

}  // namespace

int main(int argc, char** argv) {
    if (argc != 3) return 2;
    for (const int clients : {1, 100, 1000}) {
        samples with_ex, plain;
        for (int turn = 0; turn < turns; ++turn) {
            measure(argv[1], clients, with_ex);
            measure(argv[2], clients, plain);
        }
        std::printf("%4d clients", clients);
        print("elapsed", with_ex.elapsed, plain.elapsed);
        print("server CPU", with_ex.server_cpu, plain.server_cpu);
        std::printf("\n");
    }
}
