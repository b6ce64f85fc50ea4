// How other threads reach the one that runs a loop.
#pragma once

#include <cstddef>
#include <cstdint>

#include <ex/detail/clock.hpp>
#include <ex/detail/intrusive_list.hpp>
#include <ex/detail/job.hpp>
#include <ex/detail/life_mark.hpp>
#include <ex/detail/parker.hpp>
#include <ex/detail/sync.hpp>
#include <ex/kit/blocking_wait.hpp>
#include <ex/kit/timer_queue.hpp>

namespace ex::kit {

/// A queue of jobs from many threads to one reader, and word that no more will come.
///
/// All that is shared is one word, which holds two flags and either a stack of jobs or the parker on which
/// the reader sleeps. Another thread changes that word once and never touches the mailbox again, so the
/// reader may destroy it as soon as it has seen the change. Unless the reader is asleep there is no lock and
/// no system call.
class mailbox {
public:
    /// Ends the program with a message if it can tell that the mailbox has been destroyed.
    void check_life() const noexcept {
        life_.check("a scheduler was used after its run_loop was destroyed, or its sync_wait had returned");
    }

    // The release in these two pairs with the acquire in take_posted() and is_finished(). Posting is
    // sequentially consistent, for readers that sleep elsewhere: they announce that, and then ask
    // has_posted().
    void post(detail::job& posted) noexcept {
        word old = 0;  // a guess, since reading first would fetch the reader's cache line twice
        do {
            posted.next = (old & asleep) != 0 ? nullptr : pointer_in<detail::job>(old);
        } while (!word_.compare_exchange_weak(old, word_for(&posted) | (old & finished),
                                              std::memory_order_seq_cst, std::memory_order_relaxed));
        wake_if_asleep(old);
    }

    void finish() noexcept {
        word old = 0;
        while (!word_.compare_exchange_weak(old, (old & asleep) != 0 ? finished : old | finished,
                                            std::memory_order_acq_rel, std::memory_order_relaxed)) {
        }
        wake_if_asleep(old);
    }

    /// Wakes the reader with nothing to deliver, so that it looks at its timers again.
    void wake() noexcept {
        word old = word_.load(std::memory_order_seq_cst);
        if ((old & asleep) != 0 && word_.compare_exchange_strong(old, 0, std::memory_order_acq_rel)) {
            wake_if_asleep(old);
        }
    }

    // Several readers may share these two, if none of them uses the rest.

    [[nodiscard]] bool has_posted() const noexcept {
        return (word_.load(std::memory_order_seq_cst) & ~flags) != 0;
    }

    /// Moves what has been posted to the end of `jobs`, oldest first, and returns how many that was.
    std::size_t take_posted(detail::intrusive_list<detail::job>& jobs) noexcept {
        if (!has_posted()) return 0;
        return jobs.append_stack(
            pointer_in<detail::job>(word_.fetch_and(finished, std::memory_order_acquire)));
    }

    // The rest is for the one reader.

    /// Does what finish() does with no atomic instruction, which would be most of the cost of waiting for
    /// ready work.
    void finish_as_reader() noexcept { readers_flag_ = finished; }

    [[nodiscard]] bool has_jobs() const noexcept { return !collected_.empty() || has_posted(); }

    /// True if finish() was called and no job is left.
    [[nodiscard]] bool is_finished() const noexcept {
        return collected_.empty() && (word_.load(std::memory_order_acquire) | readers_flag_) == finished;
    }

    /// The oldest job, or null.
    detail::job* take() noexcept {
        if (collected_.empty()) take_posted(collected_);
        return collected_.pop_front();
    }

    /// How many jobs are waiting now. They are what the next calls of take() give.
    std::size_t collect() noexcept {
        take_posted(collected_);
        std::size_t count = 0;
        for (const detail::job* each = collected_.front(); each != nullptr; each = each->next) ++count;
        return count;
    }

    /// Polls for a moment and then sleeps, until something arrives or one of the timers is due. It may return
    /// early.
    void wait(const timer_queue& timers) noexcept {
        for (detail::backoff idle; !idle.should_sleep(); idle.pause()) {
            if (word_.load(std::memory_order_relaxed) != 0) return;
            if (!timers.empty() && timers.earliest() <= detail::current_time()) return;
        }
        const detail::time_point next_try = detail::prepare_to_block();
        detail::parker parked;
        word expected = 0;
        if (!word_.compare_exchange_strong(expected, word_for(&parked) | asleep, std::memory_order_seq_cst))
            return;
        if (parked.park(detail::earlier(timers.earliest(), next_try))) return;
        // If another thread has taken the parker in the meantime, it is about to use it.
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
        if ((old & asleep) != 0) pointer_in<detail::parker>(old)->unpark();
    }

    detail::atomic<word> word_{0};
    detail::life_mark life_;
    word readers_flag_ = 0;
    detail::intrusive_list<detail::job> collected_;
};

}  // namespace ex::kit
