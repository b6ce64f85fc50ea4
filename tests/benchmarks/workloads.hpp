// What ex and its peers are all asked to do, so that only the scheduling differs.
#pragma once

#include <chrono>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <thread>
#include <vector>

#include <benchmark/benchmark.h>

namespace bench {

/// The --threads argument: how many threads each runtime may use for the work.
inline int threads = 2;

inline constexpr int fan_width = 8;
inline constexpr int spawned_jobs = 100'000;
inline constexpr int pending_timers = 100'000;
inline constexpr int fib_depth = 24;
inline constexpr int awaits_per_task = 10'000;
inline constexpr int short_length = 16'384;
inline constexpr int uneven_length = 2'048;

constexpr std::int64_t fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
inline constexpr std::int64_t fib_answer = fibonacci(fib_depth);
inline constexpr std::int64_t fib_calls = (2 * fibonacci(fib_depth + 1)) - 1;

/// From one to two hours, in no order.
inline std::chrono::milliseconds timer_delay(std::size_t index) {
    return std::chrono::hours(1) + std::chrono::milliseconds(index * 7'919 % 3'600'000);
}

inline void brighten(float* pixels, int begin, int end) {
    for (int index = begin; index < end; ++index) pixels[index] += 1.0F;
}

/// Takes time in proportion to `row`.
inline double uneven_row(int row) {
    double estimate = 1;
    for (int step = 0; step < row; ++step) estimate = std::sqrt(estimate + row);
    return estimate;
}

/// Times `run`, which does `units` units of work and says whether it got the right answer.
template <class Run>
void measure(benchmark::State& state, std::int64_t units, Run run) {
    for ([[maybe_unused]] auto iteration : state) {
        if (!run()) {
            state.SkipWithError("wrong result");
            break;
        }
    }
    state.SetItemsProcessed(state.iterations() * units);
}

/// `parallel_for(pixels)` brightens short_length pixels.
template <class ParallelFor>
void measure_short_loop(benchmark::State& state, ParallelFor parallel_for) {
    std::vector<float> pixels(short_length);
    measure(state, 1, [&] {
        const float before = pixels.front();
        parallel_for(pixels.data());
        return pixels.front() == before + 1.0F;
    });
}

/// `parallel_for(rows)` stores uneven_row(i) in each of uneven_length rows.
template <class ParallelFor>
void measure_uneven_loop(benchmark::State& state, ParallelFor parallel_for) {
    std::vector<double> rows(uneven_length);
    const double last = uneven_row(uneven_length - 1);
    measure(state, uneven_length, [&] {
        rows.back() = 0;
        parallel_for(rows.data());
        return rows.back() == last;
    });
}

/// `spawn_all(done)` sets each flag in a job of its own, and waits for them.
template <class SpawnAll>
void measure_spawn(benchmark::State& state, std::int64_t jobs, SpawnAll spawn_all) {
    measure(state, jobs, [&] {
        std::vector<unsigned char> done(static_cast<std::size_t>(jobs));
        spawn_all(done);
        std::int64_t total = 0;
        for (const unsigned char flag : done) total += flag;
        return total == jobs;
    });
}

/// `run_one_job()` hands a job to another thread and waits for it. That happens once a millisecond.
template <class RunOneJob>
void measure_light_load(benchmark::State& state, RunOneJob run_one_job) {
    run_one_job();  // so that the threads exist
    measure(state, 1, [&] {
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
        run_one_job();
        return true;
    });
}

/// Registers a benchmark as "workload/runtime". Other threads do the work, so it is timed by the wall clock.
inline benchmark::internal::Benchmark* add(const char* name, void (*function)(benchmark::State&)) {
    return benchmark::RegisterBenchmark(name, function)->UseRealTime();
}

/// This one counts the processor time of all threads, and not the time that passes.
inline void add_light_load(const char* name, void (*function)(benchmark::State&)) {
    benchmark::RegisterBenchmark(name, function)->MeasureProcessCPUTime()->Iterations(200);
}

void add_real_work();
void add_scheduling();
void add_growth();
void add_standard_peers();
void add_tbb_peers();
void add_tbb_real_work();
void add_openmp_peers();
void add_asio_peers();
void add_tcp();

}  // namespace bench
