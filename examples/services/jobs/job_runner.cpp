// Runs each line of a file as a shell command, a few at a time, and shows their output line by line.
//
//     g++ -std=c++20 -O2 -pthread -Iinclude examples/services/jobs/job_runner.cpp -o job_runner
//     ./job_runner --jobs 4 --timeout 60000 --attempts 2 commands.txt
//
// Each command has a process group of its own, which is killed when the command ends, at its timeout and at
// Ctrl-C. So what it has started in the background goes with it.

#define BOOST_PROCESS_USE_STD_FS

#include <ex/boost_asio.hpp>
#include <ex/extras.hpp>
#include <ex/interrupt.hpp>

// These two come first, because Boost.Process 1.81 uses them without including them.
#include <boost/optional.hpp>
#include <boost/type_traits.hpp>

#include <sys/wait.h>
#include <unistd.h>
#include <boost/asio/connect_pipe.hpp>
#include <boost/asio/readable_pipe.hpp>
#include <boost/asio/writable_pipe.hpp>
#include <boost/process/v2/process.hpp>
#include <boost/process/v2/stdio.hpp>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <exception>
#include <iostream>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "../../factor/line_reader.hpp"
#include "../arguments.hpp"

namespace {

using namespace std::chrono_literals;
namespace asio = boost::asio;
namespace process = boost::process::v2;

constexpr const char* usage = R"(usage: job_runner [--OPTION VALUE]... FILE
  --jobs      4 at once
  --timeout   60000 ms for each attempt
  --attempts  1
)";

constexpr std::size_t most_jobs = 100'000;
constexpr std::size_t longest_output_line = 65'536;  // a longer one is shown in pieces
constexpr auto output_grace = 1s;

struct job {
    std::string label;
    std::string command;
};

struct job_failure : std::runtime_error {
    using runtime_error::runtime_error;
};

/// One call of fwrite is never mixed with another. It may block, as under a pager, so it gets a thread.
ex::sender auto print(std::string lines) {
    return ex::blocking([text = std::move(lines)] {
        if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0)
            throw std::system_error(errno, std::generic_category(), "the output cannot be written");
    });
}

/// Takes the whole lines out of `text`, and puts the label before each. At the end, the rest is a line too.
std::string take_lines(std::string& text, const std::string& label, bool is_at_end) {
    std::string lines;
    std::string_view rest = text;
    while (!rest.empty()) {
        const std::size_t length = std::min(rest.find('\n'), longest_output_line);
        if (length >= rest.size() && !is_at_end) break;
        lines.append(label).append(" | ").append(rest.substr(0, length)).append("\n");
        rest.remove_prefix(std::min(length, rest.size()));
        if (rest.starts_with('\n')) rest.remove_prefix(1);
    }
    text.erase(0, text.size() - rest.size());
    return lines;
}

