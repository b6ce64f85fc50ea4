// semaphore limits how much work is under way at once, without blocking a thread.
//
//     ex::semaphore connections{8};
//     auto permit = co_await connections.acquire();   // held to the end of the block
//     query() | ex::holding(connections.acquire())    // held while the query runs
//
// Waiters are served in order, so one that wants many permits is not overtaken by those that want few. One
// that had to wait completes on its start scheduler.
#pragma once

#include <concepts>
#include <cstddef>
#include <stdexcept>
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
    std::size_t unused;  // too few for the first in the line
    kit::waiting_line line;
};

struct acquire_arguments {
    semaphore_state* owner;
    std::size_t count;
};

template <class Permit>
struct acquire_request : kit::waiter {
    using signatures = completion_signatures<set_value_t(Permit), set_stopped_t()>;

    explicit acquire_request(acquire_arguments wanted) noexcept : owner(wanted.owner) {
        permit.count_ = wanted.count;
    }

    semaphore_state* owner;
    Permit permit;

    kit::waiting_line& line() const noexcept { return owner->line; }

    bool attempt(kit::served_waiters& /*others*/) noexcept {
        if (!owner->line.empty() || !has_enough()) return false;
        take();
        return true;
    }

    void after_leaving(kit::served_waiters& others) noexcept { serve(*owner, others); }

    EX_HOT static void serve(semaphore_state& state, kit::served_waiters& served) noexcept {
        while (!state.line.empty() && static_cast<acquire_request*>(state.line.front())->has_enough())
            served.add_first_of<acquire_request>(state.line).take();
    }

    [[nodiscard]] bool has_enough() const noexcept { return permit.count_ <= owner->unused; }

    void take() noexcept {
        if (!try_claim()) return;
        owner->unused -= permit.count_;
        permit.owner_ = owner;
    }

    static bool succeeded() noexcept { return true; }
    Permit result() noexcept { return std::move(permit); }

    template <class Receiver>
    void send_to(Receiver& receiver) noexcept {
        ex::set_value(std::move(receiver), std::move(permit));
    }
};

/// Makes the call once, without waiting. The result is empty if it would have had to.
template <class Request>
auto try_acquiring(acquire_arguments wanted) noexcept {
    Request request(wanted);
    kit::change_and_wake(wanted.owner->lock, [&](kit::served_waiters& served) { request.attempt(served); });
    return request.result();
}

}  // namespace detail

/// A fixed number of permits. Any threads may call it at once, and it must outlive their calls and the
/// permits. It does not allocate. Beyond the standard.
class semaphore {
public:
    /// The permits that one call took, or none. It is given back when it is destroyed; if it was only lent to
    /// the function of `then` or `let_value`, when that step ends.
    class permit {
    public:
        using released_with_its_step = void;

        permit() = default;
        permit(permit&& other) noexcept
            : owner_(std::exchange(other.owner_, nullptr)), count_(other.count_) {}
        permit& operator=(permit other) noexcept {
            owner_ = std::exchange(other.owner_, owner_);
            count_ = std::exchange(other.count_, count_);
            return *this;
        }
        ~permit() { release(); }

        explicit operator bool() const noexcept { return owner_ != nullptr; }

        /// Gives it back now.
        void release() noexcept {
            detail::semaphore_state* owner = std::exchange(owner_, nullptr);
            if (owner == nullptr) return;
            kit::change_and_wake(owner->lock, [owner, count = count_](kit::served_waiters& served) {
                owner->unused += count;
                detail::acquire_request<permit>::serve(*owner, served);
            });
        }

    private:
        friend detail::acquire_request<permit>;
        detail::semaphore_state* owner_ = nullptr;
        std::size_t count_ = 0;
    };

private:
    using request = detail::acquire_request<permit>;
    using acquire_sender =
        detail::awaitable_waiting_sender<detail::semaphore_acquire_t, request, detail::acquire_arguments>;

public:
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
    acquire_sender acquire() noexcept { return {{&state_, 1}}; }

    /// The same for `count` permits, which are taken and given back together. Throws std::invalid_argument if
    /// that is negative, or more than the semaphore has in all.
    template <std::integral Count>
    acquire_sender acquire(Count count) {
        return {{&state_, checked(count)}};
    }

    /// These two take the permits if that needs no wait, and otherwise return an empty one.
    [[nodiscard]] permit try_acquire() noexcept { return detail::try_acquiring<request>({&state_, 1}); }
    template <std::integral Count>
    [[nodiscard]] permit try_acquire(Count count) {
        return detail::try_acquiring<request>({&state_, checked(count)});
    }

    template <class Why = why::only_a_permit_can_be_released_so_keep_what_acquire_sends>
    auto release();
    template <class Why = detail::const_mistake>
    auto acquire() const;

    /// How many permits could be had without waiting, at this moment.
    [[nodiscard]] std::size_t available() const noexcept {
        const std::lock_guard guard(state_.lock);
        return state_.line.empty() ? state_.unused : 0;
    }

private:
    template <class Count>
    std::size_t checked(Count count) const {
        if (std::cmp_greater(count, state_.total))
            detail::throw_exception(std::invalid_argument("ex::semaphore: it does not have so many permits"));
        return detail::count_of_at_least(0, count, "ex::semaphore: the number of permits is negative");
    }

    detail::semaphore_state state_;
};

}  // namespace ex
