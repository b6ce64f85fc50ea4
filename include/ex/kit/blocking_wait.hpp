// What happens around a call that runs a loop of its own, such as sync_wait.
//
// The thread runs that loop's jobs and nothing else, so the caller may hold a lock. If it is a pool's worker,
// another thread does its work for the pool.
#pragma once

#include <cstddef>

#include <ex/detail/clock.hpp>
#include <ex/detail/config.hpp>
#include <ex/detail/thread_state.hpp>
#include <ex/detail/trampoline.hpp>

namespace ex::detail {

/// A thread of a pool, as a wait sees it.
class EX_PROCESS_WIDE worker_thread {
public:
    /// Throws std::system_error if the pool has too many blocked workers to let this one block too.
    virtual void check_room_to_block() const = 0;

    /// Has another thread take over. Returns `never`, or if the system has no thread, when to try again.
    virtual time_point give_up_seat() noexcept = 0;

    /// How many jobs the present wait has put in this thread's own queue.
    std::size_t awaited_jobs = 0;

protected:
    ~worker_thread() = default;
};

/// Call before a sleep of unknown length. Returns the time at which to call it again, which may be `never`.
inline time_point prepare_to_block() noexcept {
    return per_thread.worker != nullptr ? per_thread.worker->give_up_seat() : never;
}

}  // namespace ex::detail

namespace ex::kit {

/// Lives from before the awaited work is started until the loop has ended. `loop` is any address that
/// identifies it.
class blocking_wait {
public:
    EX_INLINE explicit blocking_wait(const void* loop) noexcept { detail::per_thread.context = loop; }
    blocking_wait(blocking_wait&&) = delete;

    EX_INLINE ~blocking_wait() {
        detail::per_thread.context = outer_context_;
        if (detail::per_thread.worker != nullptr) detail::per_thread.worker->awaited_jobs = 0;
    }

    /// Whether the calling thread is in the wait of this loop, and in no other inside that.
    [[nodiscard]] EX_INLINE static bool is_in(const void* loop) noexcept {
        return detail::per_thread.context == loop;
    }

    /// Throws std::system_error if this is a worker of a pool that has too many blocked workers already.
    EX_INLINE static void check_room() {
        if (detail::per_thread.worker != nullptr) detail::per_thread.worker->check_room_to_block();
    }

    /// Call between two of the loop's jobs. If they have queued work for this thread's pool, another thread
    /// takes over, so that the work need not wait until the loop is idle.
    EX_INLINE static void let_pool_go_on() noexcept {
        if (detail::per_thread.worker != nullptr && detail::per_thread.worker->awaited_jobs != 0)
            detail::prepare_to_block();
    }

private:
    detail::trampoline::boundary boundary_;
    const void* outer_context_ = detail::per_thread.context;
};

}  // namespace ex::kit
