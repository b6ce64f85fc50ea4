// The pending timers of a context. Any thread may add and cancel; the context takes those that are due.
#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>

#include <ex/detail/clock.hpp>
#include <ex/detail/config.hpp>
#include <ex/detail/job.hpp>
#include <ex/detail/pairing_heap.hpp>
#include <ex/detail/spin_lock.hpp>

namespace ex::detail {

/// A job with a deadline. A cancelled timer is due at once, so it too completes on its context.
struct timer : job {
    using job::job;

    [[nodiscard]] bool precedes(const timer& other) const noexcept {
        return deadline != other.deadline ? deadline < other.deadline : order < other.order;
    }

    time_point deadline{};
    std::uint64_t order = 0;  // equal deadlines fire in the order they were added
    timer* first_child = nullptr;
    timer* sibling = nullptr;
    timer* before = nullptr;
    bool queued = false;
    bool cancelled = false;
    std::uint16_t seat = 0;  // on a pool, this chooses its queue
};

}  // namespace ex::detail

namespace ex::kit {

/// The timers of a context whose scheduler is a queue_scheduler. The context sleeps until earliest() at the
/// latest, and runs what take_due() gives it.
///
/// `wake` is called when the earliest deadline has moved closer. That happens under the lock, because as
/// soon as it is released the timer can fire and its context be destroyed.
class timer_queue {
    using timer = detail::timer;
    using time_point = detail::time_point;
    static constexpr time_point never = detail::never;
    static constexpr time_point long_ago = detail::long_ago;

public:
    /// A run of due timers, which go before any job. One that is added meanwhile belongs to the next round,
    /// so a job gets a turn even if there is always a timer due.
    struct round {
        std::uint64_t last_added = 0;
    };

    /// The earliest deadline, or time_point::max() if there is no timer. Sequentially consistent: a thread
    /// that announces its sleep and then reads this either sees a new timer, or is seen by that timer's
    /// `wake`.
    [[nodiscard]] time_point earliest() const noexcept { return earliest_.load(std::memory_order_seq_cst); }

    /// The same on the real clock, but never in the past, so that it is safe to subtract the present time
    /// from.
    [[nodiscard]] time_point next_due() const noexcept {
        const time_point first = earliest();
        const time_point now = detail::current_time();
        return first < now ? now : first;
    }

    template <class Wake>
    void add(timer& added, time_point deadline, Wake wake) noexcept {
        const std::lock_guard guard(lock_);
        was_used_.store(true, std::memory_order_relaxed);
        added.cancelled = added.cancelled || closed_;
        added.order = ++added_;
        added.queued = true;
        if (push(added, added.cancelled ? long_ago : deadline)) wake();
    }

    /// May come before add(), or after the timer was taken.
    template <class Wake>
    void cancel(timer& unwanted, Wake wake) noexcept {
        const std::lock_guard guard(lock_);
        unwanted.cancelled = true;
        if (unwanted.queued) {
            heap_.remove(&unwanted);
            if (push(unwanted, long_ago)) wake();
        }
    }

    /// Takes a timer out, so that it never runs. False if it has not been added, or has been taken.
    [[nodiscard]] bool withdraw(timer& unwanted) noexcept {
        const std::lock_guard guard(lock_);
        const bool was_queued = unwanted.queued;
        if (was_queued) remove(unwanted);
        return was_queued;
    }

    /// Cancels every timer, present and future.
    void close() noexcept {
        const std::lock_guard guard(lock_);
        closed_ = true;
        publish_earliest();
    }

    /// The earliest timer, if it is due at `now`.
    timer* take_due(time_point now, round& current) noexcept {
        const std::lock_guard guard(lock_);
        if (current.last_added == 0) current.last_added = added_;
        timer* first = heap_.top();
        if (first != nullptr && (first->deadline <= now || closed_) && first->order <= current.last_added) {
            remove(*first);
            if (first->deadline > now) first->cancelled = true;
        } else {
            first = nullptr;
            current = {};
        }
        return first;
    }

    /// The same on the real clock, which it reads only if there is a timer.
    EX_HOT timer* take_due(round& current) noexcept {
        if (has_due()) return take_due(detail::current_time(), current);
        current = {};
        return nullptr;
    }

    /// Whether a timer is due on the real clock.
    [[nodiscard]] EX_HOT bool has_due() const noexcept { return detail::has_come(earliest()); }

    [[nodiscard]] bool empty() const noexcept { return earliest() == never; }

    /// How many timers are pending.
    [[nodiscard]] std::size_t size() noexcept {
        const std::lock_guard guard(lock_);
        return static_cast<std::size_t>(added_ - removed_);
    }

    /// Whether a timer was ever added. If none was, there is no need to close() the queue before destroying
    /// it.
    [[nodiscard]] bool was_used() const noexcept { return was_used_.load(std::memory_order_relaxed); }

private:
    void remove(timer& removed) noexcept {
        heap_.remove(&removed);
        removed.queued = false;
        ++removed_;
        publish_earliest();
    }

    /// True if the timer is now the earliest. `never` is kept to mean that there is no timer at all.
    bool push(timer& pushed, time_point deadline) noexcept {
        pushed.deadline = deadline == never ? never - detail::duration(1) : deadline;
        heap_.push(&pushed);
        if (heap_.top() != &pushed) return false;
        publish_earliest();
        return true;
    }

    void publish_earliest() noexcept {
        const timer* first = heap_.top();
        time_point deadline = never;
        if (first != nullptr) deadline = closed_ ? long_ago : first->deadline;
        earliest_.store(deadline, std::memory_order_seq_cst);
    }

    detail::atomic<time_point> earliest_{never};
    detail::atomic<bool> was_used_{false};
    detail::spin_lock lock_;  // guards the rest, and the timers' own fields
    bool closed_ = false;
    std::uint64_t added_ = 0;
    std::uint64_t removed_ = 0;
    detail::pairing_heap<timer> heap_;
};

}  // namespace ex::kit
