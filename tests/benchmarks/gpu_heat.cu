// Heat diffusion through ex, beside the same kernel launched by hand on a stream. `.ci/gpu` runs it.
#include <ex/cuda.hpp>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <vector>

#include "../../examples/cuda/heat.hpp"

constexpr int rounds = 2'000;
constexpr int runs = 11;

__global__ void by_hand(int cells, heat::step step) {
    const int cell = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
    if (cell < cells) step(cell);
}

/// False if the two ways give different plates.
bool compare(ex::cuda_context& gpu, cudaStream_t stream, int side) {
    const std::vector<float> cold = heat::cold_plate(side);
    const ex::cuda_array<float> plate(gpu, cold.size());
    const ex::cuda_array<float> spare(gpu, cold.size());
    const auto through_ex = [&] {
        ex::sync_wait(heat::diffuse(gpu.get_scheduler(), plate.data(), spare.data(), side, rounds));
    };
    const auto launched_by_hand = [&] {
        const int cells = side * side;
        const int blocks = (cells + 255) / 256;
        for (int round = 0; round < rounds; ++round) {
            by_hand<<<blocks, 256, 0, stream>>>(cells, {plate.data(), spare.data(), side});
            by_hand<<<blocks, 256, 0, stream>>>(cells, {spare.data(), plate.data(), side});
        }
        ex::check_cuda(cudaGetLastError(), "launching by hand");
        ex::check_cuda(cudaStreamSynchronize(stream), "running by hand");
    };

    struct way {
        std::vector<double> milliseconds;
        std::vector<float> result;

        double median() {
            std::sort(milliseconds.begin(), milliseconds.end());
            return milliseconds[milliseconds.size() / 2];
        }
    } ours{{}, cold}, theirs{{}, cold};
    const auto measure = [&](way& record, const auto& run) {
        ex::sync_wait(ex::schedule(gpu.get_scheduler()) | ex::copy_to_device(cold, plate.span()));
        const auto began = std::chrono::steady_clock::now();
        run();
        record.milliseconds.push_back(
            std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - began).count());
        ex::sync_wait(ex::schedule(gpu.get_scheduler()) | ex::copy_to_host(plate.span(), record.result));
    };
    for (int run = 0; run < runs; ++run) {
        measure(ours, through_ex);
        measure(theirs, launched_by_hand);
    }
    std::printf("%5d %10.2f %12.2f %7.3f\n", side, ours.median(), theirs.median(),
                ours.median() / theirs.median());
    return ours.result == theirs.result;
}

int main() {
    if (int devices = 0; cudaGetDeviceCount(&devices) != cudaSuccess) {
        std::puts("skipped: there is no GPU");
        return 77;
    }
    ex::cuda_context gpu;
    cudaStream_t stream = nullptr;
    ex::check_cuda(cudaStreamCreate(&stream), "creating a stream");
    std::printf("The median of %d runs of %d kernels. The aim is a ratio of at most 1.05.\n", runs,
                2 * rounds);
    std::puts(" side    ex (ms) by hand (ms)   ratio");
    for (const int side : {256, 1'024, 4'096}) {
        if (compare(gpu, stream, side)) continue;
        std::puts("The results differ.");
        return 1;
    }
    ex::check_cuda(cudaStreamDestroy(stream), "destroying a stream");
}
