// `when_all` waits for several senders without a lock: whichever child arrives last carries on.

#include <atomic>
#include <iostream>
#include <string>
#include <thread>
#include <utility>

#include <ex/execution.hpp>

/// The heart of when_all, with threads for children.
struct meeting {
    void arrive() {
        // Release publishes this child's result. Acquire lets the last child see the other's.
        if (missing.fetch_sub(1, std::memory_order_acq_rel) == 1) {
            std::cout << "by hand:  " << left << ' ' << right << '\n';
        }
    }

    std::string left;  // each result has one writer, so neither is atomic
    std::string right;
    std::atomic<int> missing = 2;
};

int main() {
    meeting both;
    std::thread first([&] {
        both.left = "salt";
        both.arrive();
    });
    std::thread second([&] {
        both.right = "pepper";
        both.arrive();
    });
    first.join();
    second.join();

    ex::thread_pool pool{2};
    const auto fetch = [&](const char* spice) {
        return ex::schedule(pool.get_scheduler()) | ex::then([spice] { return std::string(spice); });
    };
    auto [left, right] = ex::sync_wait(ex::when_all(fetch("salt"), fetch("pepper"))).value();
    std::cout << "when_all: " << left << ' ' << right << '\n';
}
