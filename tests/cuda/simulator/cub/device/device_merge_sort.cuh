// Stands in for CUB's header.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>

namespace cub {

struct DeviceMergeSort {
    template <class T, class Less>
    static cudaError_t SortKeys(void* scratch, std::size_t& bytes, T* keys, std::size_t count, Less less,
                                cudaStream_t stream) {
        if (scratch == nullptr) return bytes = count * sizeof(T), cudaSuccess;
        const auto sort = [=] {
            std::memcpy(scratch, keys, bytes);  // shows a sanitizer whether the memory is still there
            std::sort(keys, keys + count, less);
        };
        return simulator::call([&] { return stream->push_work(sort), cudaSuccess; });
    }
};

}  // namespace cub
