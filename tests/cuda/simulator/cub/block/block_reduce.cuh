// Stands in for CUB's header. It relies on the order in which the simulator runs a block's threads.
#pragma once

#include <cuda_runtime.h>

#include <optional>

namespace cub {

template <class T, int Threads>
struct BlockReduce {
    using TempStorage = std::optional<T>;
    TempStorage& sum_of_later_threads;

    explicit BlockReduce(TempStorage& shared) : sum_of_later_threads(shared) {}

    /// As in CUB, only the first thread gets the total.
    template <class Operation>
    T Reduce(T input, Operation operation, int valid_threads) {
        const int thread = static_cast<int>(threadIdx.x);
        if (thread < valid_threads)
            sum_of_later_threads =
                thread == valid_threads - 1 ? input : operation(input, *sum_of_later_threads);
        return thread == 0 ? *sum_of_later_threads : input;
    }
};

}  // namespace cub
