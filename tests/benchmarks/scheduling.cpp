// The cost of getting work onto threads and results back, on ex.
#include <cstdint>
#include <tuple>
#include <vector>

#include <ex/execution.hpp>

#include "workloads.hpp"

namespace bench {
namespace {

using pool_scheduler = ex::thread_pool::scheduler_type;

void ready_pipeline(benchmark::State& state) {
    int input = 20;
    measure(state, 1, [&] {
        benchmark::DoNotOptimize(input);
        auto work = ex::just(input) | ex::then([](int value) { return value + 1; }) |
                    ex::let_value([](int value) { return ex::just(value * 2); });
        return ex::sync_wait(work) == std::tuple(42);
    });
}

auto one_job(pool_scheduler workers) {
    return ex::schedule(workers) | ex::then([] { return 1; });
}

void round_trip(benchmark::State& state) {
    ex::thread_pool pool{threads};
    measure(state, 1, [&] { return ex::sync_wait(one_job(pool.get_scheduler())) == std::tuple(1); });
}

void light_load(benchmark::State& state) {
    ex::thread_pool pool{threads};
    measure_light_load(state, [&pool] { ex::sync_wait(one_job(pool.get_scheduler())); });
}

void fan_out(benchmark::State& state) {
    ex::thread_pool pool{threads};
    const auto job = one_job(pool.get_scheduler());
    const auto total = ex::when_all(job, job, job, job, job, job, job, job) |
                       ex::then([](auto... ones) { return (ones + ...); });
    measure(state, 1, [&] { return ex::sync_wait(total) == std::tuple(fan_width); });
}

void spawn(benchmark::State& state, std::int64_t jobs) {
    ex::thread_pool pool{threads};
    measure_spawn(state, jobs, [workers = pool.get_scheduler()](std::vector<unsigned char>& done) {
        ex::simple_counting_scope scope;
        for (unsigned char& flag : done) {
            ex::spawn(ex::schedule(workers) | ex::then([&flag]() noexcept { flag = 1; }), scope.get_token());
        }
        ex::sync_wait(scope.join());
    });
}

ex::task<std::int64_t> fork_join(pool_scheduler workers, int n) {
    if (n < 2) co_return n;
    const auto [forked, here] =
        co_await ex::when_all(ex::starts_on(workers, fork_join(workers, n - 1)), fork_join(workers, n - 2));
    co_return forked + here;
}

void recursion(benchmark::State& state) {
    ex::thread_pool pool{threads};
    const pool_scheduler workers = pool.get_scheduler();
    measure(state, fib_calls, [&] {
        return ex::sync_wait(ex::starts_on(workers, fork_join(workers, fib_depth))) == std::tuple(fib_answer);
    });
}

ex::task<int> successor(int value) { co_return value + 1; }

ex::task<int> count_by_awaiting() {
    int count = 0;
    while (count < awaits_per_task) count = co_await successor(count);
    co_return count;
}

void await_task(benchmark::State& state) {
    measure(state, awaits_per_task,
            [] { return ex::sync_wait(count_by_awaiting()) == std::tuple(awaits_per_task); });
}

void short_loop(benchmark::State& state) {
    ex::thread_pool pool{threads};
    measure_short_loop(state, [workers = pool.get_scheduler()](float* pixels) {
        const auto chunk = [pixels](int begin, int end) { brighten(pixels, begin, end); };
        ex::sync_wait(ex::schedule(workers) | ex::bulk_chunked(ex::par, short_length, chunk));
    });
}

void uneven_loop(benchmark::State& state) {
    ex::thread_pool pool{threads};
    measure_uneven_loop(state, [workers = pool.get_scheduler()](double* rows) {
        const auto one_row = [rows](int row) { rows[row] = uneven_row(row); };
        ex::sync_wait(ex::schedule(workers) | ex::bulk(ex::par, uneven_length, one_row));
    });
}

}  // namespace

void add_scheduling() {
    add("uneven loop/ex", uneven_loop);
    add("short loop/ex", short_loop);
    add("recursive fork-join/ex", recursion);
    add("ready pipeline/ex", ready_pipeline);
    add("round trip/ex", round_trip);
    add("fan-out of 8/ex", fan_out);
    add("spawn/ex", [](benchmark::State& state) { spawn(state, spawned_jobs); });
    add("spawn, 10 times as many/ex", [](benchmark::State& state) { spawn(state, 10L * spawned_jobs); });
    add("await a task/ex", await_task);
    add_light_load("light load/ex", light_load);
}

}  // namespace bench
