// Stands in for the header of CUDA's driver. A context is a device that is in use.
#pragma once

#include "simulated_device.hpp"

// NOLINTBEGIN: these are CUDA's names and signatures
using CUcontext = simulator::device*;
enum CUresult { CUDA_SUCCESS, CUDA_ERROR_INVALID_CONTEXT };

inline CUresult cuCtxGetCurrent(CUcontext* context) {
    return *context = simulator::chosen.current(), CUDA_SUCCESS;
}
inline CUresult cuCtxPushCurrent(CUcontext context) {
    if (context == nullptr) return CUDA_ERROR_INVALID_CONTEXT;
    return simulator::chosen.push(context), CUDA_SUCCESS;
}
inline CUresult cuCtxPopCurrent(CUcontext* context) {
    return *context = simulator::chosen.pop(), CUDA_SUCCESS;
}
// NOLINTEND
