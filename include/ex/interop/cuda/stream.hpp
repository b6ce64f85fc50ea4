// The CUDA stream of one operation. A stream is a queue of work that the GPU runs in order.
//
// All of this is called on a thread of ex::blocking, which sleeps while the GPU works. A host callback would
// save that thread, but CUDA has none that is fit for it: cudaLaunchHostFunc's is never called after a kernel
// has failed, and cudaStreamAddCallback is to be removed. Queuing can block too, as a copy of ordinary memory
// does.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <memory>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>

#include <ex/interop/cuda/context.hpp>
#include <ex/interop/cuda/error.hpp>
#include <ex/stop/inplace_stop_token.hpp>

namespace ex::cuda_detail {

/// Thrown to leave out the steps that have not been queued.
struct rest_is_skipped {};

/// Owns a stream or an event.
template <class Handle, cudaError_t (*Destroy)(Handle)>
struct owned {
    owned() = default;
    owned(owned&&) = delete;
    ~owned() {
        if (handle != nullptr) (void)Destroy(handle);
    }

    Handle handle = nullptr;
};

class stream {
public:
    stream(int device_index, inplace_stop_token token)
        : index_(device_index), chosen_(device_index), token_(token) {
        (void)cudaGetLastError();  // whatever ran on this thread before may have left one
        // Not cudaStreamNonBlocking, so that a plain cudaMemset or cudaMemcpy beforehand has ended first.
        ex::check_cuda(cudaStreamCreate(&stream_.handle), "creating a stream");
        ex::check_cuda(
            cudaEventCreateWithFlags(&marker_.handle, cudaEventBlockingSync | cudaEventDisableTiming),
            "creating an event");
    }

    [[nodiscard]] int device_index() const noexcept { return index_; }
    [[nodiscard]] cudaStream_t handle() const noexcept { return stream_.handle; }

    /// Called before each step is queued.
    void begin_step() {
        if (++steps_ % steps_between_markers == 0) {
            sleep_until_marker();
            place_marker();
        }
        if (token_.stop_requested()) throw rest_is_skipped();
    }

    /// Sleeps until all that has been queued has run. Throws if any of it failed.
    void wait() {
        place_marker();
        sleep_until_marker();
    }

    /// Queues a kernel, with at least one thread for each of `threads`.
    template <class... Parameters, class... Arguments>
    void launch(void (*kernel)(Parameters...), std::size_t threads, unsigned block_size,
                const Arguments&... arguments) {
        const std::size_t blocks = (threads - 1) / block_size + 1;
        if (blocks > most_blocks) throw std::length_error("ex: too many items for one kernel");
        cudaLaunchConfig_t shape{};
        shape.gridDim = dim3(static_cast<unsigned>(blocks));
        shape.blockDim = dim3(block_size);
        shape.stream = handle();
        ex::check_cuda(cudaLaunchKernelEx(&shape, kernel, arguments...), "launching a kernel");
    }

private:
    /// Queuing stays at most twice this far ahead of the GPU, and goes on when it is this far. So the GPU has
    /// work all the time, a stop request soon has an effect, and the driver does not spin on a full queue.
    static constexpr std::size_t steps_between_markers = 128;

    /// CUDA's limit.
    static constexpr std::size_t most_blocks = 0x7FFF'FFFF;

    void place_marker() { ex::check_cuda(cudaEventRecord(marker_.handle, handle()), "running on the GPU"); }
    void sleep_until_marker() { ex::check_cuda(cudaEventSynchronize(marker_.handle), "running on the GPU"); }

    int index_;
    current_device chosen_;
    inplace_stop_token token_;
    owned<cudaStream_t, &cudaStreamDestroy> stream_;
    owned<cudaEvent_t, &cudaEventDestroy> marker_;
    std::size_t steps_ = 0;
};

/// The threads of one block. Any kernel can have this many, however many registers it needs.
inline constexpr unsigned block_size = 256;

/// Device memory for one step. It is freed in the order of the stream, so nobody waits for that.
template <class T>
class scratch {
public:
    scratch(const stream& queue, std::size_t count) : stream_(queue.handle()) {
        ex::check_cuda(cudaMallocAsync(&memory_, count * sizeof(T), stream_), "allocating device memory");
    }
    scratch(scratch&&) = delete;
    ~scratch() { (void)cudaFreeAsync(memory_, stream_); }

    [[nodiscard]] T* data() const noexcept { return static_cast<T*>(memory_); }

private:
    cudaStream_t stream_;
    void* memory_ = nullptr;
};

inline cudaMemoryType kind_of_memory(const void* address) {
    cudaPointerAttributes attributes{};
    ex::check_cuda(cudaPointerGetAttributes(&attributes, address), "asking about a pointer");
    return attributes.type;
}

/// A kernel that touched ordinary memory would fail, and take every later one in the process with it.
inline void require_device_memory(const void* address, const char* what) {
    if (cuda_detail::kind_of_memory(address) == cudaMemoryTypeUnregistered) {
        throw std::invalid_argument(std::string(what) + " is not in device memory");
    }
}

}  // namespace ex::cuda_detail
