// cuda_array owns a block of device memory.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <memory>
#include <span>
#include <stdexcept>
#include <type_traits>

#include <ex/interop/cuda/context.hpp>
#include <ex/interop/cuda/device_choice.hpp>
#include <ex/interop/cuda/error.hpp>

namespace ex {

/// Room for `size` elements in a GPU's own memory, with no values set. Only device code may read or write it.
/// It can be moved. Making or destroying one may wait for the device, as cudaMalloc and cudaFree do.
template <class T>
    requires std::is_trivially_copyable_v<T>
class cuda_array {
public:
    /// Throws cuda_error if the device has too little memory, and std::length_error if no device could have
    /// enough.
    cuda_array(const cuda_context& context, std::size_t size)
        : elements_(nullptr, free_memory{context.device_.handle()}), size_(size) {
        if (size > SIZE_MAX / sizeof(T)) throw std::length_error("ex::cuda_array: too many elements");
        const cuda_detail::device_choice chosen(context.device_.handle());
        chosen.require();
        void* memory = nullptr;
        if (size != 0) ex::check_cuda(cudaMalloc(&memory, size * sizeof(T)), "allocating device memory");
        elements_.reset(static_cast<T*>(memory));
    }

    [[nodiscard]] T* data() const noexcept { return elements_.get(); }
    [[nodiscard]] std::size_t size() const noexcept { return elements_ ? size_ : 0; }

    /// The range to give to `reduce`, `sort` and the copies.
    [[nodiscard]] std::span<T> span() const noexcept { return {data(), size()}; }

private:
    struct free_memory {
        cuda_detail::device_handle device;

        // On a thread with no current device, cudaFree would begin to use GPU 0.
        void operator()(T* memory) const noexcept {
            const cuda_detail::device_choice chosen(device);
            if (chosen.is_made()) (void)cudaFree(memory);
        }
    };

    std::unique_ptr<T, free_memory> elements_;
    std::size_t size_;
};

}  // namespace ex
