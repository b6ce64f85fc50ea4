// mutex gives one task at a time the use of something, and blocks no thread while the others wait.
//
//     auto guard = co_await accounts_lock.lock();   // held to the end of the block, across any await
//
// It is a semaphore with one permit. It belongs to no thread, and locking it twice in one task waits for
// ever.
#pragma once

#include <utility>

#include <ex/coroutines/waiting_awaiter.hpp>
#include <ex/kit/user_code.hpp>
#include <ex/kit/waiting_line.hpp>
#include <ex/sync/semaphore.hpp>

namespace ex {

namespace why {
struct only_the_guard_unlocks_so_write_auto_guard_equals_co_await_its_lock;
}  // namespace why

namespace detail {

struct mutex_lock_t {};

template <class Guard>
struct lock_request : acquire_request<semaphore::permit> {
    using signatures = completion_signatures<set_value_t(Guard), set_stopped_t()>;
    using acquire_request::acquire_request;

    Guard result() noexcept { return Guard(std::move(permit)); }

    template <class Receiver>
    void send_to(Receiver& receiver) noexcept {
        ex::set_value(std::move(receiver), result());
    }
};

}  // namespace detail

/// A lock whose waiters are served in order. Any threads may call it at once, and it must outlive their calls
/// and the guard. It does not allocate. Beyond the standard.
class mutex {
public:
    /// Holds the lock, or nothing, and tests as `bool`. It unlocks when a semaphore's permit would be given
    /// back.
    class [[nodiscard]] guard : public semaphore::permit {
    public:
        guard() = default;

        /// Unlocks now.
        void unlock() noexcept { release(); }

    private:
        friend detail::lock_request<guard>;
        explicit guard(permit&& held) noexcept : permit(std::move(held)) {}
    };

    mutex() = default;
    mutex(mutex&&) = delete;

    ~mutex() {
        if (state_.unused == 0) kit::terminate_because("a mutex was destroyed while it was locked");
    }

    /// A sender of a guard. If it completes as stopped, it has not taken the lock.
    detail::awaitable_waiting_sender<detail::mutex_lock_t, detail::lock_request<guard>,
                                     detail::acquire_arguments>
    lock() noexcept {
        return {{&state_, 1}};
    }

    /// Takes the lock if it is free, and otherwise returns an empty guard.
    guard try_lock() noexcept { return detail::try_acquiring<detail::lock_request<guard>>({&state_, 1}); }

    template <class Why = why::only_the_guard_unlocks_so_write_auto_guard_equals_co_await_its_lock>
    auto unlock();
    template <class Why = detail::const_mistake>
    auto lock() const;

private:
    detail::semaphore_state state_{1};
};

}  // namespace ex
