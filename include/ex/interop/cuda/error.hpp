// CUDA's error codes, as exceptions.
#pragma once

#include <cuda_runtime.h>

#include <stdexcept>
#include <string>

namespace ex {

/// A failure that CUDA reported. `what()` says what was being done, and ends with CUDA's own text.
class cuda_error : public std::runtime_error {
public:
    cuda_error(cudaError_t code, const std::string& doing)
        : std::runtime_error(doing + ": " + cudaGetErrorString(code)), code_(code) {}

    [[nodiscard]] cudaError_t code() const noexcept { return code_; }

private:
    cudaError_t code_;
};

/// Throws a cuda_error unless `code` is cudaSuccess.
inline void check_cuda(cudaError_t code, const char* doing) {
    if (code == cudaSuccess) return;
    (void)cudaGetLastError();  // or else the next launch on this thread would seem to have failed
    throw cuda_error(code, doing);
}

}  // namespace ex
