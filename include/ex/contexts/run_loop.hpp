// run_loop is a queue of work that runs on whichever thread calls run().
//
//     ex::run_loop loop;
//     std::jthread driver{[&] { loop.run(); }};
//     ex::sync_wait(ex::schedule(loop.get_scheduler()) | ex::then(draw));
//     loop.finish();
#pragma once

#include <ex/detail/config.hpp>
#include <ex/detail/exceptions.hpp>
#include <ex/detail/sync.hpp>
#include <ex/kit/blocking_wait.hpp>
#include <ex/kit/mailbox.hpp>
#include <ex/kit/queue_scheduler.hpp>
#include <ex/kit/timer_queue.hpp>

namespace ex {
namespace detail {

/// The inside of a run_loop, which sync_wait also uses directly.
class EX_PROCESS_WIDE loop_context {
public:
    using domain = default_domain;

    explicit loop_context(thread::id runner = {}) noexcept : runner_(runner) {}
    loop_context(loop_context&&) = delete;

    void submit(job& work) noexcept { mailbox_.post(work); }
    // Relaxed is enough: only the runner itself can find its own id here.
    void finish() noexcept {
        const bool is_runner = runner_.load(std::memory_order_relaxed) == detail::current_thread();
        is_runner ? mailbox_.finish_as_owner() : mailbox_.finish();
    }

    void add_timer(timer& added, time_point deadline) noexcept {
        timers_.add(added, deadline, poke{&mailbox_});
    }
    void cancel_timer(timer& unwanted) noexcept { timers_.cancel(unwanted, poke{&mailbox_}); }
    [[nodiscard]] bool withdraw_timer(timer& unwanted) noexcept { return timers_.withdraw(unwanted); }
    void close_timers() noexcept { timers_.close(); }
    static time_point now() noexcept { return detail::current_time(); }

    thread::id exchange_runner(thread::id runner) noexcept {
        return runner_.exchange(runner, std::memory_order_acq_rel);
    }

    [[nodiscard]] bool has_jobs() const noexcept { return mailbox_.has_jobs(); }
    [[nodiscard]] bool is_done() const noexcept { return mailbox_.is_finished() && timers_.empty(); }

    /// The caller holds a blocking_wait for this loop.
    void run() noexcept {
        if (!is_done()) run_until_done();
    }

private:
    struct poke {
        mailbox* target;
        void operator()() const noexcept { target->poke(); }
    };

    void run_until_done() noexcept {
        intrusive_list<job> ready;
        timer_queue::round due;
        for (backoff idle; !ready.empty() || !is_done();) {
            // The pool's jobs that this wait has queued must not wait for this loop to run out of work.
            if (per_thread.worker != nullptr && per_thread.worker->awaited_jobs != 0)
                detail::prepare_to_block();

            if (ready.empty()) mailbox_.collect(ready);
            job* next = timers_.take_due(due);
            if (next == nullptr) next = ready.pop_front();
            if (next != nullptr) {
                next->run();
                idle = {};
            } else if (mailbox_.is_finished()) {
                close_timers();
            } else if (idle.should_sleep()) {
                const time_point next_try = detail::prepare_to_block();
                mailbox_.sleep([&] { return detail::earlier(timers_.earliest(), next_try); });
            } else {
                idle.pause();
            }
        }
    }

    mailbox mailbox_;
    timer_queue timers_;
    atomic<thread::id> runner_;
};

}  // namespace detail

/// Runs scheduled work in order, on one thread at a time. Its scheduler has timers.
class run_loop {
public:
    using scheduler_type = detail::context_scheduler<detail::loop_context>;

    run_loop() noexcept = default;
    run_loop(run_loop&&) = delete;

    /// Pending timers complete as stopped. Terminates if the loop is running or has work queued.
    ~run_loop() {
        if (context_.exchange_runner({}) != detail::thread::id{} || context_.has_jobs()) {
            detail::terminate_because("a run_loop was destroyed while it was running or had work queued");
        }
        finish();
        run();
        // This takes the lock, which a thread that withdrew the last timer may still hold.
        context_.close_timers();
    }

    [[nodiscard]] scheduler_type get_scheduler() noexcept { return scheduler_type(&context_); }

    /// Runs work until finish() has been called and none is left. Then the loop may be destroyed at once.
    void run() noexcept {
        if (context_.exchange_runner(detail::current_thread()) != detail::thread::id{}) {
            detail::terminate_because("run() was called on a run_loop that is already running");
        }
        const detail::blocking_wait wait(&context_);
        context_.run();
        context_.exchange_runner({});
    }

    /// Lets run() return once the queue is empty. Timers that are still pending then complete as stopped.
    void finish() noexcept { context_.finish(); }

private:
    detail::loop_context context_;
};

}  // namespace ex
