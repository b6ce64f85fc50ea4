// run_loop is a queue of work that runs on whichever thread calls run().
//
//     ex::run_loop loop;
//     std::jthread driver{[&] { loop.run(); }};
//     ex::sync_wait(ex::schedule(loop.get_scheduler()) | ex::then(draw));
//     loop.finish();
//
// The scheduler, its sender and its operation are the kit's queue_scheduler. Starting that operation posts it
// to the mailbox as a job, and running the job completes its receiver.
#pragma once

#include <atomic>
#include <chrono>
#include <concepts>
#include <cstddef>
#include <utility>

#include <ex/kit/arrival_notice.hpp>
#include <ex/kit/blocking_wait.hpp>
#include <ex/kit/mailbox.hpp>
#include <ex/kit/queue_scheduler.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/timer_queue.hpp>
#include <ex/kit/user_code.hpp>

namespace ex {

/// Runs scheduled work in order, on one thread at a time. Its scheduler has timers.
class EX_PROCESS_WIDE run_loop {
    /// What the scheduler points to.
    struct queue {
        kit::mailbox jobs;
        kit::timer_queue timers;
        kit::arrival_notice* notice = nullptr;

        void check_caller() const noexcept { jobs.check_life(); }
        void submit(kit::job& work) noexcept {
            check_caller();
            notice == nullptr ? jobs.post(work) : notice->announce([&] { jobs.post(work); });
        }
        void timers_changed() noexcept {
            notice == nullptr ? jobs.wake() : notice->announce([&] { jobs.wake(); });
        }
        [[nodiscard]] bool running_in_this_thread() const noexcept { return kit::blocking_wait::is_in(this); }
    };

public:
    using scheduler_type = kit::queue_scheduler<queue>;

    run_loop() noexcept = default;
    run_loop(run_loop&&) = delete;

    /// For use with poll(). `wake()` is called, from any thread, when a job arrives or the next timer moves
    /// closer. It should only ask the loop's thread to poll. Beyond the standard.
    template <std::invocable Function>
    explicit run_loop(Function wake) {
        queue_.notice = kit::arrival_notice::make(std::move(wake));
    }

    /// Pending timers complete as stopped. Terminates if the loop is running or has work queued.
    ~run_loop() {
        if (running_.load(std::memory_order_acquire) || queue_.jobs.has_jobs()) {
            kit::terminate_because("a run_loop was destroyed while it was running or had work queued");
        }
        if (queue_.timers.was_used()) {
            finish();
            run();
            // This takes the lock, which a thread that withdrew the last timer may still hold.
            queue_.timers.close();
        }
        if (queue_.notice != nullptr) queue_.notice->destroy();
    }

    [[nodiscard]] scheduler_type get_scheduler() noexcept { return scheduler_type(&queue_); }

    /// Runs work until finish() has been called and none is left. Then the loop may be destroyed at once.
    void run() noexcept {
        const kit::blocking_wait wait = begin_run(running_.exchange(true, std::memory_order_relaxed));
        run_until_done();
        end_run();
    }

    /// The same, but first it starts `operation` as if that were a job of the loop. Beyond the standard.
    template <class Operation>
    void start_and_run(Operation& operation) noexcept {
        // No exchange here, since it would be much of the cost of a sync_wait.
        const kit::blocking_wait wait = begin_run(running_.load(std::memory_order_relaxed));
        running_.store(true, std::memory_order_relaxed);
        ex::start(operation);
        if (!is_done()) run_until_done();  // Work that was ready needs no loop.
        end_run();
    }

    /// Runs the timers that are due and the jobs that are queued, and returns how many. What those queue in
    /// turn is left for the next call, so this always ends. Beyond the standard, as are the next two.
    std::size_t poll() noexcept {
        const kit::blocking_wait wait = begin_run(running_.exchange(true, std::memory_order_relaxed));
        if (queue_.notice != nullptr) queue_.notice->rearm();
        const std::size_t jobs = queue_.jobs.collect();
        std::size_t count = 0;
        for (kit::timer_queue::round due; kit::job* timer = queue_.timers.take_due(due); ++count)
            run_job(*timer);
        for (std::size_t left = jobs; left != 0; --left) run_job(*queue_.jobs.take());
        end_run();
        return count + jobs;
    }

    /// Whether a job is queued. Only the thread that polls may ask.
    [[nodiscard]] bool has_jobs() const noexcept { return queue_.jobs.has_jobs(); }

    /// When the next timer is due: the present time if it is due already, and time_point::max() if there is
    /// none.
    [[nodiscard]] std::chrono::steady_clock::time_point next_timer() const noexcept {
        return queue_.timers.next_due();
    }

    /// Lets run() return once the queue is empty. Timers that are still pending then complete as stopped.
    void finish() noexcept {
        queue_.running_in_this_thread() ? queue_.jobs.finish_as_reader() : queue_.jobs.finish();
    }

private:
    kit::blocking_wait begin_run(bool was_running) noexcept {
        if (was_running) kit::terminate_because("a run_loop that is already running was told to run or poll");
        return kit::blocking_wait(&queue_);
    }

    void end_run() noexcept { running_.store(false, std::memory_order_release); }

    static void run_job(kit::job& next) noexcept {
        kit::blocking_wait::let_pool_go_on();
        next.run();
    }

    [[nodiscard]] bool is_done() const noexcept { return queue_.jobs.is_finished() && queue_.timers.empty(); }

    void run_until_done() noexcept {
        kit::timer_queue::round due;
        while (!is_done()) run_next(due);
    }

    /// A timer that is due goes before the jobs.
    void run_next(kit::timer_queue::round& due) noexcept {
        kit::job* next = queue_.timers.take_due(due);
        if (next == nullptr) next = queue_.jobs.take();

        if (next != nullptr) {
            run_job(*next);
        } else if (queue_.jobs.is_finished()) {
            queue_.timers.close();
        } else {
            kit::blocking_wait::let_pool_go_on();
            queue_.jobs.wait(queue_.timers);
        }
    }

    queue queue_;
    std::atomic<bool> running_{false};  // only to report misuse
};

}  // namespace ex
