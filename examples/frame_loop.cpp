// A frame loop that loads its assets in the background, urgent ones first, and never waits for them.

#include <chrono>
#include <cstddef>
#include <exception>
#include <iostream>
#include <numeric>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include <ex/execution.hpp>

namespace {

using namespace std::chrono_literals;

struct asset {
    std::string name;
    ex::priority urgency;
    std::size_t size;
};

/// Stands for work that takes too long to do within a frame.
std::vector<int> decode(const asset& wanted) {
    if (wanted.size == 0) throw std::runtime_error("the file is empty");
    std::vector<int> pixels(wanted.size);
    std::iota(pixels.begin(), pixels.end(), 0);
    return pixels;
}

/// Only the frame loop's thread touches this, so it needs no lock.
struct scene {
    std::vector<std::vector<int>> textures;
    bool is_loading = true;
};

std::string text_of(const std::exception_ptr& error) {
    try {
        std::rethrow_exception(error);
    } catch (const std::exception& thrown) {
        return thrown.what();
    }
}

/// Decodes on the pool, and hands the result to the scene between two frames.
auto load(const asset& wanted, ex::thread_pool& pool, ex::run_loop& frames, scene& world) {
    return ex::schedule(pool.get_scheduler(wanted.urgency)) | ex::then([&] { return decode(wanted); }) |
           ex::continues_on(frames.get_scheduler()) | ex::then([&](std::vector<int> pixels) {
               world.textures.push_back(std::move(pixels));
               std::cout << "loaded " << wanted.name << '\n';
           }) |
           ex::upon_error([&](const std::exception_ptr& error) {
               std::cout << "could not load " << wanted.name << ": " << text_of(error) << '\n';
           });
}

/// Stands for drawing the scene as it is, and waiting for the display.
void draw(const scene& /*world*/) { ex::sync_wait(ex::sleep_for(16ms)); }

}  // namespace

int main() {
    const std::vector<asset> level{
        {"distant hills", ex::priority::low, 2'000'000},
        {"trees", ex::priority::normal, 1'000'000},
        {"birds", ex::priority::low, 0},
        {"player", ex::priority::high, 1'000'000},
        {"ground", ex::priority::high, 1'000'000},
    };
    scene world;
    ex::run_loop frames;
    ex::thread_pool pool({.workers = 1, .name = "loader"});
    ex::counting_scope scope;

    const auto load_one = [&](const asset& wanted) { return load(wanted, pool, frames, world); };
    const auto finish = [&](auto&&...) noexcept { world.is_loading = false; };
    ex::spawn(ex::starts_on(pool.get_scheduler(), ex::for_each(level, level.size(), load_one)) |
                  ex::continues_on(frames.get_scheduler()) | ex::then(finish) | ex::upon_error(finish) |
                  ex::upon_stopped(finish),
              scope.get_token());

    while (world.is_loading) {
        frames.poll();
        draw(world);
    }
    ex::sync_wait(scope.join());
    std::cout << world.textures.size() << " of " << level.size() << " assets are in the scene\n";
}
