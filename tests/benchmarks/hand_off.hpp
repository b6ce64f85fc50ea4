// A round trip and a fan-out, for a peer that can only post jobs.
#pragma once

#include <atomic>

#include "workloads.hpp"

namespace bench {

/// Posts `width` jobs and blocks until the last has run.
template <class Post>
void measure_hand_off(benchmark::State& state, int width, Post post) {
    // Static, because the last job may still be notifying when the wait is over.
    static std::atomic<int> unfinished;
    measure(state, 1, [&] {
        unfinished = width;
        for (int posted = 0; posted < width; ++posted) {
            post([] {
                if (--unfinished == 0) unfinished.notify_one();
            });
        }
        for (int left = unfinished; left != 0; left = unfinished) unfinished.wait(left);
        return true;
    });
}

}  // namespace bench
