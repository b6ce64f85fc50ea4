// The pending timers of a context. Any thread may add and cancel; the context takes those that are due.
#pragma once

#include <cstdint>

#include <ex/detail/clock.hpp>
#include <ex/detail/intrusive_list.hpp>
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

    ticks deadline = 0;
    std::uint64_t order = 0;  // equal deadlines fire in the order they were added
    timer* first_child = nullptr;
    timer* sibling = nullptr;
    timer* before = nullptr;
    bool queued = false;
    bool cancelled = false;
};

/// `wake` is called when the earliest deadline has moved closer. That happens under the lock, because as
/// soon as it is released the timer can fire and its context be destroyed.
class timer_queue {
public:
    /// The earliest deadline, or `never`. Sequentially consistent: a thread that announces its sleep and
    /// then reads this either sees a new timer, or is seen by that timer's `wake`.
    [[nodiscard]] ticks earliest() const noexcept { return earliest_.load(std::memory_order_seq_cst); }

    template <class Wake>
    void add(timer& added, ticks deadline, Wake wake) noexcept {
        lock_.lock();
        added.cancelled = added.cancelled || closed_;
        added.order = ++added_;
        added.queued = true;
        if (push(added, added.cancelled ? long_ago : deadline)) wake();
        lock_.unlock();
    }

    /// May come before add(), or after the timer was taken.
    template <class Wake>
    void cancel(timer& unwanted, Wake wake) noexcept {
        lock_.lock();
        unwanted.cancelled = true;
        if (unwanted.queued) {
            heap_.remove(&unwanted);
            if (push(unwanted, long_ago)) wake();
        }
        lock_.unlock();
    }

    /// Cancels every timer, present and future.
    void close() noexcept {
        lock_.lock();
        closed_ = true;
        publish_earliest();
        lock_.unlock();
    }

    /// Appends to `due` some of the timers that are due at `now`, earliest first. The rest wait for the
    /// next call, so that the lock is never held for long.
    void take_due(ticks now, intrusive_list<job>& due) noexcept {
        lock_.lock();
        for (int taken = 0; taken < batch_size; ++taken) {
            timer* first = heap_.top();
            if (first == nullptr || (first->deadline > now && !closed_)) break;
            heap_.remove(first);
            first->queued = false;
            if (first->deadline > now) first->cancelled = true;
            due.push_back(first);
        }
        publish_earliest();
        lock_.unlock();
    }

    /// The same on the real clock, which it reads only if there is a timer.
    void take_due(intrusive_list<job>& due) noexcept {
        const ticks first = earliest();
        if (first == never) return;
        const ticks now = detail::ticks_now();
        if (first <= now) take_due(now, due);
    }

    [[nodiscard]] bool empty() const noexcept { return earliest() == never; }

private:
    static constexpr int batch_size = 64;

    /// True if the timer is now the earliest. `never` is kept to mean that there is no timer at all.
    bool push(timer& pushed, ticks deadline) noexcept {
        pushed.deadline = deadline == never ? never - 1 : deadline;
        heap_.push(&pushed);
        if (heap_.top() != &pushed) return false;
        publish_earliest();
        return true;
    }

    void publish_earliest() noexcept {
        const timer* first = heap_.top();
        ticks deadline = never;
        if (first != nullptr) deadline = closed_ ? long_ago : first->deadline;
        earliest_.store(deadline, std::memory_order_seq_cst);
    }

    atomic<ticks> earliest_{never};
    spin_lock lock_;  // guards the rest, and the timers' own fields
    bool closed_ = false;
    std::uint64_t added_ = 0;
    pairing_heap<timer> heap_;
};

}  // namespace ex::detail
