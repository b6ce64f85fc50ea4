// What is behind the stand-in for cuda_runtime.h.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <deque>
#include <functional>
#include <future>
#include <iterator>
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
    cudaErrorInsufficientDriver,
    cudaErrorDeviceUninitialized,
    cudaErrorLaunchFailure
};
enum cudaMemoryType {
    cudaMemoryTypeUnregistered,
    cudaMemoryTypeHost,
    cudaMemoryTypeDevice,
    cudaMemoryTypeManaged
};

struct cudaPointerAttributes {
    cudaMemoryType type;
    int device;
};
// NOLINTEND

namespace simulator {

struct device {
    int index;
    std::atomic<bool> is_in_use = false;  ///< a real one then has hundreds of megabytes taken
};
inline device devices[] = {{0}, {1}};

/// A thread's stack of chosen devices, which begins with none.
class choices {
public:
    device*& current() noexcept { return stack_[depth_]; }
    void push(device* next) noexcept {
        test::expect(++depth_ < std::size(stack_), "every choice is undone");
        current() = next;
    }
    device* pop() noexcept {
        test::expect(depth_ > 0, "only a choice that was made is undone");
        return stack_[depth_--];
    }

    int choose(int index) noexcept {
        current() = &devices[index];
        current()->is_in_use = true;
        return index;
    }

    /// For a call that needs a device. On a thread that has none, it begins to use the first.
    int needed() noexcept { return current() != nullptr ? current()->index : choose(0); }

private:
    device* stack_[8] = {};
    std::size_t depth_ = 0;
};
inline thread_local choices chosen;

/// How often the host has waited for a stream, and has had to get memory from the system.
inline std::atomic<int> waits = 0, system_allocations = 0;

inline std::atomic<cudaError_t> lasting_error = cudaSuccess;
/// The call with this number fails, counting down from now. Zero is none.
inline std::atomic<int> failing_call = 0;

inline thread_local cudaError_t last_error = cudaSuccess;

template <class Call>
cudaError_t call(Call make) {
    chosen.needed();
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
    const int device = chosen.needed();

    stream() = default;
    stream(stream&&) = delete;
    ~stream() {
        push([this] { is_open_ = false; });
        thread_.join();
    }

    template <class Function>
    std::future<void> push(Function function) {
        test::expect(chosen.needed() == device, "a stream is used with its own device");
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

/// Memory that was freed stays with its pool, unless the pool gives it back at the next wait.
struct memory_pool {
    int device;
    std::uint64_t release_threshold = 0;
    std::size_t spare_bytes = 0;
};

/// Every block of memory, and who owns it.
class memory_map {
public:
    cudaError_t allocate(void** made, std::size_t size, cudaMemoryType kind, memory_pool* pool = nullptr) {
        if (size > std::size_t{1} << 29) return cudaErrorMemoryAllocation;
        std::vector<std::byte> bytes(size, std::byte{0xA5});
        *made = bytes.data();
        const std::lock_guard lock(mutex_);
        if (pool != nullptr && pool->spare_bytes >= size) {
            pool->spare_bytes -= size;
        } else {
            ++system_allocations;
        }
        blocks_[*made] = {std::move(bytes), {kind, pool != nullptr ? pool->device : chosen.needed()}, pool};
        return cudaSuccess;
    }

    void free(void* address) {
        const std::lock_guard lock(mutex_);
        const auto freed = blocks_.extract(address);
        test::expect(!freed.empty(), "memory is freed once");
        memory_pool* const pool = freed.mapped().pool;
        const std::size_t size = freed.mapped().bytes.size();
        if (pool != nullptr && pool->spare_bytes + size <= pool->release_threshold) pool->spare_bytes += size;
    }

    cudaPointerAttributes owner_of(const void* address) {
        constexpr cudaPointerAttributes nobody{cudaMemoryTypeUnregistered, -2};
        const std::lock_guard lock(mutex_);
        auto after = blocks_.upper_bound(address);
        if (after == blocks_.begin()) return nobody;
        const block& found = (--after)->second;
        const std::byte* const end = found.bytes.data() + found.bytes.size();
        return std::less<>()(static_cast<const std::byte*>(address), end) ? found.owner : nobody;
    }

    [[nodiscard]] int blocks_of(cudaMemoryType kind) {
        const std::lock_guard lock(mutex_);
        int count = 0;
        for (const auto& entry : blocks_) count += entry.second.owner.type == kind ? 1 : 0;
        return count;
    }

private:
    struct block {
        std::vector<std::byte> bytes;
        cudaPointerAttributes owner{};
        memory_pool* pool = nullptr;
    };

    std::mutex mutex_;
    std::map<const void*, block> blocks_;
};

inline memory_map memory;
inline std::atomic<int> pools = 0;

}  // namespace simulator
