// The inside of a test_context: a queue of jobs, and a clock that moves only when it is told to.
#pragma once

#include <cstddef>

#include <ex/core/domains/domain.hpp>
#include <ex/detail/exceptions.hpp>
#include <ex/detail/intrusive_list.hpp>
#include <ex/detail/sync.hpp>
#include <ex/kit/blocking_wait.hpp>
#include <ex/kit/timer_queue.hpp>
#include <ex/testing/choices.hpp>

namespace ex::detail {

class virtual_loop {
public:
    using domain = default_domain;

    /// A deadline that has saturated, as that of `sleep_for(duration::max())` does. No clock reaches it.
    static constexpr time_point end_of_time = never - duration(1);

    /// Held by a call that runs jobs.
    class driving {
    public:
        explicit driving(virtual_loop& loop) noexcept : loop_(loop) {
            loop.expect_own_thread();
            outer_ = loop.driver_.exchange(detail::current_thread(), std::memory_order_relaxed);
        }
        driving(driving&&) = delete;
        ~driving() { loop_.driver_.store(outer_, std::memory_order_relaxed); }

    private:
        virtual_loop& loop_;
        blocking_wait wait_{&loop_};
        thread::id outer_;
    };

    void submit(job& work) noexcept {
        expect_own_thread();
        ready_.push_back(&work);
    }
    void add_timer(timer& added, time_point deadline) noexcept {
        expect_own_thread();
        timers_.add(added, deadline, [] {});
    }
    void cancel_timer(timer& unwanted) noexcept {
        timers_.cancel(unwanted, [] {});
    }
    [[nodiscard]] bool withdraw_timer(timer& unwanted) noexcept { return timers_.withdraw(unwanted); }
    [[nodiscard]] time_point now() const noexcept { return now_; }

    void expect_own_thread() const noexcept {
        const thread::id driver = driver_.load(std::memory_order_relaxed);
        if (driver != thread::id{} && driver != detail::current_thread()) {
            detail::terminate_because(
                "a test_context is single-threaded, but its work reached another thread");
        }
    }

    /// Runs one job. If none is ready, the clock first jumps to the next timer, unless that is after `limit`.
    /// False if there was nothing to run.
    bool run_next(time_point limit) noexcept {
        const time_point next = timers_.earliest();
        if (ready_.empty() && next > now_ && next <= limit && next < end_of_time) now_ = next;
        timer_queue::round due;
        while (timer* fired = timers_.take_due(now_, due)) ready_.push_back(fired);
        if (ready_.empty()) return false;
        ready_.remove(chooser_ != nullptr ? chosen_job() : ready_.front())->run();
        return true;
    }

    /// Whether explore wants a stop request now.
    bool chooses_to_stop() noexcept { return chooser_ != nullptr && chooser_->choose_to_stop(); }

    void move_clock_to(time_point time) noexcept {
        if (time > now_) now_ = time < end_of_time ? time : end_of_time - duration(1);
    }

    /// Makes every pending timer ready to complete as stopped. False if there is none.
    bool cancel_all_timers() noexcept {
        const bool any = !timers_.empty();
        timer_queue::round all;
        while (timer* pending = timers_.take_due(never, all)) {
            pending->cancelled = true;
            ready_.push_back(pending);
        }
        return any;
    }

private:
    job* chosen_job() noexcept {
        std::size_t count = 0;
        for (const job* each = ready_.front(); each != nullptr; each = each->next) ++count;
        job* chosen = ready_.front();
        for (std::size_t ahead = chooser_->choose_job(count); ahead != 0; --ahead) chosen = chosen->next;
        return chosen;
    }

    chooser* chooser_ = chooser::current;
    intrusive_list<job> ready_;
    timer_queue timers_;
    time_point now_{};
    atomic<thread::id> driver_{};
};

}  // namespace ex::detail
