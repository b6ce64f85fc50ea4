// What happens around a wait that blocks a thread, so that a pool whose worker waits does not deadlock.
#pragma once

#include <ex/detail/config.hpp>
#include <ex/detail/trampoline.hpp>

namespace ex::detail {

/// A thread that has other duties, such as a pool's worker.
class EX_PROCESS_WIDE busy_thread {
public:
    static inline thread_local constinit busy_thread* current = nullptr;

    /// The jobs that this thread queues from now on are the ones it is waiting for.
    virtual void begin_wait() noexcept = 0;
    virtual void end_wait() noexcept = 0;

    /// Runs one job that is safe to run on top of the wait. False if there is none.
    virtual bool help() noexcept = 0;

    /// Gets another thread to do its duties while it sleeps. False if there is none to be had.
    virtual bool call_stand_in() noexcept = 0;
    virtual void dismiss_stand_in() noexcept = 0;

protected:
    ~busy_thread() = default;
};

/// Lives from before the awaited work is started until it is over.
class EX_PROCESS_WIDE blocking_wait {
public:
    /// Set at the end of each wait on this thread, for whoever cares to clear it.
    static inline thread_local constinit bool has_just_ended = false;

    /// A stand-in is needless if all the awaited work is known to be running on other threads.
    explicit blocking_wait(bool needs_stand_in = true) noexcept : needs_stand_in_(needs_stand_in) {
        if (duties_ != nullptr) duties_->begin_wait();
    }
    blocking_wait(blocking_wait&&) = delete;
    ~blocking_wait() {
        if (duties_ != nullptr) duties_->end_wait();
        has_just_ended = true;
    }

    [[nodiscard]] bool help() const noexcept { return duties_ != nullptr && duties_->help(); }

    /// Calls `sleep()` with this thread's duties covered. Returns false, without sleeping, if they cannot be.
    template <class Sleep>
    bool while_covered(Sleep sleep) const noexcept {
        const bool needs_cover = duties_ != nullptr && needs_stand_in_;
        if (needs_cover && !duties_->call_stand_in()) return false;
        sleep();
        if (needs_cover) duties_->dismiss_stand_in();
        return true;
    }

private:
    trampoline::blocking_section flat_stack_;
    busy_thread* duties_ = busy_thread::current;
    bool needs_stand_in_;
};

}  // namespace ex::detail
