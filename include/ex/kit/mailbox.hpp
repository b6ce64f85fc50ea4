// How other threads reach the one that runs a run_loop.
#pragma once

#include <cstdint>

#include <ex/detail/clock.hpp>
#include <ex/detail/intrusive_list.hpp>
#include <ex/detail/job.hpp>
#include <ex/detail/parker.hpp>
#include <ex/detail/sync.hpp>

namespace ex::detail {

/// Jobs from many threads to one, and word that no more will come.
///
/// All that is shared is one word: a stack of jobs or else the owner's parker, and two flags. A visitor
/// changes that word once and never touches the mailbox again, so the owner may destroy it as soon as it has
/// seen the change. Unless the owner is asleep there is no lock and no system call.
class mailbox {
public:
    // The release in these two pairs with the acquire in collect() and is_finished().
    void post(job& posted) noexcept {
        word old = word_.load(std::memory_order_relaxed);
        do {
            posted.next = (old & asleep) != 0 ? nullptr : pointer_in<job>(old);
        } while (!word_.compare_exchange_weak(old, word_for(&posted) | (old & finished),
                                              std::memory_order_acq_rel, std::memory_order_relaxed));
        wake_if_asleep(old);
    }

    void finish() noexcept {
        word old = 0;  // nearly always right, and reading it first would fetch the owner's cache line twice
        while (!word_.compare_exchange_weak(old, (old & asleep) != 0 ? finished : old | finished,
                                            std::memory_order_acq_rel, std::memory_order_relaxed)) {
        }
        wake_if_asleep(old);
    }

    /// Wakes the owner with nothing to deliver, so that it looks at its timers again.
    void poke() noexcept {
        word old = word_.load(std::memory_order_seq_cst);
        if ((old & asleep) != 0 && word_.compare_exchange_strong(old, 0, std::memory_order_acq_rel)) {
            wake_if_asleep(old);
        }
    }

    // The rest is for the owner.

    /// finish() with no atomic instruction, which is most of what a sync_wait of ready work would cost.
    void finish_as_owner() noexcept { owners_flag_ = finished; }

    [[nodiscard]] bool has_jobs() const noexcept {
        return (word_.load(std::memory_order_relaxed) & ~flags) != 0;
    }

    /// True if finish() was called and no job is left.
    [[nodiscard]] bool is_finished() const noexcept {
        return (word_.load(std::memory_order_acquire) | owners_flag_) == finished;
    }

    void collect(intrusive_list<job>& jobs) noexcept {
        if (has_jobs())
            jobs.append_stack(pointer_in<job>(word_.fetch_and(finished, std::memory_order_acquire)));
    }

    /// Sleeps until something arrives, or until `deadline()`, which is asked after announcing the sleep.
    template <class Deadline>
    void sleep(Deadline deadline) noexcept {
        parker parked;
        word expected = 0;
        if (!word_.compare_exchange_strong(expected, word_for(&parked) | asleep, std::memory_order_seq_cst))
            return;
        if (parked.park(deadline())) return;
        // If a visitor has taken the parker in the meantime, it is about to use it.
        expected = word_for(&parked) | asleep;
        if (!word_.compare_exchange_strong(expected, 0, std::memory_order_relaxed)) parked.park();
    }

private:
    using word = std::uintptr_t;
    static constexpr word finished = 1;
    static constexpr word asleep = 2;
    static constexpr word flags = finished | asleep;

    static word word_for(void* pointer) noexcept { return reinterpret_cast<word>(pointer); }  // NOLINT

    template <class T>
    static T* pointer_in(word value) noexcept {
        return reinterpret_cast<T*>(value & ~flags);  // NOLINT: the low bits of an aligned pointer are free
    }

    static void wake_if_asleep(word old) noexcept {
        if ((old & asleep) != 0) pointer_in<parker>(old)->unpark();
    }

    atomic<word> word_{0};
    word owners_flag_ = 0;
};

}  // namespace ex::detail
