// semaphore limits how much work is under way at once, without blocking a thread.
//
//     ex::semaphore connections{8};
//     auto permit = co_await connections.acquire();   // held to the end of the block
//     connections.acquire() | ex::let_value([](auto& permit) { return query(); })   // until it ends
//
// Waiters are served in order. One that had to wait completes on its start scheduler.
#pragma once

#include <concepts>
#include <cstddef>
#include <utility>

#include <ex/coroutines/waiting_awaiter.hpp>
#include <ex/detail/exceptions.hpp>
#include <ex/kit/user_code.hpp>
#include <ex/kit/waiting_line.hpp>
#include <ex/sync/release_permits.hpp>

namespace ex {

namespace why {
struct only_a_permit_can_be_released_so_keep_what_acquire_sends;
}  // namespace why

namespace detail {

struct semaphore_acquire_t {};

struct semaphore_state {
    explicit semaphore_state(std::size_t permits) noexcept : total(permits), unused(permits) {}

    mutable patient_lock lock;
    std::size_t total;
    std::size_t unused;  // zero while anyone waits
    kit::waiting_line line;
};

template <class Permit>
struct acquire_request : kit::waiter {
    using signatures = completion_signatures<set_value_t(Permit), set_stopped_t()>;

    explicit acquire_request(semaphore_state* semaphore) noexcept : owner(semaphore) {}

    semaphore_state* owner;
    Permit permit;

    kit::waiting_line& line() const noexcept { return owner->line; }

    bool attempt(kit::served_waiters& /*others*/) noexcept {
        if (owner->unused == 0) return false;
        if (!try_claim()) return true;
        --owner->unused;
        permit.owner_ = owner;
        return true;
    }

    static bool succeeded() noexcept { return true; }
    Permit result() noexcept { return std::move(permit); }

    template <class Receiver>
    void send_to(Receiver& receiver) noexcept {
        ex::set_value(std::move(receiver), std::move(permit));
    }
};

}  // namespace detail

/// A fixed number of permits. Any threads may call it at once, and it must outlive their calls and the
/// permits. It does not allocate. Beyond the standard.
class semaphore {
public:
    /// One of the permits, or none. It is given back when it is destroyed; if it was only lent to the
    /// function of `then` or `let_value`, when that step ends.
    class permit {
    public:
        using released_with_its_step = void;

        permit() = default;
        permit(permit&& other) noexcept : owner_(std::exchange(other.owner_, nullptr)) {}
        permit& operator=(permit other) noexcept {
            owner_ = std::exchange(other.owner_, owner_);
            return *this;
        }
        ~permit() { release(); }

        explicit operator bool() const noexcept { return owner_ != nullptr; }

        /// Gives it back now.
        void release() noexcept {
            detail::semaphore_state* owner = std::exchange(owner_, nullptr);
            if (owner == nullptr) return;
            kit::change_and_wake(owner->lock, [owner](kit::served_waiters& served) {
                ++owner->unused;
                while (owner->unused != 0 && !owner->line.empty()) {
                    served.add_first_of<detail::acquire_request<permit>>(owner->line).attempt(served);
                }
            });
        }

    private:
        friend detail::acquire_request<permit>;
        detail::semaphore_state* owner_ = nullptr;
    };

    /// A negative number throws std::invalid_argument.
    template <std::integral Count>
    explicit semaphore(Count permits)
        : state_(detail::count_of_at_least(0, permits, "ex::semaphore: the number of permits is negative")) {}
    semaphore(semaphore&&) = delete;

    ~semaphore() {
        if (!state_.line.empty() || state_.unused != state_.total) {
            kit::terminate_because("a semaphore was destroyed while a permit was held or waited for");
        }
    }

    /// A sender of a permit. If it completes as stopped, it has taken none.
    detail::awaitable_waiting_sender<detail::semaphore_acquire_t, detail::acquire_request<permit>,
                                     detail::semaphore_state*>
    acquire() noexcept {
        return {&state_};
    }

    template <class Why = why::only_a_permit_can_be_released_so_keep_what_acquire_sends>
    auto release();

    /// How many permits could be had without waiting, at this moment.
    [[nodiscard]] std::size_t available() const noexcept {
        const std::lock_guard guard(state_.lock);
        return state_.unused;
    }

private:
    detail::semaphore_state state_;
};

}  // namespace ex
