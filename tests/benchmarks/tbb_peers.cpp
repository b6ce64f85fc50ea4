// The workloads on oneTBB.
#include <cstdint>
#include <future>
#include <memory>
#include <vector>

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include "hand_off.hpp"
#include "tbb_limit.hpp"
#include "workloads.hpp"

namespace bench {
namespace {

void hand_off(benchmark::State& state, int width) {
    const auto limit = limit_to(threads + 1);
    tbb::task_arena workers(threads, 0);
    measure_hand_off(state, width, [&](auto job) { workers.enqueue(job); });
}

std::int64_t fork_join(int n) {
    if (n < 2) return n;
    tbb::task_group children;
    std::int64_t forked = 0;
    children.run([&forked, n] { forked = fork_join(n - 1); });
    const std::int64_t here = fork_join(n - 2);
    children.wait();
    return forked + here;
}

}  // namespace

void add_tbb_peers() {
    add("round trip/oneTBB", [](benchmark::State& state) { hand_off(state, 1); });
    add("fan-out of 8/oneTBB", [](benchmark::State& state) { hand_off(state, fan_width); });
    add_light_load("light load/oneTBB", [](benchmark::State& state) {
        const auto limit = limit_to(threads + 1);
        tbb::task_arena workers(threads, 0);
        measure_light_load(state, [&workers] {
            const auto done = std::make_shared<std::promise<void>>();
            workers.enqueue([done] { done->set_value(); });
            done->get_future().wait();
        });
    });
    add("spawn/oneTBB", [](benchmark::State& state) {
        const auto limit = limit_to(threads);
        measure_spawn(state, spawned_jobs, [](std::vector<unsigned char>& done) {
            tbb::task_group jobs;
            for (unsigned char& flag : done) jobs.run([&flag] { flag = 1; });
            jobs.wait();
        });
    });
    add("recursive fork-join/oneTBB", [](benchmark::State& state) {
        const auto limit = limit_to(threads);
        measure(state, fib_calls, [] { return fork_join(fib_depth) == fib_answer; });
    });
    add("short loop/oneTBB", [](benchmark::State& state) {
        const auto limit = limit_to(threads);
        measure_short_loop(state, [](float* pixels) {
            using range = tbb::blocked_range<int>;
            tbb::parallel_for(range(0, short_length),
                              [pixels](const range& part) { brighten(pixels, part.begin(), part.end()); });
        });
    });
    add("uneven loop/oneTBB", [](benchmark::State& state) {
        const auto limit = limit_to(threads);
        measure_uneven_loop(state, [](double* rows) {
            tbb::parallel_for(0, uneven_length, [rows](int row) { rows[row] = uneven_row(row); });
        });
    });
}

}  // namespace bench
