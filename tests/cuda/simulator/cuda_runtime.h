// Stands in for CUDA's header of this name, so that <ex/cuda.hpp> can be run and sanitized with no GPU.
//
// It keeps to what CUDA documents. A stream is a thread that runs its queue in order. After a kernel has
// failed, no more work runs and every call gives that error. It shows nothing about device code or about
// speed.
#pragma once

#include "simulated_device.hpp"

// NOLINTBEGIN: these are CUDA's names and signatures
#define __global__
#define __device__
#define __host__
#define __shared__ static thread_local

using cudaStream_t = simulator::stream*;
using cudaEvent_t = simulator::event*;

enum cudaMemcpyKind { cudaMemcpyDefault = 4 };
inline constexpr unsigned cudaEventBlockingSync = 1, cudaEventDisableTiming = 2;

struct cudaPointerAttributes {
    cudaMemoryType type;
};

struct dim3 {
    dim3(unsigned size = 1) : x(size) {}
    unsigned x;
};
inline thread_local dim3 gridDim, blockDim, blockIdx, threadIdx;

struct cudaLaunchConfig_t {
    dim3 gridDim, blockDim;
    cudaStream_t stream;
};

[[noreturn]] inline void __trap() { throw simulator::trap(); }
inline void __nanosleep(unsigned length) { std::this_thread::sleep_for(std::chrono::nanoseconds(length)); }

inline const char* cudaGetErrorString(cudaError_t code) {
    return code == cudaSuccess              ? "no error"
           : code == cudaErrorLaunchFailure ? "unspecified launch failure"
                                            : "another error";
}
inline cudaError_t cudaGetLastError() {
    return std::exchange(simulator::last_error, simulator::lasting_error.load());
}

inline cudaError_t cudaGetDeviceCount(int* count) {
    *count = simulator::devices;
    return simulator::call([&] { return *count == 0 ? cudaErrorNoDevice : cudaSuccess; });
}
inline cudaError_t cudaGetDevice(int* index) {
    *index = simulator::current_device;
    return cudaSuccess;
}
inline cudaError_t cudaSetDevice(int index) {
    if (index < 0 || index >= simulator::devices) return simulator::last_error = cudaErrorInvalidDevice;
    simulator::current_device = index;
    return cudaSuccess;
}

/// Only for when no stream is left.
inline cudaError_t cudaDeviceSynchronize() { return simulator::lasting_error; }

inline cudaError_t cudaStreamCreate(cudaStream_t* made) {
    return simulator::call([&] { return *made = new simulator::stream, cudaSuccess; });
}
inline cudaError_t cudaStreamDestroy(cudaStream_t stream) { return delete stream, cudaSuccess; }

inline cudaError_t cudaEventCreateWithFlags(cudaEvent_t* made, unsigned flags) {
    test::expect((flags & cudaEventBlockingSync) != 0, "waiting for the event does not spin");
    return simulator::call([&] { return *made = new simulator::event, cudaSuccess; });
}
inline cudaError_t cudaEventDestroy(cudaEvent_t event) { return delete event, cudaSuccess; }
inline cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
    return simulator::call([&] { return event->reached = stream->push([] {}), cudaSuccess; });
}
inline cudaError_t cudaEventSynchronize(cudaEvent_t event) {
    if (event->reached.valid()) event->reached.wait();
    return simulator::call([] { return cudaSuccess; });
}

inline cudaError_t cudaMalloc(void** made, std::size_t bytes) {
    return simulator::call([&] { return simulator::memory.allocate(made, bytes, cudaMemoryTypeDevice); });
}
inline cudaError_t cudaMallocHost(void** made, std::size_t bytes) {
    return simulator::call([&] { return simulator::memory.allocate(made, bytes, cudaMemoryTypeHost); });
}
inline cudaError_t cudaMallocAsync(void** made, std::size_t bytes, cudaStream_t) {
    return cudaMalloc(made, bytes);
}
inline cudaError_t cudaFree(void* block) { return simulator::memory.free(block), cudaSuccess; }
inline cudaError_t cudaFreeHost(void* block) { return cudaFree(block); }
inline cudaError_t cudaFreeAsync(void* block, cudaStream_t stream) {
    return stream->push([block] { cudaFree(block); }), cudaSuccess;
}
inline cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* address) {
    attributes->type = simulator::memory.kind_of(address);
    return cudaSuccess;
}

inline cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind,
                                   cudaStream_t stream) {
    return simulator::call(
        [&] { return stream->push_work([=] { std::memcpy(to, from, bytes); }), cudaSuccess; });
}

/// A block's threads run one after another, the first of them last.
template <class... Parameters, class... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, void (*kernel)(Parameters...),
                               Arguments&&... arguments) {
    const auto run = [=, shape = *config] {
        gridDim = shape.gridDim;
        blockDim = shape.blockDim;
        for (blockIdx.x = 0; blockIdx.x < gridDim.x; ++blockIdx.x) {
            for (threadIdx.x = blockDim.x; threadIdx.x-- > 0;) kernel(arguments...);
        }
    };
    return simulator::call([&] {
        if (config->gridDim.x == 0 || config->blockDim.x > 1024) return cudaErrorInvalidConfiguration;
        return config->stream->push_work(run), cudaSuccess;
    });
}
// NOLINTEND
