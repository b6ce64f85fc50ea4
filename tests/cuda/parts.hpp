// What the tests of <ex/cuda.hpp> share.
#pragma once

#include <ex/cuda.hpp>

#include <string>
#include <utility>
#include <vector>

#include "support/expect.hpp"

namespace cuda_test {

using test::expect;

template <class T>
std::vector<T> read(ex::cuda_context& gpu, const ex::cuda_array<T>& array) {
    std::vector<T> result(array.size());
    ex::sync_wait(ex::schedule(gpu.get_scheduler()) | ex::copy_to_host(array.span(), result));
    return result;
}

template <class T>
ex::cuda_array<T> upload(ex::cuda_context& gpu, const std::vector<T>& values) {
    ex::cuda_array<T> array(gpu, values.size());
    ex::sync_wait(ex::copy_to_device(ex::schedule(gpu.get_scheduler()), values, array.span()));
    return array;
}

/// The text of what the sender throws, if that is an `Exception`.
template <class Exception, class Sender>
std::string failure_of(Sender sender) {
    try {
        ex::sync_wait(std::move(sender));
    } catch (const Exception& error) {
        return error.what();
    }
    return "";
}

struct add_one {
    int* numbers;
    __device__ void operator()(int index) const { ++numbers[index]; }
};

}  // namespace cuda_test
