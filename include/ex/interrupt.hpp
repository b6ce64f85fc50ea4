// Ctrl-C as a stop token. Opt-in, because it is the only header that needs the operating system's own.
#pragma once

#include <csignal>

#ifndef _WIN32
#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdint>
#include <ctime>
#include <system_error>
#include <thread>
#endif

#include <ex/detail/config.hpp>
#include <ex/detail/exceptions.hpp>
#include <ex/detail/process.hpp>
#include <ex/stop/inplace_stop_token.hpp>

namespace ex::detail {

#ifdef _WIN32

/// The C runtime calls the handler on a new thread, having restored the default for the next Ctrl-C.
class interrupt_watcher {
public:
    static inplace_stop_token start() {
        static auto* const source = new inplace_stop_source;  // never freed: Ctrl-C may come during exit
        (void)std::signal(SIGINT, [](int) { source->request_stop(); });
        return source->get_token();
    }
};

#else

/// A signal handler may not take a lock or run stop callbacks, so it only writes a byte to a pipe.
/// A thread that waits for that byte makes the request.
class interrupt_watcher {
public:
    static inplace_stop_token start() {
        int ends[2] = {-1, -1};
        if (::pipe(ends) != 0) fail();
        rollback close_ends([&] {
            ::close(ends[0]);
            ::close(ends[1]);
        });
        make_private(ends[0]);
        make_private(ends[1]);

        static auto* const source = new inplace_stop_source;  // never freed: a signal may come during exit
        detail::keep_loaded(&on_signal);
        std::thread([read_end = ends[0]] {
            if (wait_for_byte(read_end)) source->request_stop();
        }).detach();
        close_ends.dismiss();

        write_end = ends[1];
        owner = ::getpid();
        struct sigaction action = {};
        action.sa_handler = &on_signal;
        action.sa_flags = SA_RESTART;
        sigemptyset(&action.sa_mask);
        for (const int signal : {SIGINT, SIGTERM}) ::sigaction(signal, &action, nullptr);
        return source->get_token();
    }

private:
    /// One interrupt can arrive twice: timeout(1) signals its child and then its process group.
    static constexpr std::int64_t echo_nanoseconds = 100'000'000;

    [[noreturn]] static void fail() {
        detail::throw_exception(std::system_error(errno, std::generic_category(), "ex::interrupt_token"));
    }

    /// Keeps a descriptor from the programs that this one runs, and out of a closed stdout's place.
    static void make_private(int& descriptor) {
        const int moved = ::fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        if (moved < 0) fail();
        ::close(descriptor);
        descriptor = moved;
    }

    static bool wait_for_byte(int read_end) noexcept {
        for (char byte = 0;;) {
            const ssize_t count = ::read(read_end, &byte, 1);
            if (count >= 0 || errno != EINTR) return count == 1;
        }
    }

    [[noreturn]] static void die_of(int signal) noexcept {
        sigset_t blocked;
        sigemptyset(&blocked);
        sigaddset(&blocked, signal);
        (void)std::signal(signal, SIG_DFL);
        ::pthread_sigmask(SIG_UNBLOCK, &blocked, nullptr);
        (void)std::raise(signal);
        // The first process of a container is not killed by a signal. This is the status that a shell gives.
        ::_exit(128 + signal);
    }

    // Uses only lock-free atomics and calls that POSIX lists as async-signal-safe.
    static void on_signal(int signal) noexcept {
        const int saved_errno = errno;
        timespec time = {};
        ::clock_gettime(CLOCK_MONOTONIC, &time);
        const std::int64_t now = std::int64_t{time.tv_sec} * 1'000'000'000 + time.tv_nsec;

        std::int64_t first = -1;
        bool handled = false;
        if (::getpid() == owner) {  // a forked child has no thread to wake
            handled = first_signal.compare_exchange_strong(first, now) ? ::write(write_end, "", 1) == 1
                                                                       : now - first < echo_nanoseconds;
        }
        if (!handled) die_of(signal);
        errno = saved_errno;
    }

    static inline std::atomic<int> write_end = -1;
    static inline std::atomic<pid_t> owner = 0;
    static inline std::atomic<std::int64_t> first_signal = -1;
};

#endif

}  // namespace ex::detail

namespace ex {

/// A token that is stopped by Ctrl-C (SIGINT) or SIGTERM; a second such signal ends the process.
///
///     auto result = ex::sync_wait(work, ex::interrupt_token());  // empty if interrupted
///
/// The first call replaces the handlers of both signals, and every call gives the same token. Stop
/// callbacks run on an ordinary thread, not in the handler. Throws std::system_error if that thread or its
/// pipe cannot be made.
[[nodiscard]] EX_PROCESS_WIDE inline inplace_stop_token interrupt_token() {
    static const inplace_stop_token token = detail::interrupt_watcher::start();
    return token;
}

}  // namespace ex
