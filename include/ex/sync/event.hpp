// event lets any number of senders wait until something has happened.
//
//     ex::event ready;
//     co_await ready.wait();   // until another task or thread calls ready.set()
//
// It stays set until reset(). Waiters are woken in order, and one that had to wait completes on its start
// scheduler.
#pragma once

#include <mutex>

#include <ex/coroutines/waiting_awaiter.hpp>
#include <ex/detail/spin_lock.hpp>
#include <ex/kit/user_code.hpp>
#include <ex/kit/waiting_line.hpp>

namespace ex {
namespace detail {

struct event_wait_t {};

struct event_state {
    mutable patient_lock lock;
    bool is_set = false;  // false while anyone waits
    kit::waiting_line line;
};

struct event_request : plain_request {
    explicit event_request(event_state* event) noexcept : owner(event) {}

    event_state* owner;
    bool has_seen_it_set = false;  // a call that waits for its claim must not miss a brief one

    kit::waiting_line& line() const noexcept { return owner->line; }

    bool attempt(kit::served_waiters& /*others*/) noexcept {
        has_seen_it_set = has_seen_it_set || owner->is_set;
        if (has_seen_it_set) (void)try_claim();
        return has_seen_it_set;
    }
};

}  // namespace detail

/// A flag to wait for, which begins unset. Any threads may call it at once, and it must outlive their calls.
/// It does not allocate. Beyond the standard.
class event {
public:
    event() = default;
    event(event&&) = delete;

    ~event() {
        if (!state_.line.empty())
            kit::terminate_because("an event was destroyed while a call was waiting on it");
    }

    /// A sender that completes once the event is set.
    detail::awaitable_waiting_sender<detail::event_wait_t, detail::event_request, detail::event_state*>
    wait() noexcept {
        return {&state_};
    }

    template <class Why = detail::const_mistake>
    auto wait() const;

    /// Lets every waiter go on, even if reset() follows at once.
    void set() noexcept {
        kit::change_and_wake(state_.lock, [this](kit::served_waiters& served) {
            state_.is_set = true;
            while (!state_.line.empty())
                served.add_first_of<detail::event_request>(state_.line).attempt(served);
        });
    }

    /// Makes later calls of wait() wait again.
    void reset() noexcept {
        const std::lock_guard guard(state_.lock);
        state_.is_set = false;
    }

    /// Whether wait() would complete at once, at this moment.
    [[nodiscard]] bool is_set() const noexcept {
        const std::lock_guard guard(state_.lock);
        return state_.is_set;
    }

private:
    detail::event_state state_;
};

}  // namespace ex