ex::task<> show_output(asio::readable_pipe& output, const std::string& label) {
    std::string text;
    char buffer[16'384];
    for (bool is_at_end = false; !is_at_end;) {
        const auto [error, size] =
            co_await output.async_read_some(asio::buffer(buffer), asio::as_tuple(ex::use_sender));
        is_at_end = error.failed();
        std::string lines = take_lines(text.append(buffer, size), label, is_at_end);
        if (!lines.empty()) co_await print(std::move(lines));
    }
    co_await ex::check_stop();  // a read that is cancelled has an error code too
}

/// Boost.Process calls this in the child, before the command begins.
struct in_own_group {
    static boost::system::error_code on_exec_setup(auto&&... /*launch*/) {
        (void)std::signal(SIGPIPE, SIG_DFL);
        return {::setpgid(0, 0) == 0 ? 0 : errno, boost::system::system_category()};
    }
};

class runner {
public:
    explicit runner(arguments& given)
        : at_once_(given.take_number("--jobs", 4, 1, 256)),
          limit_(given.take_number("--timeout", 60'000, 1, 86'400'000)),
          attempts_(given.take_number("--attempts", 1, 1, 100)) {}

    /// How many jobs failed. Nothing after Ctrl-C.
    std::optional<int> run_all(const std::vector<job>& jobs) {
        const auto all = ex::for_each(jobs, at_once_, [this](const job& each) { return run(each); });
        const ex::inplace_stop_token interrupted = ex::interrupt_token();
        if (!ex::sync_wait(ex::starts_on(io_.get_scheduler(), all), interrupted)) return std::nullopt;
        return failures_;
    }

private:
    /// A job that fails does not stop the others. Any other error does.
    ex::task<> run(const job& wanted) {
        const ex::retry_policy policy{.attempts = attempts_, .delay = 100ms, .factor = 2, .max_delay = 5s};
        std::string verdict = " done\n";
        try {
            co_await ex::retry([&] { return attempt(wanted); }, policy, is_job_failure);
        } catch (const job_failure&) {
            verdict = " failed\n";
            ++failures_;
        }
        co_await print(wanted.label + verdict);
    }

    ex::task<> attempt(const job& wanted) {
        asio::readable_pipe output(io_.get_executor());
        process::process shell = launch(wanted.command, output);
        const auto kill_group = [group = shell.id()] { ::kill(-group, SIGKILL); };

        // Killing the group closes the pipe, so what it wrote before that is still shown.
        auto running =
            ex::as_result(shell.async_wait(ex::use_sender) | ex::timeout(limit_)) | ex::finally(kill_group);
        std::string trouble = "timed out";
        try {
            auto showing = show_output(output, wanted.label) | ex::timeout(limit_ + output_grace);
            const auto exit = co_await ex::when_all(std::move(running), std::move(showing));
            co_await ex::check_stop();
            (void)exit.value();
            const int status = shell.native_exit_code();
            if (status == 0) co_return;
            trouble = WIFEXITED(status) ? "exited with " + std::to_string(WEXITSTATUS(status))
                                        : "was killed by signal " + std::to_string(WTERMSIG(status));
        } catch (const ex::timeout_error&) {  // NOLINT(bugprone-empty-catch): `trouble` says so
        }
        co_await print(wanted.label + ' ' + trouble + '\n');
        throw job_failure(trouble);
    }

    /// The command is one argument of the shell, so nothing is pasted into it. Its stderr joins its stdout.
    process::process launch(const std::string& command, asio::readable_pipe& output) {
        asio::writable_pipe far_end(io_.get_executor());
        asio::connect_pipe(output, far_end);
        const std::vector<std::string> words{"-c", "--", command};
        const int sink = far_end.native_handle();
        return process::process(io_.get_executor(), "/bin/sh", words,
                                process::process_stdio{nullptr, sink, sink}, in_own_group{});
    }

    static bool is_job_failure(const std::exception_ptr& error) {
        try {
            std::rethrow_exception(error);
        } catch (const job_failure&) {
            return true;
        } catch (...) {
            return false;
        }
    }

    int at_once_;
    std::chrono::milliseconds limit_;
    int attempts_;
    int failures_ = 0;  // only the I/O thread touches it
    ex::asio_thread io_;
};

/// All of the file is read first, so that a bad one runs nothing.
std::vector<job> read_jobs(const std::string& path) {
    line_reader file(path);
    std::vector<job> jobs;
    while (std::optional<std::string> command = file.read()) {
        if (jobs.size() == most_jobs) throw std::runtime_error(path + ": has more than 100000 commands");
        jobs.push_back({"job " + std::to_string(jobs.size() + 1), std::move(*command)});
    }
    return jobs;
}

}  // namespace

int main(int count, char** words) {
    (void)std::signal(SIGPIPE, SIG_IGN);  // so that a closed output is an error, which kills the jobs
    try {
        arguments given(count, words);
        runner jobs(given);
        const std::optional<int> failures = jobs.run_all(read_jobs(given.rest(1)[0]));
        if (!failures) std::cerr << "job_runner: interrupted\n";
        return !failures ? 130 : *failures != 0 ? 1 : 0;
    } catch (const usage_error& error) {
        std::cerr << "job_runner: " << error.what() << '\n' << usage;
    } catch (const std::exception& error) {
        std::cerr << "job_runner: " << error.what() << '\n';
    }
    return 2;
}
