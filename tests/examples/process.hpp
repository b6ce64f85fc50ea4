// Runs an example as a child process, as a user's shell would. POSIX only.
#pragma once

#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <source_location>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

namespace driver {

inline int failures = 0;

/// Counts a failure and goes on. `main` returns `driver::exit_status()`.
inline void expect(bool holds, std::string_view what,
                   std::source_location where = std::source_location::current()) {
    if (holds) return;
    ++failures;
    std::cerr << where.file_name() << ':' << where.line() << ": failed: " << what << '\n';
}

inline int exit_status() { return failures == 0 ? 0 : 1; }

inline bool contains(std::string_view text, std::string_view part) {
    return text.find(part) != std::string_view::npos;
}

inline void write_file(const std::filesystem::path& path, std::string_view bytes) {
    std::filesystem::create_directories(path.parent_path());
    std::ofstream(path, std::ios::binary) << bytes;
}

struct outcome {
    int status = 0;  ///< the exit status, or minus the number of the signal that killed it
    std::string out;
    std::string err;
    long peak_kilobytes = 0;

    [[nodiscard]] std::string describe() const {
        return "status " + std::to_string(status) + ", stdout [" + out + "], stderr [" + err + "]";
    }
};

struct options {
    bool terminal = false;            ///< stderr is a terminal
    void (*before_exec)() = nullptr;  ///< runs in the child
};

/// A running child whose stdout and stderr are collected. It is killed if it outlives this object.
class process {
public:
    explicit process(std::vector<std::string> command, options how = {}) {
        int out[2] = {-1, -1};
        int err[2] = {-1, -1};
        require(::pipe(out) == 0);
        if (how.terminal) {
            err[0] = ::posix_openpt(O_RDWR | O_NOCTTY);
            require(err[0] >= 0 && ::grantpt(err[0]) == 0 && ::unlockpt(err[0]) == 0);
            const char* name = ::ptsname(err[0]);
            require(name != nullptr);
            err[1] = ::open(name, O_RDWR | O_NOCTTY);
            require(err[1] >= 0);
        } else {
            require(::pipe(err) == 0);
        }
        const char* emulator = std::getenv("EX_EMULATOR");  // NOLINT(concurrency-mt-unsafe): nothing sets it
        if (emulator != nullptr) command.insert(command.begin(), emulator);
        std::vector<char*> arguments;
        arguments.reserve(command.size() + 1);
        for (std::string& word : command) arguments.push_back(word.data());
        arguments.push_back(nullptr);

        id_ = ::fork();
        require(id_ >= 0);
        if (id_ == 0) {
            ::dup2(out[1], STDOUT_FILENO);
            ::dup2(err[1], STDERR_FILENO);
            for (const int end : {out[0], out[1], err[0], err[1]}) ::close(end);
            if (how.before_exec != nullptr) how.before_exec();
            ::execv(arguments[0], arguments.data());
            std::_Exit(127);
        }
        ::close(out[1]);
        ::close(err[1]);
        streams_[0] = {out[0], POLLIN, 0};
        streams_[1] = {err[0], POLLIN, 0};
    }

    process(process&&) = delete;

    ~process() {
        if (id_ <= 0) return;
        ::kill(id_, SIGKILL);
        ::waitpid(id_, nullptr, 0);
    }

    void signal(int number) { ::kill(id_, number); }

    /// What the child has printed so far.
    [[nodiscard]] const outcome& so_far() const { return result_; }

    /// Reads until stdout or stderr has `text`. False if the child closes both first.
    bool wait_for(std::string_view text) {
        while (!contains(result_.out, text) && !contains(result_.err, text)) {
            if (!read_some()) return false;
        }
        return true;
    }

    outcome finish() {
        while (read_some()) {
        }
        int status = 0;
        rusage usage = {};
        require(::wait4(id_, &status, 0, &usage) == id_);
        id_ = 0;
        result_.status = WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
        result_.peak_kilobytes = usage.ru_maxrss;
#ifdef __APPLE__
        result_.peak_kilobytes /= 1024;
#endif
        return result_;
    }

private:
    static void require(bool succeeded) {
        if (!succeeded) throw std::system_error(errno, std::generic_category());
    }

    bool read_some() {
        if (streams_[0].fd < 0 && streams_[1].fd < 0) return false;
        require(::poll(streams_, 2, -1) > 0);
        drain(streams_[0], result_.out);
        drain(streams_[1], result_.err);
        return true;
    }

    static void drain(pollfd& stream, std::string& text) {
        if (stream.fd < 0 || stream.revents == 0) return;
        char buffer[4096];
        const ssize_t count = ::read(stream.fd, buffer, sizeof buffer);
        if (count > 0) {
            text.append(buffer, static_cast<std::size_t>(count));
        } else {
            ::close(stream.fd);
            stream.fd = -1;
        }
    }

    pid_t id_ = 0;
    pollfd streams_[2] = {};
    outcome result_;
};

inline outcome run(std::vector<std::string> command, options how = {}) {
    return process(std::move(command), how).finish();
}

}  // namespace driver
