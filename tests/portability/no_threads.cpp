// A pool's threads as the system sees them, and what happens when it refuses one.
// Linux only: a limit on address space leaves no room for more stacks.
#include <ex/execution.hpp>
#include <ex/interop/blocking.hpp>

#include <sys/resource.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <fstream>
#include <string>
#include <system_error>
#include <thread>

#include "support/expect.hpp"
#include "support/threads.hpp"

namespace {

constexpr rlim_t less_than_a_stack = 256;  // kilobytes

long status_of(const std::string& field) {
    std::ifstream status{"/proc/self/status"};
    long value = 0;
    for (std::string word; status >> word;) {
        if (word == field) status >> value;
    }
    return value;
}

void allow_more_memory(rlim_t kilobytes) {
    rlimit limit{};
    getrlimit(RLIMIT_AS, &limit);
    limit.rlim_cur = (static_cast<rlim_t>(status_of("VmSize:")) + kilobytes) * 1024;
    test::expect(setrlimit(RLIMIT_AS, &limit) == 0, "the limit can be set");
}

void allow_any_memory() {
    rlimit limit{};
    getrlimit(RLIMIT_AS, &limit);
    limit.rlim_cur = limit.rlim_max;
    test::expect(setrlimit(RLIMIT_AS, &limit) == 0, "the limit can be lifted");
}

template <class Work>
void spawn_on(ex::thread_pool& pool, ex::simple_counting_scope& scope, Work work) {
    ex::spawn(ex::schedule(pool.get_scheduler()) | ex::then([work]() noexcept { work(); }),
              scope.get_token());
}

void a_refused_thread_is_tried_again() {
    ex::thread_pool pool{1};
    ex::simple_counting_scope scope;
    ex::channel<int> gate{0};
    std::atomic<bool> is_blocking{false};
    spawn_on(pool, scope, [&] {
        allow_more_memory(less_than_a_stack);
        is_blocking = true;
        ex::sync_wait(gate.next());
    });
    test::eventually([&] { return is_blocking.load(); });
    spawn_on(pool, scope, [&] { gate.close(); });
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    test::expect(status_of("Threads:") == 2, "the blocked worker is refused a thread");
    allow_any_memory();
    ex::sync_wait(scope.join());
}

void a_blocking_call_with_no_thread_fails() {
    allow_more_memory(less_than_a_stack);
    const auto call = ex::blocking([] { return true; }) | ex::upon_error([](auto) { return false; });
    test::expect(ex::sync_wait(call) == std::tuple{false}, "it is an error, and not a hang");
    allow_any_memory();
}

void blocking_has_a_limit_and_leaves_no_threads() {
    constexpr std::size_t limit = ex::thread_pool::max_blocked;
    // So many stacks of the usual size would not fit in 32 bits.
    ex::thread_pool pool{{.workers = 1, .stack_size = sizeof(void*) == 4 ? 128 * 1024 : 0}};
    ex::simple_counting_scope scope;
    ex::channel<int> gate{0};
    std::atomic<std::size_t> started{0}, refused{0};
    const auto wait = ex::just() | ex::then([&] { ++started; }) | ex::let_value([&] { return gate.next(); });
    for (std::size_t job = 0; job < limit + 3; ++job) {
        spawn_on(pool, scope, [&] {
            try {
                ex::sync_wait(wait);
            } catch (const std::system_error& error) {
                test::expect(std::string(error.what()).find(std::to_string(limit)) != std::string::npos,
                             "the error names the limit");
                if (++refused == 3) gate.close();
            }
        });
    }
    ex::sync_wait(scope.join());
    test::expect(started == limit && refused == 3, "past the limit, sync_wait throws and starts nothing");
    test::expect(test::eventually([] { return status_of("Threads:") == 2; }), "spare threads end");
}

void a_pool_that_cannot_start_throws() {
    allow_more_memory(200 * 1024);
    bool threw = false;
    try {
        const ex::thread_pool too_large{60'000};
    } catch (const std::system_error&) {
        threw = true;
    } catch (const std::bad_alloc&) {
        threw = true;
    }
    test::expect(threw, "the constructor throws");
    test::expect(test::eventually([] { return status_of("Threads:") == 1; }), "it leaves no thread behind");

    ex::thread_pool pool{2};
    test::expect(ex::sync_wait(ex::starts_on(pool.get_scheduler(), ex::just(1))) == std::tuple{1},
                 "a smaller pool works");
    allow_any_memory();
}

}  // namespace

int main() {
    a_blocking_call_with_no_thread_fails();  // these two first, before the C library has stacks to use again
    a_refused_thread_is_tried_again();
    a_pool_that_cannot_start_throws();
    blocking_has_a_limit_and_leaves_no_threads();
}
