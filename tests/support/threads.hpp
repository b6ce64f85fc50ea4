// Waiting for other threads, without hanging for ever if the library is at fault.
#pragma once

#include <atomic>
#include <chrono>
#include <thread>

namespace test {

/// Polls until `ready()`. False if that has not happened after a time that only a fault can explain.
template <class Ready>
bool eventually(Ready ready) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(60);
    for (int polls = 0; !ready(); ++polls) {
        if (std::chrono::steady_clock::now() > deadline) return false;
        if (polls < 1000) {
            std::this_thread::yield();
        } else {
            std::this_thread::sleep_for(std::chrono::microseconds(100));
        }
    }
    return true;
}

/// Shows that jobs run at the same time: each `attend` returns only once all have arrived.
class meeting {
public:
    explicit meeting(int expected) noexcept : expected_(expected) {}

    void attend() noexcept {
        ++arrived_;
        if (!eventually([this] { return arrived_ >= expected_; })) missed_ = true;
    }
    bool took_place() const noexcept { return arrived_ >= expected_ && !missed_; }

private:
    int expected_;
    std::atomic<int> arrived_{0};
    std::atomic<bool> missed_{false};
};

}  // namespace test
