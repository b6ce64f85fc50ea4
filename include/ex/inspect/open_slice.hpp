// The slices that a thread has begun and not yet ended.
#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include <ex/core/observer.hpp>
#include <ex/detail/config.hpp>
#include <ex/detail/thread_state.hpp>
#include <ex/inspect/event_log.hpp>

#if defined(__linux__) || defined(__APPLE__)
#include <pthread.h>
#endif

namespace ex::detail {

inline std::string name_of_this_thread() {
    char name[64] = "";
#if defined(__linux__) || defined(__APPLE__)
    (void)::pthread_getname_np(::pthread_self(), name, sizeof(name));
#endif
    if (per_thread.worker == nullptr) return name;
    return std::string(name).append(name[0] != 0 ? ", " : "").append("pool worker");
}

class EX_PROCESS_WIDE open_slice final : public run_record {
public:
    /// The innermost on this thread, or null.
    static inline thread_local constinit open_slice* current = nullptr;

    /// `slice_lock` guards the slice. `running_task` is the task whose body this is, or null.
    open_slice(std::shared_ptr<thread_slice> begun, const void* running_task, std::mutex& slice_lock) noexcept
        : slice(std::move(begun)),
          task(running_task),
          lock_(slice_lock),
          outer_(std::exchange(current, this)) {}

    void end() noexcept override {
        std::unique_lock guard(lock_);
        slice->ended = detail::current_time();
        guard.unlock();
        current = outer_;
        delete this;
    }

    std::shared_ptr<thread_slice> slice;
    const void* task;

private:
    ~open_slice() = default;

    std::mutex& lock_;
    open_slice* outer_;
};

}  // namespace ex::detail
