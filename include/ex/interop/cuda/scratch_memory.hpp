// The memory that reduce and sort need while they run. Getting it from the system is slow, and can wait for
// the device, so a context keeps what has been used for the next step.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>
#include <list>
#include <mutex>

#include <ex/interop/cuda/device_choice.hpp>
#include <ex/interop/cuda/error.hpp>

namespace ex::cuda_detail {

/// The device must be current when memory is asked for.
class scratch_memory {
public:
    /// Pinned memory is the host's, but a kernel can write to it.
    struct pinned_block {
        void* address;
        std::size_t size;
    };

    scratch_memory(int device_index, const device_handle& device) noexcept
        : index_(device_index), device_(device) {}
    scratch_memory(scratch_memory&&) = delete;
    ~scratch_memory() {
        if (spare_.empty() && pool_ == nullptr) return;
        const device_choice chosen(device_);
        if (!chosen.is_made()) return;
        for (const pinned_block& block : spare_) (void)cudaFreeHost(block.address);
        if (pool_ != nullptr) (void)cudaMemPoolDestroy(pool_);
    }

    /// For device memory. CUDA's default pool would give its memory back at every wait.
    cudaMemPool_t pool() {
        const std::lock_guard guard(lock_);
        if (pool_ == nullptr) {
            cudaMemPoolProps properties{};
            properties.allocType = cudaMemAllocationTypePinned;  // the only kind that pools have
            properties.location.type = cudaMemLocationTypeDevice;
            properties.location.id = index_;
            ex::check_cuda(cudaMemPoolCreate(&pool_, &properties), "creating a memory pool");
        }
        if (!keeps_all_) {
            std::uint64_t all = UINT64_MAX;
            ex::check_cuda(cudaMemPoolSetAttribute(pool_, cudaMemPoolAttrReleaseThreshold, &all),
                           "creating a memory pool");
            keeps_all_ = true;
        }
        return pool_;
    }

    /// Moves a block of at least this size to the front of `borrowed`.
    void lend_pinned(std::size_t size, std::list<pinned_block>& borrowed) {
        {
            const std::lock_guard guard(lock_);
            for (auto block = spare_.begin(); block != spare_.end(); ++block) {
                if (block->size >= size) return borrowed.splice(borrowed.begin(), spare_, block);
            }
        }
        std::list<pinned_block> made{{nullptr, size}};
        ex::check_cuda(cudaMallocHost(&made.front().address, size), "allocating pinned memory");
        borrowed.splice(borrowed.begin(), made);
    }

    void take_back(std::list<pinned_block>& borrowed) noexcept {
        const std::lock_guard guard(lock_);
        spare_.splice(spare_.begin(), borrowed);
    }

private:
    int index_;
    const device_handle& device_;
    std::mutex lock_;
    cudaMemPool_t pool_ = nullptr;
    bool keeps_all_ = false;
    std::list<pinned_block> spare_;
};

}  // namespace ex::cuda_detail
