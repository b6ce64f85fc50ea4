// A scheduler says where work runs. Here a result goes out to a pool and comes back to the main thread.

#include <cstddef>
#include <iostream>
#include <thread>
#include <utility>
#include <vector>

#include <ex/execution.hpp>

int main() {
    const std::thread::id main_thread = std::this_thread::get_id();
    const auto say = [&](const char* step) {
        std::cout << step << (std::this_thread::get_id() == main_thread ? " on main\n" : " on the pool\n");
    };

    ex::thread_pool pool{2};
    ex::run_loop loop;

    const auto allocate = [&] {
        say("allocating");
        return std::vector<std::size_t>(1000);
    };
    const auto square = [](std::size_t i, std::vector<std::size_t>& squares) { squares[i] = i * i; };
    const auto show = [&](const std::vector<std::size_t>& squares) {
        say("showing");
        std::cout << "the last square is " << squares.back() << '\n';
    };

    auto compute = ex::schedule(pool.get_scheduler()) | ex::then(allocate) | ex::bulk(ex::par, 1000U, square);
    auto work = std::move(compute) | ex::continues_on(loop.get_scheduler()) | ex::then(show);

    // The main thread is the loop's, as in a program with a window, so another thread does the waiting.
    std::thread waiter([&] {
        ex::sync_wait(std::move(work));
        loop.finish();
    });
    loop.run();
    waiter.join();
}
