// bulk as a kernel: one GPU thread for each item, or one for all of them if the policy is sequential.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <tuple>
#include <type_traits>

#include <ex/interop/cuda/stream.hpp>

namespace ex::cuda_detail {

// Every thread has its own copy of the parameters. They are const, since a change to one would be lost.
template <bool IsParallel, bool IsChunked, class Shape, class Function, class... Values>
__global__ void run_items(const Shape count, const Function function, Values... values) {
    // A GPU computes in 32 bits. A block's size divides 2^32, so the spare threads of the last one fit too.
    using number = std::conditional_t<sizeof(Shape) <= sizeof(unsigned), unsigned, std::uint64_t>;
    const number thread = number{blockIdx.x} * blockDim.x + threadIdx.x;
    if (thread >= static_cast<number>(count)) return;
    const auto begin = static_cast<Shape>(thread);
    const auto end = IsParallel ? static_cast<Shape>(begin + 1) : count;
    if constexpr (IsChunked) {
        function(Shape(begin), Shape(end), static_cast<const Values&>(values)...);
    } else {
        for (Shape index = begin; index != end; ++index) {
            function(Shape(index), static_cast<const Values&>(values)...);
        }
    }
}

template <bool IsParallel, bool IsChunked, class Shape, class Function>
struct bulk_step {
    Shape count;
    Function function;

    template <class... Values>
    std::tuple<Values...> operator()(stream& queue, std::tuple<Values...> values) const {
        static_assert(
            (std::is_trivially_copyable_v<Values> && ...),
            "the values of a bulk on the GPU are copied there, so each must be trivially copyable: send a "
            "pointer to device memory");
        queue.begin_step();
        const auto launch = [&](const Values&... value) {
            queue.launch(&run_items<IsParallel, IsChunked, Shape, Function, Values...>,
                         IsParallel ? static_cast<std::uint64_t>(count) : 1, IsParallel ? block_size : 1,
                         count, function, value...);
        };
        if (count > 0) std::apply(launch, values);
        return values;
    }
};

}  // namespace ex::cuda_detail
