// What a trace remembers: its latest events, up to a fixed number.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include <ex/core/observer.hpp>
#include <ex/detail/clock.hpp>
#include <ex/detail/exceptions.hpp>
#include <ex/kit/user_code.hpp>

namespace ex::detail {

struct moment {
    time_point time{};
    std::thread::id thread{};

    static moment now() noexcept { return {detail::current_time(), std::this_thread::get_id()}; }
};

/// Who an operation is. Ids count from 1, and a parent's is less than its children's.
struct step_identity {
    std::uint64_t id = 0;
    std::uint64_t parent = 0;
    step_origin origin;
    std::string label;
};

/// An event repeats its operation's start, so that it still makes sense when older ones have been dropped.
struct trace_event {
    enum class kind : unsigned char { start, hop, stop_request, end };

    step_identity step;
    moment started;
    moment when;
    kind what;
    ending how;
};

class event_log {
public:
    explicit event_log(std::size_t capacity) noexcept : capacity_(capacity) {}

    /// Keeps what `make_event()` returns, in place of the oldest event if the log is full.
    template <class MakeEvent>
    void add(MakeEvent make_event) noexcept {
        ++added_;
        // With no memory the event counts as dropped: tracing never fails the work.
        (void)kit::catch_exception([&] {
            if (events_.size() < capacity_) {
                events_.push_back(make_event());
            } else if (capacity_ != 0) {
                events_[oldest_] = make_event();
                oldest_ = (oldest_ + 1) % capacity_;
            }
        });
    }

    [[nodiscard]] std::vector<trace_event> in_order() const {
        const auto oldest = events_.begin() + static_cast<std::ptrdiff_t>(oldest_);
        std::vector<trace_event> events(oldest, events_.end());
        events.insert(events.end(), events_.begin(), oldest);
        return events;
    }

    [[nodiscard]] std::size_t size() const noexcept { return events_.size(); }
    [[nodiscard]] std::uint64_t dropped() const noexcept { return added_ - events_.size(); }

private:
    std::size_t capacity_;
    std::size_t oldest_ = 0;
    std::uint64_t added_ = 0;
    std::vector<trace_event> events_;
};

}  // namespace ex::detail
