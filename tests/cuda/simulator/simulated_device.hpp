// What is behind the stand-in for cuda_runtime.h.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstring>
#include <deque>
#include <functional>
#include <future>
#include <map>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "support/expect.hpp"

// NOLINTBEGIN: these are CUDA's names
enum cudaError_t {
    cudaSuccess,
    cudaErrorInvalidValue,
    cudaErrorMemoryAllocation,
    cudaErrorInvalidConfiguration,
    cudaErrorNoDevice,
    cudaErrorInvalidDevice,
    cudaErrorLaunchFailure
};
enum cudaMemoryType { cudaMemoryTypeUnregistered, cudaMemoryTypeHost, cudaMemoryTypeDevice };
// NOLINTEND

namespace simulator {

inline std::atomic<int> devices = 2;
inline std::atomic<cudaError_t> lasting_error = cudaSuccess;
/// The call with this number fails, counting down from now. Zero is none.
inline std::atomic<int> failing_call = 0;

inline thread_local int current_device = 0;
inline thread_local cudaError_t last_error = cudaSuccess;

template <class Call>
cudaError_t call(Call make) {
    cudaError_t result = lasting_error;
    if (result == cudaSuccess)
        result = failing_call > 0 && failing_call.fetch_sub(1) == 1 ? cudaErrorInvalidValue : make();
    if (result != cudaSuccess) last_error = result;
    return result;
}

struct trap {};

struct event {
    std::future<void> reached;
};

class stream {
public:
    stream() = default;
    stream(stream&&) = delete;
    ~stream() {
        push([this] { is_open_ = false; });
        thread_.join();
    }

    template <class Function>
    std::future<void> push(Function function) {
        const std::lock_guard lock(mutex_);
        has_more_.notify_one();
        return queue_.emplace_back(std::move(function)).get_future();
    }

    template <class Function>
    void push_work(Function function) {
        push([function] {
            try {
                if (lasting_error == cudaSuccess) function();
            } catch (const trap&) {
                lasting_error = cudaErrorLaunchFailure;
            }
        });
    }

private:
    std::packaged_task<void()> take() {
        std::unique_lock lock(mutex_);
        has_more_.wait(lock, [this] { return !queue_.empty(); });
        std::packaged_task<void()> next = std::move(queue_.front());
        queue_.pop_front();
        return next;
    }

    std::mutex mutex_;
    std::condition_variable has_more_;
    std::deque<std::packaged_task<void()>> queue_;
    bool is_open_ = true;
    std::thread thread_{[this] {
        while (is_open_) take()();
    }};
};

class memory_map {
public:
    cudaError_t allocate(void** made, std::size_t size, cudaMemoryType kind) {
        if (size > std::size_t{1} << 30) return cudaErrorMemoryAllocation;
        std::vector<std::byte> bytes(size, std::byte{0xA5});
        *made = bytes.data();
        const std::lock_guard lock(mutex_);
        blocks_[*made] = {std::move(bytes), kind};
        return cudaSuccess;
    }

    void free(void* address) {
        const std::lock_guard lock(mutex_);
        test::expect(blocks_.erase(address) == 1, "memory is freed once");
    }

    cudaMemoryType kind_of(const void* address) {
        const std::lock_guard lock(mutex_);
        auto after = blocks_.upper_bound(address);
        if (after == blocks_.begin()) return cudaMemoryTypeUnregistered;
        const block& found = (--after)->second;
        return std::less<>()(static_cast<const std::byte*>(address), found.bytes.data() + found.bytes.size())
                   ? found.kind
                   : cudaMemoryTypeUnregistered;
    }

    [[nodiscard]] std::size_t blocks() {
        const std::lock_guard lock(mutex_);
        return blocks_.size();
    }

private:
    struct block {
        std::vector<std::byte> bytes;
        cudaMemoryType kind = cudaMemoryTypeDevice;
    };

    std::mutex mutex_;
    std::map<const void*, block> blocks_;
};

inline memory_map memory;

}  // namespace simulator
