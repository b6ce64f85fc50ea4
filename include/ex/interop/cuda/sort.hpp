// sort on the GPU, as a merge sort. One kernel sorts short runs, and each later one joins them in pairs.
//
// cub::DeviceMergeSort is not used. On GPUs of compute capability 9.0 and above it lets each kernel begin
// before the last has ended, and several of its releases then read too early, so the result can be wrong.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <ranges>
#include <span>
#include <tuple>
#include <type_traits>
#include <utility>

#include <ex/interop/cuda/device_function.hpp>
#include <ex/interop/cuda/stream.hpp>

namespace ex::cuda_detail {

__device__ inline std::size_t smaller(std::size_t a, std::size_t b) { return a < b ? a : b; }

/// Each thread writes elements_per_thread elements, from this one on.
__device__ inline std::size_t first_of_this_thread() {
    return (std::size_t{blockIdx.x} * blockDim.x + threadIdx.x) * elements_per_thread;
}

/// An insertion sort of each thread's elements. `to` may be `from`.
template <class Element, class Less>
__global__ void sort_short_runs(const Element* from, Element* to, std::size_t count, Less less) {
    const std::size_t first = first_of_this_thread();
    for (std::size_t next = first; next < smaller(first + elements_per_thread, count); ++next) {
        const Element element = from[next];
        std::size_t index = next;
        for (; index > first && less(element, to[index - 1]); --index) to[index] = to[index - 1];
        to[index] = element;
    }
}

/// Joins each two sorted runs of `length` elements, which is a power of two.
template <class Element, class Less>
__global__ void merge_runs(const Element* from, Element* to, std::size_t count, std::size_t length,
                           Less less) {
    const std::size_t first = first_of_this_thread();
    if (first >= count) return;
    const std::size_t begin = first & ~(2 * length - 1);
    const std::size_t middle = smaller(begin + length, count);
    const std::size_t end = smaller(middle + length, count);

    // Other threads write what comes before `first`. A binary search finds how much of that is from the left
    // run, and the rest is from the right one.
    std::size_t left = first - smaller(first - begin, end - middle);
    for (std::size_t limit = smaller(first, middle); left < limit;) {
        const std::size_t guess = left + (limit - left) / 2;
        if (less(from[middle + first - guess - 1], from[guess])) {
            limit = guess;
        } else {
            left = guess + 1;
        }
    }
    std::size_t right = middle + first - left;

    for (std::size_t next = first; next < smaller(first + elements_per_thread, end); ++next) {
        const bool takes_left = right == end || (left != middle && !less(from[right], from[left]));
        to[next] = from[takes_left ? left++ : right++];
    }
}

/// There is at least one element.
template <class Element, class Less>
void sort_on_device(stream& queue, std::span<Element> elements, const Less& less) {
    const std::size_t count = elements.size();
    const std::size_t threads = (count - 1) / elements_per_thread + 1;
    const scratch<Element> spare(queue, count);

    // Each pass goes from one array to the other. Begin in the one from which the last pass ends in the
    // user's.
    Element* runs = elements.data();
    Element* joined = spare.data();
    for (std::size_t length = elements_per_thread; length < count; length *= 2) std::swap(runs, joined);

    queue.launch(&sort_short_runs<Element, Less>, threads, block_size, elements.data(), runs, count, less);
    for (std::size_t length = elements_per_thread; length < count; length *= 2) {
        queue.launch(&merge_runs<Element, Less>, threads, block_size, runs, joined, count, length, less);
        std::swap(runs, joined);
    }
}

/// `Data` is that of ex::sort's sender.
template <class Data>
struct sort_step {
    Data data;

    std::tuple<> operator()(stream& queue, std::tuple<> nothing) {
        auto [range, less] = data.arguments();
        using element = std::remove_reference_t<std::ranges::range_reference_t<decltype(range)>>;
        static_assert(std::ranges::contiguous_range<decltype(range)> && !std::is_const_v<element>,
                      "sort on the GPU needs a span of device memory that is not const");
        queue.begin_step();
        if (std::ranges::empty(range)) return nothing;
        queue.require_device_memory(std::ranges::data(range), "ex::sort: the range");
        cuda_detail::sort_on_device(queue, std::span<element>(range),
                                    cuda_detail::make_device_function<bool>(less));
        return nothing;
    }
};

}  // namespace ex::cuda_detail
