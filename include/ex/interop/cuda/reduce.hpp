// reduce on the GPU. Each pass turns every tile of elements into one sum, until one sum is left.
//
// It uses cub::BlockReduce, which keeps the order of the elements. cub::DeviceReduce does not, and so gives a
// wrong answer for an operation that is only associative.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cub/block/block_reduce.cuh>
#include <ranges>
#include <tuple>
#include <type_traits>

#include <ex/interop/cuda/device_function.hpp>
#include <ex/interop/cuda/stream.hpp>

namespace ex::cuda_detail {

inline constexpr std::size_t tile_size = block_size * elements_per_thread;

/// Each block sums one tile. A pass of one block is the last, and puts `init` in front.
template <class Sum, class Element, class Operation>
__global__ void sum_tiles(const Element* elements, std::size_t count, Sum* sums, Sum init,
                          Operation operation) {
    using block_reduce = cub::BlockReduce<Sum, block_size>;
    __shared__ typename block_reduce::TempStorage shared;

    const Element* tile = elements + blockIdx.x * tile_size;
    const std::size_t left = count - blockIdx.x * tile_size;
    const std::size_t size = left < tile_size ? left : tile_size;
    const std::size_t first = threadIdx.x * elements_per_thread;

    // A thread past the end must still take part. Its sum is not used.
    auto sum = static_cast<Sum>(tile[first < size ? first : 0]);
    for (std::size_t index = first + 1; index < first + elements_per_thread && index < size; ++index) {
        sum = operation(sum, tile[index]);
    }
    const auto threads_with_sums = static_cast<int>((size - 1) / elements_per_thread + 1);
    sum = block_reduce(shared).Reduce(sum, operation, threads_with_sums);
    if (threadIdx.x == 0) sums[blockIdx.x] = gridDim.x == 1 ? operation(init, sum) : sum;
}

/// `count` is not zero.
template <class Sum, class Element, class Operation>
void queue_passes(stream& queue, const Element* elements, std::size_t count, Sum* total, Sum init,
                  const Operation& operation) {
    const std::size_t tiles = (count - 1) / tile_size + 1;
    const auto sum_into = [&](Sum* sums) {
        queue.launch(&sum_tiles<Sum, Element, Operation>, tiles * block_size, block_size, elements, count,
                     sums, init, operation);
    };
    if (tiles == 1) return sum_into(total);
    const scratch<Sum> sums(queue, tiles);
    sum_into(sums.data());
    cuda_detail::queue_passes<Sum, Sum, Operation>(queue, sums.data(), tiles, total, init, operation);
}

/// `Data` is that of ex::reduce's sender.
template <class Data>
struct reduce_step {
    Data data;

    auto operator()(stream& queue, std::tuple<> /*nothing*/) {
        auto [range, init, operation, identity] = data.arguments();
        using sum = std::remove_cvref_t<decltype(init)>;
        static_assert(
            std::ranges::contiguous_range<decltype(range)> && std::is_trivially_copyable_v<sum>,
            "reduce on the GPU needs a span of device memory, and a sum that is trivially copyable");
        queue.begin_step();
        if (std::ranges::empty(range)) return std::tuple<sum>(init);
        queue.require_device_memory(std::ranges::data(range), "ex::reduce: the range");
        sum* const total = queue.room_for_result<sum>();
        cuda_detail::queue_passes(queue, std::ranges::data(range), std::ranges::size(range), total, init,
                                  cuda_detail::make_device_function<sum>(operation));
        queue.wait();
        return std::tuple<sum>(*total);
    }
};

}  // namespace ex::cuda_detail
