// The inside of a test_context: a queue of jobs, and a clock that moves only when it is told to.
#pragma once

#include <cstddef>

#include <ex/contexts/timer_queue.hpp>
#include <ex/core/domain.hpp>
#include <ex/detail/exceptions.hpp>
#include <ex/detail/intrusive_list.hpp>
#include <ex/detail/sync.hpp>
#include <ex/detail/trampoline.hpp>

namespace ex::detail {

class virtual_loop {
public:
    using domain = default_domain;

    /// A deadline that has saturated, as that of `sleep_for(duration::max())` does. No clock reaches it.
    static constexpr ticks end_of_time = never - 1;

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
        trampoline::blocking_section flat_stack_;
        virtual_loop& loop_;
        thread_id outer_;
    };

    void submit(job& work) noexcept {
        expect_own_thread();
        ready_.push_back(&work);
    }
    void add_timer(timer& added, ticks deadline) noexcept {
        expect_own_thread();
        timers_.add(added, deadline, [] {});
    }
    void cancel_timer(timer& unwanted) noexcept {
        timers_.cancel(unwanted, [] {});
    }
    [[nodiscard]] ticks current_time() const noexcept { return now_; }
    [[nodiscard]] bool owns_this_thread() const noexcept {
        return driver_.load(std::memory_order_relaxed) == detail::current_thread();
    }

    void expect_own_thread() const noexcept {
        const thread_id driver = driver_.load(std::memory_order_relaxed);
        if (driver != thread_id{} && driver != detail::current_thread()) {
            detail::terminate_because(
                "a test_context is single-threaded, but its work reached another thread");
        }
    }

    /// Whether a job can run by `limit`. If none can run now, the clock jumps to the next timer.
    bool find_work(ticks limit) noexcept {
        const ticks next = timers_.earliest();
        if (ready_.empty() && next > now_ && next <= limit && next < end_of_time) now_ = next;
        while (timers_.earliest() <= now_) timers_.take_due(now_, ready_);
        return !ready_.empty();
    }

    [[nodiscard]] std::size_t ready_count() const noexcept {
        std::size_t count = 0;
        for (const job* each = ready_.front(); each != nullptr; each = each->next) ++count;
        return count;
    }

    /// Runs the ready job that has `position` others ahead of it.
    void run_job(std::size_t position) noexcept {
        job* chosen = ready_.front();
        for (; position != 0; --position) chosen = chosen->next;
        ready_.remove(chosen)->run();
    }

    void move_clock_to(ticks time) noexcept {
        if (time > now_) now_ = time < end_of_time ? time : end_of_time - 1;
    }

    /// Makes every pending timer ready to complete as stopped. False if there is none.
    bool cancel_all_timers() noexcept {
        intrusive_list<job> pending;
        while (!timers_.empty()) timers_.take_due(never, pending);
        for (job* each = pending.front(); each != nullptr; each = each->next) {
            static_cast<timer*>(each)->cancelled = true;
        }
        const bool any = !pending.empty();
        ready_.append(pending);
        return any;
    }

private:
    intrusive_list<job> ready_;
    timer_queue timers_;
    ticks now_ = 0;
    atomic<thread_id> driver_{};
};

}  // namespace ex::detail
