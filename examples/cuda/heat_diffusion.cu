// Runs one pipeline on a pool and on a GPU, and compares the results.
//
//     nvcc -std=c++20 --extended-lambda -arch=native -O2 -I include examples/cuda/heat_diffusion.cu
//
// It exits with 0 if they agree, 1 if they do not or the GPU fails, and 77 if there is no GPU.
#include <ex/cuda.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <iostream>
#include <optional>
#include <vector>

#include "heat.hpp"

constexpr int side = 64;
constexpr int rounds = 200;

std::vector<float> on_pool() {
    ex::thread_pool pool;
    std::vector<float> plate = heat::cold_plate(side);
    std::vector<float> spare(plate.size());
    ex::sync_wait(heat::diffuse(pool.get_scheduler(), plate.data(), spare.data(), side, rounds));
    return plate;
}

std::vector<float> on_gpu(ex::cuda_context& gpu) {
    std::vector<float> result = heat::cold_plate(side);
    const ex::cuda_array<float> plate(gpu, result.size());
    const ex::cuda_array<float> spare(gpu, result.size());
    const auto work = heat::diffuse(gpu.get_scheduler(), plate.data(), spare.data(), side, rounds);
    ex::sync_wait(ex::schedule(gpu.get_scheduler()) | ex::copy_to_device(result, plate.span()) |
                  ex::cuda_enqueue(work) | ex::copy_to_host(plate.span(), result));
    return result;
}

int main() {
    const std::vector<float> expected = on_pool();
    std::cout << "On the pool, ten cells from the hot edge: " << std::lround(expected[side * side / 2 + 10])
              << " degrees\n";

    std::optional<ex::cuda_context> gpu;
    try {
        const std::vector<float> actual = on_gpu(gpu.emplace());
        // A GPU may round differently, so the last digits need not match.
        const auto is_close = [](float a, float b) { return std::abs(a - b) < 0.001F; };
        const bool agree = std::equal(actual.begin(), actual.end(), expected.begin(), is_close);
        std::cout << (agree ? "The GPU agrees in every cell\n" : "The GPU disagrees\n");
        return agree ? 0 : 1;
    } catch (const ex::cuda_error& error) {
        std::cout << (gpu ? "The GPU failed: " : "The GPU was skipped: ") << error.what() << '\n';
        return gpu ? 1 : 77;
    }
}
