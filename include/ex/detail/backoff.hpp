#pragma once

#include <chrono>
#include <thread>

#include <ex/detail/clock.hpp>
#include <ex/detail/config.hpp>

namespace ex::detail {

/// Paces a thread that polls for something another thread is about to do.
class EX_PROCESS_WIDE backoff {
public:
    /// Lets a moment pass. It spins at first and then yields, since the other thread may need this core. A
    /// thread that `is_spare` is one of several that could do the work, so it does no harm if it loses its
    /// core.
    void pause(bool is_spare = false) noexcept {
        if (rounds_ < spins) {
            ++rounds_;
            relax_processor();
        } else if (!should_sleep()) {
            rounds_ = yield(is_spare) ? rounds_ + 1 : spins + yields;
        } else {
            std::this_thread::sleep_for(50 * microsecond);
        }
    }

    /// For a lock. Each look at that takes its cache line from the owner, who may well want it again soon. So
    /// a spin lasts as long as several such moves, and the owner gets a run of work done.
    void pause_for_longer() noexcept {
        do {
            pause();
        } while (!has_spun() && rounds_ % (spins / 4) != 0);
    }

    /// True once its pauses are no longer short.
    [[nodiscard]] bool has_spun() const noexcept { return rounds_ >= spins; }

    /// True once polling has cost about as much as going to sleep would.
    [[nodiscard]] EX_INLINE bool should_sleep() const noexcept { return rounds_ >= spins + yields; }

private:
    static constexpr int spins = 128;  // about as long as switching to another thread and back
    static constexpr int yields = 64;  // about as long as sleeping and being woken
    /// The least that a system gives another program.
    static constexpr duration time_slice = 500 * microsecond;
    static constexpr duration pause_in_yields = 100 * time_slice;  // so that finding out again costs 2%

    /// On a busy machine a yield can hand a whole time slice to another program, whereas a sleeper that
    /// is woken runs at once. So after two such yields close together, this thread does without for a while.
    static bool yield(bool is_spare) noexcept {
        const time_point before = clock::now();
        if (before < no_yields_until && !is_spare) return false;
        std::this_thread::yield();
        const time_point after = clock::now();
        if (after - before < time_slice) return true;
        if (before - last_slow_yield < time_slice) no_yields_until = after + pause_in_yields;
        last_slow_yield = after;
        return false;
    }

    static inline thread_local constinit time_point no_yields_until{};
    static inline thread_local constinit time_point last_slow_yield{};
    int rounds_ = 0;
};

}  // namespace ex::detail
