// The timers of a pool. Each worker adds its own to a queue of its own, and any worker fires them.
//
// All that the workers share is a time before which no timer is due. Most timers are later than that, and
// most are cancelled, and neither changes it. It is brought up to date only when it has come.
#pragma once

#include <cstddef>

#include <ex/detail/clock.hpp>
#include <ex/detail/config.hpp>
#include <ex/detail/sync.hpp>
#include <ex/kit/timer_queue.hpp>

namespace ex::detail {

/// It has the members of a timer_queue. `wake` is called when earliest() has moved closer.
class pool_timers {
public:
    /// As timer_queue::round. In other workers' queues, it has the timers that were due when it began.
    struct round {
        time_point began = never;
        kit::timer_queue::round own;
    };

    explicit pool_timers(std::size_t queues) : count_(queues), queues_(new spaced_queue[queues]) {}
    pool_timers(pool_timers&&) = delete;
    ~pool_timers() { delete[] queues_; }

    /// No timer is due before this, but it may be that none is due then. Sequentially consistent, as in
    /// timer_queue.
    [[nodiscard]] time_point earliest() const noexcept { return bound_.load(std::memory_order_seq_cst); }

    [[nodiscard]] EX_HOT bool has_due() const noexcept { return detail::has_come(earliest()); }

    template <class Wake>
    void add(timer& added, time_point deadline, Wake wake) noexcept {
        kit::timer_queue& queue = queue_of(added.seat);
        queue.add(added, deadline, [&] { lower_bound_to(queue.earliest(), wake); });
    }

    template <class Wake>
    void cancel(timer& unwanted, Wake wake) noexcept {
        queue_of(unwanted.seat).cancel(unwanted, [&] { lower_bound_to(long_ago, wake); });
    }

    [[nodiscard]] bool withdraw(timer& unwanted) noexcept {
        return queue_of(unwanted.seat).withdraw(unwanted);
    }

    [[nodiscard]] std::size_t size() const noexcept {
        std::size_t total = 0;
        for (std::size_t index = 0; index != count_; ++index) total += queues_[index].size();
        return total;
    }

    void close() noexcept {
        for (std::size_t index = 0; index != count_; ++index) queues_[index].close();
        renew_bound([] {});
    }

    /// The earliest timer of all, if it is due. It is for the worker in this `seat`.
    template <class Wake>
    EX_HOT timer* take_due(std::size_t seat, round& current, Wake wake) noexcept {
        timer* const found = has_due() ? take_earliest(queue_of(seat), current, wake) : nullptr;
        if (found == nullptr) current.began = never;
        return found;
    }

private:
    struct alignas(cache_line) spaced_queue : kit::timer_queue {};

    [[nodiscard]] kit::timer_queue& queue_of(std::size_t seat) const noexcept {
        return queues_[seat < count_ ? seat : seat % count_];
    }

    [[nodiscard]] kit::timer_queue& earliest_queue() const noexcept {
        kit::timer_queue* first = queues_;
        for (std::size_t index = 1; index != count_; ++index) {
            if (queues_[index].earliest() < first->earliest()) first = &queues_[index];
        }
        return *first;
    }

    template <class Wake>
    EX_COLD timer* take_earliest(const kit::timer_queue& own, round& current, Wake wake) noexcept {
        const time_point now = detail::current_time();
        if (current.began == never) current = {now, {}};
        kit::timer_queue& queue = earliest_queue();
        if (now < queue.earliest()) return renew_bound(wake), nullptr;
        kit::timer_queue::round any;
        return &queue == &own ? queue.take_due(now, current.own) : queue.take_due(current.began, any);
    }

    /// Whoever adds a timer changes its queue and then reads the bound, and this does the opposite. So one of
    /// the two sees the other.
    template <class Wake>
    void renew_bound(Wake wake) noexcept {
        bound_.store(never, std::memory_order_seq_cst);
        time_point first = never;
        for (std::size_t index = 0; index != count_; ++index)
            first = detail::earlier(first, queues_[index].earliest());
        lower_bound_to(first, wake);
    }

    template <class Wake>
    void lower_bound_to(time_point time, Wake wake) noexcept {
        for (time_point seen = earliest(); time < seen;) {
            if (bound_.compare_exchange_weak(seen, time, std::memory_order_seq_cst)) return wake();
        }
    }

    atomic<time_point> bound_{never};
    std::size_t count_;
    spaced_queue* queues_;
};

}  // namespace ex::detail
