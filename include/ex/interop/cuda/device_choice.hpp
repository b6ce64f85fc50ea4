// CUDA's calls go to the calling thread's current device. This changes that for a while, on a thread that is
// not ex's own.
//
// cudaSetDevice cannot undo such a change. A thread that has chosen no device reports GPU 0, and choosing
// that one again would begin to use it, which takes memory there. The driver keeps a stack for each thread,
// on which "none" is a choice too.
#pragma once

#include <cuda.h>
#include <cuda_runtime.h>

#include <ex/interop/cuda/error.hpp>

namespace ex::cuda_detail {

/// One of the driver's functions. Asking for it by name spares programs from linking with the driver.
template <class Function>
Function* driver_function(const char* name) {
    void* address = nullptr;
    ex::check_cuda(cudaGetDriverEntryPointByVersion(name, &address, 12'000, cudaEnableDefault), name);
    if (address == nullptr) throw cuda_error(cudaErrorInsufficientDriver, name);
    return reinterpret_cast<Function*>(address);  // NOLINT: as CUDA documents
}

/// What it takes to make one device current. It stays valid until the process ends.
struct device_handle {
    CUcontext context = nullptr;
    decltype(cuCtxPushCurrent)* push = nullptr;
    decltype(cuCtxPopCurrent)* pop = nullptr;
};

/// Makes this the calling thread's device for good.
inline device_handle open_device(int index) {
    ex::check_cuda(cudaSetDevice(index), "choosing the device");
    device_handle handle{nullptr, driver_function<decltype(cuCtxPushCurrent)>("cuCtxPushCurrent"),
                         driver_function<decltype(cuCtxPopCurrent)>("cuCtxPopCurrent")};
    const CUresult result = driver_function<decltype(cuCtxGetCurrent)>("cuCtxGetCurrent")(&handle.context);
    if (result != CUDA_SUCCESS) throw cuda_error(cudaErrorDeviceUninitialized, "choosing the device");
    return handle;
}

/// While it lives, the device is the calling thread's current one.
class device_choice {
public:
    explicit device_choice(const device_handle& device) noexcept
        : pop_(device.push(device.context) == CUDA_SUCCESS ? device.pop : nullptr) {}
    device_choice(device_choice&&) = delete;
    ~device_choice() {
        CUcontext popped = nullptr;
        if (pop_ != nullptr) (void)pop_(&popped);
    }

    /// False if the driver refused, as it does while the process exits.
    [[nodiscard]] bool is_made() const noexcept { return pop_ != nullptr; }

    void require() const {
        if (!is_made()) throw cuda_error(cudaErrorDeviceUninitialized, "choosing the device");
    }

private:
    decltype(cuCtxPopCurrent)* pop_;
};

}  // namespace ex::cuda_detail
