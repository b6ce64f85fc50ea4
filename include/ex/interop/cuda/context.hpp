// cuda_context is one GPU, and one thread for the ordinary code that runs between its steps.
#pragma once

#include <cuda_runtime.h>

#include <ex/contexts/thread_pool.hpp>
#include <ex/interop/cuda/error.hpp>
#include <ex/kit/queue_scheduler.hpp>

namespace ex::cuda_detail {

struct cuda_domain;

/// CUDA's calls go to the calling thread's current device. This sets that for a while.
class current_device {
public:
    explicit current_device(int index) {
        ex::check_cuda(cudaGetDevice(&before_), "asking for the current device");
        ex::check_cuda(cudaSetDevice(index), "choosing the device");
    }
    current_device(current_device&&) = delete;
    ~current_device() { (void)cudaSetDevice(before_); }

private:
    int before_ = 0;
};

/// What the scheduler points to. It passes jobs on to a pool of one, which never waits for the GPU.
class device {
public:
    using domain = cuda_domain;

    explicit device(int index)
        : index_(checked(index)), host_({.workers = 1}, [this] { adopt_this_thread(); }) {}

    [[nodiscard]] int index() const noexcept { return index_; }

    /// The device whose thread this is, or null.
    static device* running_here() noexcept { return here; }

    void submit(kit::job& work) noexcept { host_.get_scheduler().get_context().submit(work); }
    auto hold() noexcept { return host_.get_scheduler().hold(); }
    [[nodiscard]] bool running_in_this_thread() const noexcept {
        return host_.get_scheduler().running_in_this_thread();
    }

private:
    static int checked(int index) {
        int count = 0;
        ex::check_cuda(cudaGetDeviceCount(&count), "ex::cuda_context found no GPU, or no driver for one");
        const current_device usable(index);
        return index;
    }

    void adopt_this_thread() noexcept {
        here = this;
        (void)cudaSetDevice(index_);  // for the user's own calls; the constructor has seen that it works
    }

    static inline thread_local device* here = nullptr;

    int index_;
    mutable thread_pool host_;  // last, because its destructor still runs jobs
};

}  // namespace ex::cuda_detail

namespace ex {

/// One GPU. On its scheduler, `bulk`, `reduce` and `sort` run on the device, and everything else on one
/// ordinary thread. The destructor waits for the work that has been started on it.
class cuda_context {
public:
    using scheduler_type = kit::queue_scheduler<cuda_detail::device>;

    /// Throws cuda_error if there is no driver, or no device with this number.
    explicit cuda_context(int device = 0) : device_(device) {}

    [[nodiscard]] scheduler_type get_scheduler() noexcept { return scheduler_type(&device_); }

    /// CUDA's number for the device.
    [[nodiscard]] int device() const noexcept { return device_.index(); }

private:
    cuda_detail::device device_;
};

}  // namespace ex
