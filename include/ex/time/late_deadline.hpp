// A second timer for a deadline on a pool, in case every worker is too busy to fire the first.
//
// Work that polls an inplace_stop_token sees the deadline by itself. This is for work that waits for a stop
// callback, or polls a std::stop_token. It makes the request from the process's timer thread.
#pragma once

#include <ex/contexts/pool/process_pools.hpp>
#include <ex/detail/clock.hpp>
#include <ex/detail/exceptions.hpp>
#include <ex/kit/context_hold.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/timer_queue.hpp>
#include <ex/kit/user_code.hpp>

namespace ex::detail {

/// `Operation` has request_stop(), and end_beside_child(), which is called on the pool.
template <class Operation>
class late_deadline : timer {
public:
    explicit late_deadline(Operation* operation) noexcept : timer(&fire), operation_(operation) {}

    /// Whether start() may be called. Off a pool it may not, as the program may be using one thread only.
    [[nodiscard]] bool prepare() noexcept {
        pool_ = pool_context::running_here();
        return pool_ != nullptr && !kit::catch_exception([this] { timer_thread_ = &timer_pool::get(); });
    }

    void start(time_point due) noexcept {
        hold_ = pool_->hold();
        timer_thread_->timers.add(*this, detail::saturating_add(due, grace),
                                  [pool = timer_thread_] { pool->timers_changed(); });
    }

    /// True if it was started, and now will not fire.
    [[nodiscard]] bool withdraw() noexcept {
        if (timer_thread_ == nullptr || !timer_thread_->timers.withdraw(*this)) return false;
        hold_.release();
        return true;
    }

private:
    /// Far longer than a free worker takes to wake, so that callbacks stay on the pool if they can.
    static constexpr duration grace = 10'000 * microsecond;

    static void fire(kit::job* base) noexcept {
        auto& self = *static_cast<late_deadline*>(base);
        self.operation_->request_stop();
        self.execute = &end;
        self.pool_->submit(self);
    }

    static void end(kit::job* base) noexcept {
        auto& self = *static_cast<late_deadline*>(base);
        self.hold_.release();
        self.operation_->end_beside_child();
    }

    Operation* operation_;
    pool_context* pool_ = nullptr;
    pool_context* timer_thread_ = nullptr;
    context_hold hold_;
};

}  // namespace ex::detail
