// The CUDA stream of one operation. A stream is a queue of work that the GPU runs in order.
//
// All of this is called on a thread of ex::blocking, which sleeps while the GPU works. A host callback would
// save that thread, but CUDA has none that is fit for it: cudaLaunchHostFunc's is never called after a kernel
// has failed, and cudaStreamAddCallback is to be removed. Queuing can block too, as a copy of ordinary memory
// does.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <stdexcept>
#include <string>
#include <type_traits>

#include <ex/interop/cuda/context.hpp>
#include <ex/interop/cuda/device_choice.hpp>
#include <ex/interop/cuda/error.hpp>
#include <ex/interop/cuda/scratch_memory.hpp>
#include <ex/stop/inplace_stop_token.hpp>

namespace ex::cuda_detail {

/// Thrown to leave out the steps that have not been queued.
struct rest_is_skipped {};

/// Owns a stream or an event.
template <class Handle>
using owned = std::unique_ptr<std::remove_pointer_t<Handle>, cudaError_t (*)(Handle)>;

inline cudaPointerAttributes attributes_of(const void* address) {
    cudaPointerAttributes attributes{};
    ex::check_cuda(cudaPointerGetAttributes(&attributes, address), "asking about a pointer");
    return attributes;
}

class stream {
public:
    stream(device& gpu, inplace_stop_token token) : device_(gpu), chosen_(gpu.handle()), token_(token) {
        chosen_.require();
        (void)cudaGetLastError();  // whatever ran on this thread before may have left one
        // Not cudaStreamNonBlocking, so that a plain cudaMemset or cudaMemcpy beforehand has ended first.
        cudaStream_t new_stream = nullptr;
        ex::check_cuda(cudaStreamCreate(&new_stream), "creating a stream");
        stream_.reset(new_stream);
        cudaEvent_t new_event = nullptr;
        ex::check_cuda(cudaEventCreateWithFlags(&new_event, cudaEventBlockingSync | cudaEventDisableTiming),
                       "creating an event");
        marker_.reset(new_event);
    }

    ~stream() { device_.memory().take_back(pinned_); }

    [[nodiscard]] int device_index() const noexcept { return device_.index(); }
    [[nodiscard]] cudaMemPool_t memory_pool() const { return device_.memory().pool(); }
    [[nodiscard]] cudaStream_t handle() const noexcept { return stream_.get(); }

    /// Called before each step is queued.
    void begin_step() {
        if (++steps_ % steps_between_markers == 0) {
            sleep_until_marker();
            record_marker();
        }
        if (token_.stop_requested()) throw rest_is_skipped();
        is_idle_ = false;
    }

    /// Sleeps until all that has been queued has run. Throws if any of it failed. A step that has called this
    /// queues nothing more.
    void wait() {
        if (is_idle_) return;
        record_marker();
        sleep_until_marker();
        is_idle_ = true;
    }

    /// Where a kernel can leave a result, for the host to read after wait(). Each call may give the same
    /// address.
    template <class T>
    T* room_for_result() {
        if (pinned_.empty() || pinned_.front().size < sizeof(T))
            device_.memory().lend_pinned(sizeof(T), pinned_);
        return static_cast<T*>(pinned_.front().address);
    }

    /// A kernel that touched memory that is not this GPU's could fail, and take every later one with it.
    void require_device_memory(const void* address, const char* what) const {
        const cudaPointerAttributes memory = cuda_detail::attributes_of(address);
        if (memory.type == cudaMemoryTypeManaged) return;  // CUDA moves it to whoever uses it
        if (memory.type != cudaMemoryTypeDevice)
            throw std::invalid_argument(std::string(what) + " is not in device memory");
        if (memory.device != device_index())
            throw std::invalid_argument(std::string(what) + " is in the memory of another GPU");
    }

    /// Queues a kernel, with at least one thread for each of `threads`.
    template <class... Parameters, class... Arguments>
    void launch(void (*kernel)(Parameters...), std::uint64_t threads, unsigned block_size,
                const Arguments&... arguments) {
        const std::uint64_t blocks = (threads - 1) / block_size + 1;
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

    void record_marker() { ex::check_cuda(cudaEventRecord(marker_.get(), handle()), "running on the GPU"); }
    void sleep_until_marker() { ex::check_cuda(cudaEventSynchronize(marker_.get()), "running on the GPU"); }

    device& device_;
    device_choice chosen_;
    inplace_stop_token token_;
    owned<cudaStream_t> stream_{nullptr, &cudaStreamDestroy};
    owned<cudaEvent_t> marker_{nullptr, &cudaEventDestroy};
    std::list<scratch_memory::pinned_block> pinned_;
    std::size_t steps_ = 0;
    bool is_idle_ = false;
};

/// The threads of one block. Any kernel can have this many, however many registers it needs.
inline constexpr unsigned block_size = 256;

/// The share of one thread in reduce and sort.
inline constexpr std::size_t elements_per_thread = 8;

/// Device memory for one step. It is freed in the order of the stream, so nobody waits for that.
template <class T>
class scratch {
public:
    scratch(const stream& queue, std::size_t count) : stream_(queue.handle()) {
        ex::check_cuda(cudaMallocFromPoolAsync(&memory_, count * sizeof(T), queue.memory_pool(), stream_),
                       "allocating device memory");
    }
    scratch(scratch&&) = delete;
    ~scratch() { (void)cudaFreeAsync(memory_, stream_); }

    [[nodiscard]] T* data() const noexcept { return static_cast<T*>(memory_); }

private:
    cudaStream_t stream_;
    void* memory_ = nullptr;
};

}  // namespace ex::cuda_detail
