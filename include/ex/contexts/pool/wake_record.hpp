// Whether waking a worker has lately been worth the system call.
//
// A stream of tiny jobs that one worker can keep up with would wake a second again and again, for nothing. So
// a worker that is woken in vain several times running dozes: while another is awake, new work does not wake
// it, and it looks again by itself within half a millisecond.
#pragma once

#include <ex/detail/clock.hpp>
#include <ex/detail/sync.hpp>

namespace ex::detail {

class wake_record {
public:
    /// A trial begins on waking, and again when the worker finds its first job.
    void begin_trial() noexcept { trial_start_ = detail::ticks_now(); }
    [[nodiscard]] bool on_trial() const noexcept { return trial_start_ != never; }

    /// Whether the trial has lasted longer than it takes to steal a job or to wake a thread.
    [[nodiscard]] bool trial_is_long() const noexcept {
        return detail::ticks_now() - trial_start_ > 16 * microsecond;
    }

    /// Returns how long to doze, which may be zero.
    ticks end_trial(bool in_vain) noexcept {
        trial_start_ = never;
        failures_ = !in_vain ? 0 : failures_ + (failures_ < most_failures ? 1 : 0);
        return failures_ <= forgiven ? 0 : (1 << failures_) * microsecond;
    }

private:
    static constexpr int forgiven = 3;
    static constexpr int most_failures = 9;

    ticks trial_start_ = never;
    int failures_ = 0;
};

}  // namespace ex::detail
