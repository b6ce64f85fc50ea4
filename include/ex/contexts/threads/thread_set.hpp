// Threads that come and go. A pool's workers are such a set, and so are the threads of ex::blocking.
//
// A thread that has done its job is a spare, and ends unless it is needed soon.
#pragma once

#include <cstddef>
#include <mutex>
#include <utility>

#include <ex/detail/clock.hpp>
#include <ex/detail/config.hpp>
#include <ex/detail/exceptions.hpp>
#include <ex/detail/intrusive_list.hpp>
#include <ex/detail/job.hpp>
#include <ex/detail/parker.hpp>
#include <ex/detail/process.hpp>
#include <ex/detail/sync.hpp>
#include <ex/detail/usable_cores.hpp>

namespace ex::detail {

/// Each blocked job keeps a thread. Common limits on a process's threads and mappings allow this many.
inline constexpr std::size_t max_blocked_jobs = 10'000;

/// Long enough that making threads costs next to nothing, whatever the pattern of blocking.
inline constexpr duration spare_thread_lifetime = 100'000 * microsecond;

/// How soon the system is asked again when it has refused a thread.
inline constexpr duration between_tries_for_a_thread = 10'000 * microsecond;

/// Makes threads in place of std::thread.
class EX_PROCESS_WIDE thread_maker {
public:
    virtual ~thread_maker() = default;

    /// Calls `body(argument)` on a new thread, and returns what to give to join().
    virtual void* start(void (*body)(void*) noexcept, void* argument) = 0;
    virtual void join(void* started) noexcept = 0;
};

class EX_PROCESS_WIDE thread_set {
public:
    /// `maker`, unless it is null, makes the threads and must outlive the set.
    explicit thread_set(thread_maker* maker = nullptr) noexcept : maker_(maker) {}

    /// Runs `work` on a spare thread or a new one. Throws if the system has none to give. The job is in no
    /// queue, so several threads may be running it at once.
    void run(job& work) {
        const std::lock_guard lock(mutex_);
        member* const spare = spares_.pop_back();  // the latest, so that the others expire
        if (spare == nullptr) return start_(*this, work);
        spare->work = &work;
        spare->parked.unpark();
    }

    /// For a set that is never destroyed, and may have been made by a shared library.
    void keep_for_process() noexcept {
        detail::keep_loaded(&start_for_process);
        const std::lock_guard lock(mutex_);
        start_ = &start_for_process;
        is_for_process_ = true;
    }

    /// Waits for every thread to end. Their jobs must have been told to.
    void join_all() noexcept {
        std::unique_lock lock(mutex_);
        closing_ = true;
        for (member* spare = spares_.front(); spare != nullptr; spare = spare->next) spare->parked.unpark();
        while (running_ != 0) none_running_.wait(lock);
        lock.unlock();
        join(last_to_leave_);
    }

private:
    struct member {
        thread_set& all;
        job* work;
        parker parked{};  // where it waits as a spare
        thread handle{};
        void* made = nullptr;  // in place of `handle`, if there is a thread_maker
        member* next = nullptr;
        member* previous = nullptr;
    };

    static void start(thread_set& self, job& work) {
        auto* added = new member{self, &work};
        rollback on_failure([added] { delete added; });
        if (self.maker_ == nullptr) {
            added->handle = thread([added] { run_jobs(added); });
        } else {
            added->made = self.maker_->start(&run_jobs, added);
        }
        on_failure.dismiss();
        ++self.running_;
    }

    static void start_for_process(thread_set& self, job& work) {
        const process_affinity for_new_thread;
        start(self, work);
    }

    static void run_jobs(void* started) noexcept {
        member& self = *static_cast<member*>(started);
        do {
            std::exchange(self.work, nullptr)->run();
        } while (self.all.wait_as_spare(self));
        self.all.leave(self);
    }

    /// True if the thread is given a job in time.
    bool wait_as_spare(member& self) noexcept {
        std::unique_lock lock(mutex_);
        spares_.push_back(&self);
        const time_point expiry = detail::current_time() + spare_thread_lifetime;
        for (bool is_early = true; is_early && self.work == nullptr && !closing_;) {
            lock.unlock();
            is_early = self.parked.park(expiry);
            lock.lock();
        }
        if (self.work == nullptr) spares_.remove(&self);
        return self.work != nullptr;
    }

    /// The last act of a thread. It cannot join itself, so each one joins the one that left before it. Nobody
    /// would join the last of a set that is never destroyed.
    void leave(member& self) noexcept {
        std::unique_lock lock(mutex_);
        if (--running_ == 0) none_running_.notify_one();
        if (is_for_process_) {
            self.handle.detach();
            delete &self;
            return;
        }
        member* before = std::exchange(last_to_leave_, &self);
        lock.unlock();
        join(before);
    }

    void join(member* ended) const noexcept {
        if (ended != nullptr) maker_ != nullptr ? maker_->join(ended->made) : ended->handle.join();
        delete ended;
    }

    thread_maker* maker_;
    mutex mutex_;  // guards the rest, each thread's handle, and the job of a spare
    // Each shared library may have its own copy of start(). All the threads run that of the set's maker.
    decltype(&start) start_ = &start;
    condition_variable none_running_;
    intrusive_list<member> spares_;
    member* last_to_leave_ = nullptr;
    std::size_t running_ = 0;
    bool closing_ = false;
    bool is_for_process_ = false;
};

}  // namespace ex::detail
