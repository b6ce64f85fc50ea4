// cuda_context is one GPU, and one thread for the ordinary code that runs between its steps.
#pragma once

#include <cuda_runtime.h>

#include <type_traits>

#include <ex/algorithms/then.hpp>
#include <ex/contexts/thread_pool.hpp>
#include <ex/interop/cuda/device_choice.hpp>
#include <ex/interop/cuda/error.hpp>
#include <ex/interop/cuda/scratch_memory.hpp>
#include <ex/kit/queue_scheduler.hpp>
#include <ex/sync_wait.hpp>

namespace ex::cuda_detail {

struct cuda_domain;

/// What the scheduler points to. It passes jobs on to a pool of one, which never waits for the GPU.
class device {
public:
    using domain = cuda_domain;

    explicit device(int index) : index_(index), host_({.workers = 1}, [this] { adopt_this_thread(); }) {
        int count = 0;
        ex::check_cuda(cudaGetDeviceCount(&count), "ex::cuda_context found no GPU, or no driver for one");
        // On the pool, so that the caller's current device stays as it is.
        const auto open = [this] { handle_ = cuda_detail::open_device(index_); };
        ex::sync_wait(ex::then(ex::schedule(host_.get_scheduler()), open));
    }

    [[nodiscard]] int index() const noexcept { return index_; }
    [[nodiscard]] const device_handle& handle() const noexcept { return handle_; }
    [[nodiscard]] scratch_memory& memory() noexcept { return memory_; }

    /// The device whose thread this is, or null.
    static device* running_here() noexcept { return here; }

    void submit(kit::job& work) noexcept { host_.get_scheduler().get_context().submit(work); }
    auto hold() noexcept { return host_.get_scheduler().hold(); }
    [[nodiscard]] bool running_in_this_thread() const noexcept {
        return host_.get_scheduler().running_in_this_thread();
    }

private:
    void adopt_this_thread() noexcept {
        here = this;
        (void)cudaSetDevice(index_);  // for the user's own calls; the constructor reports a failure
    }

    static inline thread_local device* here = nullptr;

    int index_;
    device_handle handle_;
    scratch_memory memory_{index_, handle_};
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
    template <class T>
        requires std::is_trivially_copyable_v<T>
    friend class cuda_array;

    cuda_detail::device device_;
};

}  // namespace ex
