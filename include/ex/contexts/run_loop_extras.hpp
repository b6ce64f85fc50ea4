// The queue of a run_loop, and what the loop has beyond the standard: timers, and polling from someone else's
// event loop.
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

struct run_loop_sender;

/// What the loop's scheduler points to.
struct EX_PROCESS_WIDE run_loop_queue {
    using schedule_sender = run_loop_sender;

    /// Lives for as long as a thread runs the loop.
    class reader {
    public:
        explicit reader(run_loop_queue& queue) noexcept
            : reader(queue, queue.is_read.exchange(true, std::memory_order_relaxed)) {}
        reader(run_loop_queue& queue, bool was_read) noexcept : queue_(queue), wait_(&queue) {
            if (was_read)
                kit::terminate_because("a run_loop that is already running was told to run or poll");
        }
        ~reader() { queue_.is_read.store(false, std::memory_order_release); }

        /// The next job, or null when the loop is done. A timer that is due goes first.
        kit::job* pop() noexcept {
            while (!queue_.is_done()) {
                kit::job* next = queue_.timers.take_due(due_);
                if (next == nullptr) next = queue_.jobs.take();
                if (next == nullptr && queue_.jobs.is_finished()) {
                    queue_.timers.close();
                    continue;
                }
                kit::blocking_wait::let_pool_go_on();
                if (next != nullptr) return next;
                queue_.jobs.wait(queue_.timers);
            }
            return nullptr;
        }

    private:
        run_loop_queue& queue_;
        kit::blocking_wait wait_;
        kit::timer_queue::round due_;
    };

    template <class Operation>
    void push(Operation& operation) noexcept {
        detail::show_to_observer(operation);
        submit(operation);
    }

    void finish() noexcept { running_in_this_thread() ? jobs.finish_as_reader() : jobs.finish(); }
    [[nodiscard]] bool is_done() const noexcept { return jobs.is_finished() && timers.empty(); }

    // These four are for kit::queue_scheduler.
    void submit(kit::job& work) noexcept {
        check_caller();
        notice == nullptr ? jobs.post(work) : notice->announce([&] { jobs.post(work); });
    }
    void timers_changed() noexcept {
        notice == nullptr ? jobs.wake() : notice->announce([&] { jobs.wake(); });
    }
    void check_caller() const noexcept { jobs.check_life(); }
    [[nodiscard]] bool running_in_this_thread() const noexcept { return kit::blocking_wait::is_in(this); }

    kit::mailbox jobs;
    kit::timer_queue timers;
    kit::arrival_notice* notice = nullptr;
    std::atomic<bool> is_read{false};  // only to report misuse
};

/// The base of run_loop.
class EX_PROCESS_WIDE run_loop_extras {
public:
    run_loop_extras() noexcept = default;

    /// For use with poll(). `wake()` is called, from any thread, when a job arrives or the next timer moves
    /// closer. It should only ask the loop's thread to poll.
    template <std::invocable Function>
    explicit run_loop_extras(Function wake) {
        queue_.notice = kit::arrival_notice::make(std::move(wake));
    }

    /// Pending timers complete as stopped. Terminates if the loop is running or has work queued.
    ~run_loop_extras() {
        if (queue_.is_read.load(std::memory_order_acquire) || queue_.jobs.has_jobs()) {
            kit::terminate_because("a run_loop was destroyed while it was running or had work queued");
        }
        if (queue_.timers.was_used()) stop_timers();
        if (queue_.notice != nullptr) queue_.notice->destroy();
    }

    /// As run(), but first it starts `operation` as if that were a job of the loop.
    template <class Operation>
    void start_and_run(Operation& operation) noexcept {
        // No exchange here, since it would be much of the cost of a sync_wait.
        run_loop_queue::reader reader(queue_, queue_.is_read.load(std::memory_order_relaxed));
        queue_.is_read.store(true, std::memory_order_relaxed);
        ex::start(operation);
        if (!queue_.is_done()) run_all(reader);  // Work that was ready needs no loop.
    }

    /// Runs the timers that are due and the jobs that are queued, and returns how many. What those queue in
    /// turn is left for the next call, so this always ends.
    std::size_t poll() noexcept {
        const run_loop_queue::reader reader(queue_);
        if (queue_.notice != nullptr) queue_.notice->rearm();
        const std::size_t jobs = queue_.jobs.collect();
        std::size_t count = 0;
        for (kit::timer_queue::round due; kit::job* timer = queue_.timers.take_due(due); ++count)
            run_job(*timer);
        for (std::size_t left = jobs; left != 0; --left) run_job(*queue_.jobs.take());
        return count + jobs;
    }

    /// Whether a job is queued. Only the thread that polls may ask.
    [[nodiscard]] bool has_jobs() const noexcept { return queue_.jobs.has_jobs(); }

    /// When the next timer is due: the present time if it is due already, and time_point::max() if there is
    /// none.
    [[nodiscard]] std::chrono::steady_clock::time_point next_timer() const noexcept {
        return queue_.timers.next_due();
    }

private:
    friend class run_loop;

    static void run_job(kit::job& next) noexcept {
        kit::blocking_wait::let_pool_go_on();
        next.run();
    }

    static void run_all(run_loop_queue::reader& reader) noexcept {
        while (kit::job* next = reader.pop()) next->run();
    }

    void stop_timers() noexcept {
        run_loop_queue::reader reader(queue_);
        queue_.finish();
        run_all(reader);
        queue_.timers.close();  // takes the lock, which a thread that withdrew the last timer may still hold
    }

    run_loop_queue queue_;
};

}  // namespace ex
