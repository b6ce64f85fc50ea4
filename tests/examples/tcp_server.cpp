// Starts tcp_server on a free loopback port, and talks to it through plain sockets.

#include <arpa/inet.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <deque>

#include <ex/detail/config.hpp>

#include "examples/process.hpp"

namespace {

using driver::contains;
using driver::expect;
using driver::outcome;

std::string program;

class server {
public:
    explicit server(const char* idle_milliseconds = "600000", driver::options how = {})
        : process_({program, "0", idle_milliseconds}, how) {
        if (!process_.wait_for("\n") || !process_.so_far().out.starts_with("listening on 127.0.0.1:")) {
            throw std::runtime_error("the server did not start: " + process_.so_far().describe());
        }
        const std::string& greeting = process_.so_far().out;
        port = static_cast<std::uint16_t>(std::stoi(greeting.substr(greeting.rfind(':') + 1)));
    }

    void interrupt() { process_.signal(SIGINT); }

    void expect_clean_exit() {
        const outcome result = process_.finish();
        expect(result.status == 0 && contains(result.out, "shut down") && result.err.empty(),
               result.describe());
    }

    void stop() {
        interrupt();
        expect_clean_exit();
    }

    std::uint16_t port = 0;

private:
    driver::process process_;
};

class client {
public:
    explicit client(const server& target) {
        sockaddr_in address = {};
        address.sin_family = AF_INET;
        address.sin_port = htons(target.port);
        address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
        if (::connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
            throw std::system_error(errno, std::generic_category(), "connect");
        }
    }
    client(client&&) = delete;
    ~client() { ::close(socket_); }

    void send(std::string_view text) {
        expect(::send(socket_, text.data(), text.size(), 0) == static_cast<ssize_t>(text.size()), "send");
    }
    void stop_sending() { ::shutdown(socket_, SHUT_WR); }
    void reset_on_close() {
        const linger at_once{1, 0};
        ::setsockopt(socket_, SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
    }

    /// Up to and with `last`, or else to the end.
    std::string read(char last = '\0') {
        std::string text;
        for (char byte = ' '; byte != last && ::recv(socket_, &byte, 1, 0) == 1;) text += byte;
        return text;
    }

private:
    int socket_ = ::socket(AF_INET, SOCK_STREAM, 0);
};

void requests_and_replies() {
    server running;
    const std::string no_number = "error: expected a number up to 1000000000000\n";
    const std::pair<std::string, std::string> cases[] = {
        {"", ""},
        {"12\n97\r\n1\n0\n", "12: 2 2 3\n97: 97\n1:\n0:\n"},
        {"999999999989", "999999999989: 999999999989\n"},
        {"\n-1\n4 \n1000000000001\n4\n", no_number + no_number + no_number + no_number + "4: 2 2\n"},
        {std::string(254, '0') + "6\n", "6: 2 3\n"},
        {std::string(255, '0') + "6\n", "error: the request is too long\n"},
        {"6\n" + std::string(20'000, '1'), "6: 2 3\nerror: the request is too long\n"},
    };
    for (const auto& [request, reply] : cases) {
        {
            client rude(running);
            rude.send(request);
            rude.reset_on_close();
        }
        client polite(running);
        polite.send(request);
        polite.stop_sending();
        const std::string got = polite.read();
        expect(got == reply, got);
    }

    const outcome second = driver::run({program, std::to_string(running.port)});
    expect(second.status == 1 && contains(second.err, "tcp_server: "), second.describe());
    running.stop();
}

void idle_clients_are_timed_out() {
    server running("20");
    client silent(running), halting(running);
    halting.send("12");
    expect(silent.read() == "error: idle for too long\n", "a silent client");
    expect(halting.read() == "error: idle for too long\n", "half a request");
    running.stop();
}

void a_thousand_clients_lose_no_reply() {
    server running;
    std::deque<client> clients;
    for (int i = 0; i < 1000; ++i) clients.emplace_back(running);
    int wrong = 0;
    for (int round = 0; round < 3; ++round) {
        int number = 2000 * round;
        for (client& each : clients) each.send(std::to_string(++number) + '\n');
        number = 2000 * round;
        for (client& each : clients) wrong += !each.read('\n').starts_with(std::to_string(++number) + ':');
    }
    expect(wrong == 0, std::to_string(wrong) + " wrong replies");

    // Ctrl-C with all of them connected, and one in the middle of many slow requests.
    const std::string slow = "999999999989";
    for (int i = 0; i < 500; ++i) clients[0].send(slow + '\n');
    const std::string reply = clients[0].read('\n');
    running.interrupt();
    for (std::string line; !(line = clients[0].read('\n')).empty();) expect(line == reply, line);
    for (client& each : clients) wrong += !each.read().empty();
    expect(wrong == 0, "every connection ends");
    running.expect_clean_exit();
}

void it_outlasts_a_shortage_of_descriptors() {
    const auto few_files = [] {
        const rlimit limit{24, 24};
        ::setrlimit(RLIMIT_NOFILE, &limit);
    };
    server running("600000", {.before_exec = few_files});
    std::deque<client> clients;
    for (int i = 0; i < 40; ++i) clients.emplace_back(running).send("4\n");
    for (; !clients.empty(); clients.pop_front()) expect(clients.front().read('\n') == "4: 2 2\n", "a reply");
    running.stop();
}

void wrong_command_lines() {
    const std::vector<std::string> cases[] = {
        {program, "65536"}, {program, "0", "0"}, {program, "0", "1", "2"}};
    for (const std::vector<std::string>& command : cases) {
        const outcome result = driver::run(command);
        expect(result.status == 2 && contains(result.err, "usage:"), result.describe());
    }
}

}  // namespace

int main(int argc, char** argv) {
    if (argc != 3) return 2;
    program = argv[1];
    (void)std::signal(SIGPIPE, SIG_IGN);
    rlimit files = {};
    if (::getrlimit(RLIMIT_NOFILE, &files) == 0 && files.rlim_cur < 2048) {
        files.rlim_cur = files.rlim_max < 2048 ? files.rlim_max : 2048;
        ::setrlimit(RLIMIT_NOFILE, &files);
    }
    requests_and_replies();
    idle_clients_are_timed_out();
    a_thousand_clients_lose_no_reply();
    // UBSan, which runs with ASan, opens a pipe to check a vtable pointer, and calls it invalid if it cannot.
    if (!ex::detail::under_address_sanitizer) it_outlasts_a_shortage_of_descriptors();
    wrong_command_lines();
    return driver::exit_status();
}
