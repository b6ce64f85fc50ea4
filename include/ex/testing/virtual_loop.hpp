// The inside of a test_context: a queue of jobs, and a clock that moves only when it is told to.
#pragma once

#include <cstddef>
#include <utility>

#include <ex/detail/exceptions.hpp>
#include <ex/detail/intrusive_list.hpp>
#include <ex/detail/simulated_threads.hpp>
#include <ex/detail/sync.hpp>
#include <ex/kit/blocking_wait.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/timer_queue.hpp>
#include <ex/kit/user_code.hpp>
#include <ex/testing/choices.hpp>

namespace ex::detail {

class virtual_loop {
public:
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
        ~driving() {
            simulated_threads::current = outer_threads_;
            loop_.driver_.store(outer_, std::memory_order_relaxed);
        }

    private:
        virtual_loop& loop_;
        kit::blocking_wait wait_{&loop_};
        thread::id outer_;
        simulated_threads* outer_threads_ = std::exchange(simulated_threads::current, &loop_.blocking_);
    };

    void submit(kit::job& work) noexcept {
        expect_own_thread();
        ready_.push_back(&work);
    }
    kit::timer_queue timers;

    void check_caller() const noexcept { expect_own_thread(); }
    static void timers_changed() noexcept {}
    [[nodiscard]] bool running_in_this_thread() const noexcept { return kit::blocking_wait::is_in(this); }

    [[nodiscard]] time_point now() const noexcept { return now_; }

    void expect_own_thread() const noexcept {
        const thread::id driver = driver_.load(std::memory_order_relaxed);
        if (driver != thread::id{} && driver != detail::current_thread()) {
            kit::terminate_because("a test_context is single-threaded, but its work reached another thread");
        }
    }

    /// Runs one job. If none is ready, the clock first jumps to the next timer, unless that is after `limit`.
    /// False if there was nothing to run.
    bool run_next(time_point limit) noexcept {
        const time_point next = timers.earliest();
        // A blocking call takes no time. It goes last, since it may be waiting for any of the other jobs.
        if (ready_.empty() && next > now_ && !blocking_.calls.empty())
            ready_.push_back(blocking_.calls.pop_front());
        if (ready_.empty() && next > now_ && next <= limit && next < end_of_time) now_ = next;
        kit::timer_queue::round due;
        while (timer* fired = timers.take_due(now_, due)) ready_.push_back(fired);
        if (ready_.empty()) return false;
        kit::blocking_wait::let_pool_go_on();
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
        const bool any = !timers.empty();
        kit::timer_queue::round all;
        while (timer* pending = timers.take_due(never, all)) {
            pending->cancelled = true;
            ready_.push_back(pending);
        }
        return any;
    }

private:
    kit::job* chosen_job() noexcept {
        std::size_t count = 0;
        for (const kit::job* each = ready_.front(); each != nullptr; each = each->next) ++count;
        kit::job* chosen = ready_.front();
        for (std::size_t ahead = chooser_->choose_job(count); ahead != 0; --ahead) chosen = chosen->next;
        return chosen;
    }

    chooser* chooser_ = chooser::current;
    intrusive_list<kit::job> ready_;
    simulated_threads blocking_{this};
    time_point now_{};
    atomic<thread::id> driver_{};
};

}  // namespace ex::detail
