// sort on the GPU, by CUB's merge sort, which takes any comparison.
#pragma once

#include <cstddef>
#include <cub/device/device_merge_sort.cuh>
#include <ranges>
#include <span>
#include <tuple>
#include <type_traits>

#include <ex/interop/cuda/device_function.hpp>
#include <ex/interop/cuda/stream.hpp>

namespace ex::cuda_detail {

template <class Element, class Less>
void sort_on_device(stream& queue, std::span<Element> elements, const Less& less) {
    // Given no scratch memory, CUB only says how much it needs.
    std::size_t bytes = 0;
    const auto sort_with = [&](void* memory) {
        ex::check_cuda(cub::DeviceMergeSort::SortKeys(memory, bytes, elements.data(), elements.size(), less,
                                                      queue.handle()),
                       "sorting");
    };
    sort_with(nullptr);
    sort_with(scratch<std::byte>(queue, bytes).data());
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
        cuda_detail::require_device_memory(std::ranges::data(range), "ex::sort: the range");
        cuda_detail::sort_on_device(queue, std::span<element>(range),
                                    cuda_detail::make_device_function<bool>(less));
        return nothing;
    }
};

}  // namespace ex::cuda_detail
