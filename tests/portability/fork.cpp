// fork copies no threads. A child can still use the process-wide pool, and can always exit.
#include <ex/execution.hpp>
#include <ex/inspect.hpp>
#include <ex/interop/blocking.hpp>

#include <atomic>
#include <chrono>
#include <csignal>
#include <memory>
#include <thread>

#include "support/child_process.hpp"

namespace {

using namespace std::chrono_literals;
using test::expect, test::in_a_child;

ex::task<int> sleep_and_count() {
    std::atomic<int> count{0};
    co_await (ex::sleep_for(100us) | ex::timeout(1h));
    auto loop = ex::just() | ex::bulk(ex::par, 10, [&](int) { ++count; });
    co_await std::move(loop);
    co_return co_await ex::blocking([&] { return count.load(); });
}

void use(const ex::parallel_scheduler& scheduler) {
    expect(ex::sync_wait(ex::starts_on(scheduler, sleep_and_count())) == std::tuple(10), "the pool works");
}

/// Traces and callbacks have locks that belong to the whole process.
void take_process_locks() {
    ex::trace trace(1);
    const auto copy_and_call = [](const ex::callback<>& done) { ex::callback<>{done}(); };
    expect(ex::sync_wait(ex::from_callback(copy_and_call) | ex::traced(trace)).has_value(),
           "the callback works");
}

}  // namespace

int main() {
    const ex::parallel_scheduler from_before = ex::get_parallel_scheduler();
    use(from_before);
    expect(in_a_child([&] { use(from_before); }) == 0, "a scheduler from before the fork works");

    std::atomic<bool> is_over{false};
    std::thread load{[&] {
        while (!is_over) use(from_before);
    }};
    for (int round = 0; round < 30; ++round) {
        expect(in_a_child([] { use(ex::get_parallel_scheduler()); }) == 0, "so does one from a busy pool");
    }
    std::thread locker{[&] {
        while (!is_over) take_process_locks();
    }};
    for (int round = 0; round < 100; ++round)
        expect(in_a_child(take_process_locks) == 0, "no lock is left held");
    is_over = true;
    load.join();
    locker.join();

    const auto from_worker = ex::then([&] { return in_a_child([&] { use(from_before); }); });
    expect(ex::sync_wait(ex::schedule(from_before) | from_worker) == std::tuple(0), "a worker may fork");

    auto own = std::make_unique<ex::thread_pool>(2);
    expect(in_a_child([&] { own.reset(); }) == 0, "a child can destroy a pool that it inherited");
    expect(in_a_child([&] { ex::sync_wait(ex::schedule(own->get_scheduler())); }) == -SIGABRT,
           "to use it is an error, and not a hang");
}
