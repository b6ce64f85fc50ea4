// Stands in for CUDA's header of this name, so that <ex/cuda.hpp> can be run and sanitized with no GPU.
//
// It keeps to what CUDA documents. There are two devices, and each stream and block of memory belongs to one.
// A stream is a thread that runs its queue in order. After a kernel has failed, no more work runs and every
// call gives that error. It shows nothing about device code or about speed.
#pragma once

#include <string_view>

#include "cuda.h"
#include "simulated_device.hpp"

// NOLINTBEGIN: these are CUDA's names and signatures
#define __global__
#define __device__
#define __host__
#define __shared__ static thread_local

using cudaStream_t = simulator::stream*;
using cudaEvent_t = simulator::event*;
using cudaMemPool_t = simulator::memory_pool*;

enum cudaMemcpyKind { cudaMemcpyDefault = 4 };
inline constexpr unsigned cudaEventBlockingSync = 1, cudaEventDisableTiming = 2;

inline constexpr unsigned long long cudaEnableDefault = 0;

enum cudaMemAllocationType { cudaMemAllocationTypeInvalid = 0, cudaMemAllocationTypePinned = 1 };
enum cudaMemLocationType { cudaMemLocationTypeInvalid = 0, cudaMemLocationTypeDevice = 1 };
enum cudaMemPoolAttr { cudaMemPoolAttrReleaseThreshold = 4 };

struct cudaMemPoolProps {
    cudaMemAllocationType allocType;
    struct {
        cudaMemLocationType type;
        int id;
    } location;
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
    return *count = static_cast<int>(std::size(simulator::devices)), cudaSuccess;
}
inline cudaError_t cudaGetDevice(int* index) {
    const simulator::device* const current = simulator::chosen.current();
    return *index = current != nullptr ? current->index : 0, cudaSuccess;
}
inline cudaError_t cudaSetDevice(int index) {
    if (index < 0 || index >= std::ssize(simulator::devices))
        return simulator::last_error = cudaErrorInvalidDevice;
    return simulator::chosen.choose(index), cudaSuccess;
}
inline cudaError_t cudaGetDriverEntryPointByVersion(std::string_view name, void** address, unsigned,
                                                    unsigned long long) {
    *address = name == "cuCtxGetCurrent"    ? reinterpret_cast<void*>(&cuCtxGetCurrent)
               : name == "cuCtxPushCurrent" ? reinterpret_cast<void*>(&cuCtxPushCurrent)
               : name == "cuCtxPopCurrent"  ? reinterpret_cast<void*>(&cuCtxPopCurrent)
                                            : nullptr;
    return simulator::call([] { return cudaSuccess; });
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
    ++simulator::waits;
    if (event->reached.valid()) event->reached.wait();
    return simulator::call([] { return cudaSuccess; });
}

inline cudaError_t cudaMalloc(void** made, std::size_t bytes) {
    return simulator::call([&] { return simulator::memory.allocate(made, bytes, cudaMemoryTypeDevice); });
}
inline cudaError_t cudaMallocHost(void** made, std::size_t bytes) {
    return simulator::call([&] { return simulator::memory.allocate(made, bytes, cudaMemoryTypeHost); });
}
inline cudaError_t cudaMallocManaged(void** made, std::size_t bytes) {
    return simulator::call([&] { return simulator::memory.allocate(made, bytes, cudaMemoryTypeManaged); });
}
inline cudaError_t cudaFree(void* block) {
    return simulator::chosen.needed(), simulator::memory.free(block), cudaSuccess;
}
inline cudaError_t cudaFreeHost(void* block) { return cudaFree(block); }
inline cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* address) {
    return simulator::call([&] { return *attributes = simulator::memory.owner_of(address), cudaSuccess; });
}

inline cudaError_t cudaMemPoolCreate(cudaMemPool_t* made, const cudaMemPoolProps* properties) {
    return simulator::call([&] {
        return ++simulator::pools, *made = new simulator::memory_pool{properties->location.id}, cudaSuccess;
    });
}
inline cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr, void* value) {
    return simulator::call(
        [&] { return pool->release_threshold = *static_cast<std::uint64_t*>(value), cudaSuccess; });
}
inline cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) {
    return simulator::chosen.needed(), --simulator::pools, delete pool, cudaSuccess;
}
inline cudaError_t cudaMallocFromPoolAsync(void** made, std::size_t bytes, cudaMemPool_t pool,
                                           cudaStream_t stream) {
    test::expect(pool->device == stream->device, "scratch memory is on the stream's device");
    return simulator::call(
        [&] { return simulator::memory.allocate(made, bytes, cudaMemoryTypeDevice, pool); });
}
inline cudaError_t cudaFreeAsync(void* block, cudaStream_t stream) {
    return stream->push([block] { simulator::memory.free(block); }), cudaSuccess;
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
