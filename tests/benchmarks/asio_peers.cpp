// The workloads on Asio's thread pool.
#include <cstddef>
#include <system_error>
#include <vector>

#include <asio/post.hpp>
#include <asio/steady_timer.hpp>
#include <asio/thread_pool.hpp>

#include "hand_off.hpp"
#include "workloads.hpp"

namespace bench {
namespace {

void hand_off(benchmark::State& state, int width) {
    asio::thread_pool workers(static_cast<std::size_t>(threads));
    measure_hand_off(state, width, [&](auto job) { asio::post(workers, job); });
}

// In these two, joining the pool is the wait. Starting its threads is a small part of so many jobs.

void spawn(benchmark::State& state) {
    measure_spawn(state, spawned_jobs, [](std::vector<unsigned char>& done) {
        asio::thread_pool workers(static_cast<std::size_t>(threads));
        for (unsigned char& flag : done) asio::post(workers, [&flag] { flag = 1; });
        workers.join();
    });
}

void timers(benchmark::State& state) {
    measure_spawn(state, pending_timers, [](std::vector<unsigned char>& done) {
        asio::thread_pool workers(static_cast<std::size_t>(threads));
        std::vector<asio::steady_timer> pending;
        pending.reserve(done.size());
        for (std::size_t index = 0; index < done.size(); ++index) {
            pending.emplace_back(workers, timer_delay(index))
                .async_wait([&flag = done[index]](std::error_code error) { flag = error ? 1 : 0; });
        }
        for (asio::steady_timer& timer : pending) timer.cancel();
        workers.join();
    });
}

}  // namespace

void add_asio_peers() {
    add("round trip/Asio", [](benchmark::State& state) { hand_off(state, 1); });
    add("fan-out of 8/Asio", [](benchmark::State& state) { hand_off(state, fan_width); });
    add("spawn/Asio", spawn);
    add("set and cancel a timer/Asio", timers);
}

}  // namespace bench
