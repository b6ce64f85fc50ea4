// The user's operation or comparison, in a form that a kernel can call.
#pragma once

#include <cuda_runtime.h>

#include <cuda/std/functional>
#include <functional>

namespace ex::cuda_detail {

// Device code cannot call the function objects of <functional>, so CUDA's own stand in for the usual ones.
template <class Function>
Function for_device(Function function) {
    return function;
}
template <class T>
::cuda::std::plus<T> for_device(std::plus<T> /*function*/) {
    return {};
}
template <class T>
::cuda::std::multiplies<T> for_device(std::multiplies<T> /*function*/) {
    return {};
}
template <class T>
::cuda::std::less<T> for_device(std::less<T> /*function*/) {
    return {};
}
template <class T>
::cuda::std::greater<T> for_device(std::greater<T> /*function*/) {
    return {};
}

/// CUB turns off nvcc's check that a function can run on the device. A call from here is checked. The stated
/// result also spares CUB from asking a __device__ lambda for its own, which host code may not do.
template <class Result, class Function>
struct device_function {
    Function function;

    template <class Left, class Right>
    __device__ Result operator()(const Left& left, const Right& right) const {
        return static_cast<Result>(function(left, right));
    }
};

template <class Result, class Function>
auto make_device_function(const Function& function) {
    return device_function<Result, decltype(cuda_detail::for_device(function))>{
        cuda_detail::for_device(function)};
}

}  // namespace ex::cuda_detail
