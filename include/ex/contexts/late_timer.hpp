// A second timer for a deadline on a pool, in case every worker is too busy to fire the first.
//
// Work that polls an inplace_stop_token sees the deadline by itself. This is for work that waits for a stop
// callback, or polls a std::stop_token. It makes the request from the process's timer thread.
#pragma once

#include <ex/contexts/pool/pool_context.hpp>
#include <ex/detail/clock.hpp>
#include <ex/detail/exceptions.hpp>
#include <ex/detail/sync.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/timer_queue.hpp>
#include <ex/kit/user_code.hpp>

namespace ex::detail {

/// `Relay` is the stop_relay to ask.
template <class Relay>
class late_timer : timer {
public:
    explicit late_timer(Relay& relay) noexcept : timer(&fire), relay_(relay) {}

    /// True if it is set. Off a pool it is not, as the program may be using one thread only.
    bool set(time_point due) noexcept {
        if (timer_thread_ != nullptr) return true;
        if (due == never || pool_context::running_here() == nullptr) return false;
        if (kit::catch_exception([this] { timer_thread_ = &timer_pool::get(); })) return false;
        seat = per_thread.seat;
        timer_thread_->timers.add(*this, detail::saturating_add(due, grace),
                                  [pool = timer_thread_] { pool->timers_changed(); });
        return true;
    }

    /// After this it makes no request, or has begun to. The relay's detach() waits for the rest of that.
    void cancel() noexcept {
        if (timer_thread_ == nullptr || timer_thread_->timers.withdraw(*this)) return;
        for (backoff waiting; !has_begun_.load(std::memory_order_acquire);) waiting.pause();
    }

private:
    /// Far longer than a free worker takes to wake, so that callbacks stay on the pool if they can.
    static constexpr duration grace = 10'000 * microsecond;

    static void fire(kit::job* base) noexcept {
        auto& self = *static_cast<late_timer*>(base);
        self.relay_.request_stop([&self] { self.has_begun_.store(true, std::memory_order_release); });
    }

    Relay& relay_;
    pool_context* timer_thread_ = nullptr;
    atomic<bool> has_begun_{false};
};

}  // namespace ex::detail
