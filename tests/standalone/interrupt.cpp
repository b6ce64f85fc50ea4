// ex::interrupt_token(). Signals belong to a whole process, so each case runs in a child of its own.
#include <ex/interrupt.hpp>

#include <atomic>
#include <cassert>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <thread>

namespace {

using namespace std::chrono_literals;

void wait_until_stopped() {
    while (!ex::interrupt_token().stop_requested()) std::this_thread::sleep_for(1ms);
}

template <int Signal>
void a_signal_stops_the_token() {
    const ex::inplace_stop_token token = ex::interrupt_token();
    assert(token == ex::interrupt_token());
    assert(token.stop_possible() && !token.stop_requested());
    (void)std::raise(Signal);
    wait_until_stopped();
}

}  // namespace

#ifdef _WIN32

int main() { a_signal_stops_the_token<SIGINT>(); }

#else

#include <sys/resource.h>
#ifdef __linux__
#include <sched.h>
#endif

#include <cstdio>

#include "support/child_process.hpp"

namespace {

using test::in_a_child;

void callbacks_run_outside_the_handler() {
    std::atomic<std::thread::id> ran_on;
    const ex::inplace_stop_callback callback(ex::interrupt_token(),
                                             [&] { ran_on = std::this_thread::get_id(); });
    (void)std::raise(SIGINT);
    while (ran_on.load() == std::thread::id()) std::this_thread::sleep_for(1ms);
    assert(ran_on.load() != std::this_thread::get_id());
}

void interrupt_twice() {
    a_signal_stops_the_token<SIGINT>();
    std::this_thread::sleep_for(150ms);
    (void)std::raise(SIGINT);
}

void a_forked_child_dies_and_leaves_its_parent_alone() {
    const ex::inplace_stop_token token = ex::interrupt_token();
    assert(in_a_child([] { (void)std::raise(SIGINT); }) == -SIGINT);
    std::this_thread::sleep_for(20ms);
    assert(!token.stop_requested());
}

/// As the first process of a container, which the kernel shields from signals that it has no handler for.
void a_second_signal_ends_process_one() {
#ifdef __linux__
    if (::unshare(CLONE_NEWPID) == 0 || ::unshare(CLONE_NEWUSER | CLONE_NEWPID) == 0) {
        assert(in_a_child(interrupt_twice) == 128 + SIGINT);
        return;
    }
#endif
    (void)std::fputs("left out: this system gives no process a namespace of its own\n", stderr);
}

void closed_standard_streams_stay_closed() {
    ::close(STDIN_FILENO);
    ::close(STDOUT_FILENO);
    (void)ex::interrupt_token();
    assert(::write(STDOUT_FILENO, "x", 1) == -1);
    a_signal_stops_the_token<SIGINT>();
}

void a_failure_is_reported_and_the_next_call_tries_again() {
    // UndefinedBehaviorSanitizer needs descriptors of its own to check a virtual call.
    if (ex::detail::under_address_sanitizer) return;
    rlimit usual = {};
    assert(::getrlimit(RLIMIT_NOFILE, &usual) == 0);
    const rlimit none = {0, usual.rlim_max};
    assert(::setrlimit(RLIMIT_NOFILE, &none) == 0);
    std::error_code why;
    try {
        (void)ex::interrupt_token();
    } catch (const std::system_error& error) {
        why = error.code();
    }
    assert(why == std::errc::too_many_files_open);
    assert(::setrlimit(RLIMIT_NOFILE, &usual) == 0);
    a_signal_stops_the_token<SIGINT>();
}

}  // namespace

int main() {
    assert(in_a_child(a_signal_stops_the_token<SIGINT>) == 0);
    assert(in_a_child(a_signal_stops_the_token<SIGTERM>) == 0);
    assert(in_a_child(callbacks_run_outside_the_handler) == 0);
    assert(in_a_child(interrupt_twice) == -SIGINT);
    assert(in_a_child(a_forked_child_dies_and_leaves_its_parent_alone) == 0);
    // QEMU hangs when such a process is sent a signal that would kill any other.
    if (std::getenv("EX_EMULATOR") == nullptr) assert(in_a_child(a_second_signal_ends_process_one) == 0);
    assert(in_a_child(closed_standard_streams_stay_closed) == 0);
    assert(in_a_child(a_failure_is_reported_and_the_next_call_tries_again) == 0);
}

#endif
