// The callers that wait at a rate_limiter, and whose turn it is.
//
// Turns are due on a fixed grid, so a timer that is late does not lower the rate. Each caller has a timer of
// its own, for the latest time at which its turn can come, and whoever wakes lets all go whose turn has come.
// So nobody needs another's thread. When a caller leaves, only the first in line has to set its timer anew.
#pragma once

#include <cstddef>
#include <utility>

#include <ex/detail/clock.hpp>
#include <ex/detail/spin_lock.hpp>
#include <ex/kit/waiting_line.hpp>

namespace ex::detail {

/// Its `wake_up` cancels its timer, so that it looks at the line again.
struct rate_waiter : kit::waiter {
    time_point wake_at{};
    int users = 0;  ///< its timer, and a `wake_up` that is under way
    bool is_recalled = false;
};

/// All but the constructor need the lock.
class rate_line {
public:
    /// `credit` is how far ahead of an even pace a burst may get.
    rate_line(duration spacing, duration credit) noexcept : spacing_(spacing), credit_(credit) {}

    [[nodiscard]] bool contains(const rate_waiter& caller) const noexcept { return line_.contains(&caller); }

    void join(rate_waiter& added, time_point now, kit::served_waiters& served) noexcept {
        serve(now, served);
        if (line_.empty()) {
            if (paid_until_ < now) paid_until_ = now;
        } else {
            using exact = std::chrono::duration<long double, clock::period>;
            const exact of_those_ahead = exact(spacing_) * static_cast<long double>(length_);
            added.wake_at =
                detail::saturating_add(next_turn(), detail::saturating_ceil<duration>(of_those_ahead));
        }
        line_.push_back(&added);
        ++length_;
    }

    void leave(rate_waiter& leaver) noexcept {
        line_.remove(&leaver);
        --length_;
    }

    /// Lets those go whose turn has come, and has the next wake in time for its own.
    void serve(time_point now, kit::served_waiters& served) noexcept {
        while (auto* first = static_cast<rate_waiter*>(line_.front())) {
            if (paid_until_ > now && paid_until_ - now > credit_) {
                if (std::exchange(first->wake_at, next_turn()) > next_turn()) recall(*first, served);
                return;
            }
            leave(*first);
            if (first->try_claim()) paid_until_ = detail::saturating_add(paid_until_, spacing_);
            recall(*first, served);
        }
    }

    patient_lock lock;

private:
    /// Only for when that is in the future, since it could overflow otherwise.
    [[nodiscard]] time_point next_turn() const noexcept { return paid_until_ - credit_; }

    static void recall(rate_waiter& sleeper, kit::served_waiters& served) noexcept {
        if (sleeper.users == 0 || std::exchange(sleeper.is_recalled, true)) return;
        ++sleeper.users;
        served.add(sleeper);
    }

    duration spacing_;
    duration credit_;
    time_point paid_until_ = long_ago;  // when the calls so far would have ended at an even pace
    kit::waiting_line line_;
    std::size_t length_ = 0;
};

}  // namespace ex::detail
