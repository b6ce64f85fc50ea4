// Whether waking a worker has lately been worth the system call.
//
// A stream of tiny jobs that one worker can keep up with would wake a second again and again, for nothing. So
// a worker that is woken in vain several times running sleeps briefly: while another is awake, new work does
// not wake it, and it looks again by itself within half a millisecond.
#pragma once

#include <ex/detail/clock.hpp>
#include <ex/detail/sync.hpp>

namespace ex::detail {

class wake_record {
public:
    /// A measurement begins on waking, and again when the worker finds its first job.
    void begin_measuring() noexcept { measured_since_ = detail::current_time(); }
    [[nodiscard]] bool is_measuring() const noexcept { return measured_since_ != never; }

    /// Whether the measurement has lasted longer than it takes to steal a job or to wake a thread.
    [[nodiscard]] bool has_measured_long() const noexcept {
        return detail::current_time() - measured_since_ > 16 * microsecond;
    }

    /// Returns how long the brief sleep should be, which may be zero.
    duration end_measuring(bool in_vain) noexcept {
        measured_since_ = never;
        failures_ = !in_vain ? 0 : failures_ + (failures_ < most_failures ? 1 : 0);
        return (failures_ <= tolerated_failures ? 0 : 1 << failures_) * microsecond;
    }

private:
    static constexpr int tolerated_failures = 3;
    static constexpr int most_failures = 9;

    time_point measured_since_ = never;
    int failures_ = 0;
};

}  // namespace ex::detail
