// shared_mutex lets any number of readers in together, or else one writer.
//
//     auto reading = co_await table_lock.lock_shared();
//     auto writing = co_await table_lock.lock();
//
// It is a semaphore of which a reader takes one permit, and a writer all. Calls are served in order, so a
// reader waits behind a writer that is waiting, and neither kind starves.
#pragma once

#include <cstddef>
#include <limits>

#include <ex/coroutines/waiting_awaiter.hpp>
#include <ex/kit/user_code.hpp>
#include <ex/sync/mutex.hpp>
#include <ex/sync/semaphore.hpp>

namespace ex {
namespace detail {

struct shared_mutex_lock_t {};
struct shared_mutex_read_t {};

}  // namespace detail

/// A lock for many readers or one writer. Any threads may call it at once, and it must outlive their calls
/// and the guards. It does not allocate. Beyond the standard.
class shared_mutex {
    using request = detail::lock_request<mutex::guard>;
    template <class Tag>
    using lock_sender = detail::awaitable_waiting_sender<Tag, request, detail::acquire_arguments>;

public:
    /// Holds either kind of lock, or nothing.
    using guard = mutex::guard;

    shared_mutex() = default;
    shared_mutex(shared_mutex&&) = delete;

    ~shared_mutex() {
        if (state_.unused != all) kit::terminate_because("a shared_mutex was destroyed while it was locked");
    }

    /// A sender of a guard that keeps everybody else out. If it completes as stopped, it has taken nothing.
    lock_sender<detail::shared_mutex_lock_t> lock() noexcept { return {{&state_, all}}; }

    /// The same for a guard that keeps out only those who call lock().
    lock_sender<detail::shared_mutex_read_t> lock_shared() noexcept { return {{&state_, 1}}; }

    /// These two take the lock if that needs no wait, and otherwise return an empty guard.
    guard try_lock() noexcept { return detail::try_acquiring<request>({&state_, all}); }
    guard try_lock_shared() noexcept { return detail::try_acquiring<request>({&state_, 1}); }

    template <class Why = why::only_the_guard_unlocks_so_write_auto_guard_equals_co_await_its_lock>
    auto unlock();
    template <class Why = why::only_the_guard_unlocks_so_write_auto_guard_equals_co_await_its_lock>
    auto unlock_shared();
    template <class Why = detail::const_mistake>
    auto lock() const;
    template <class Why = detail::const_mistake>
    auto lock_shared() const;

private:
    static constexpr std::size_t all = (std::numeric_limits<std::size_t>::max)();

    detail::semaphore_state state_{all};
};

}  // namespace ex
