// What a trace remembers: its latest events and slices, up to a fixed number.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <thread>

#include <ex/core/observer.hpp>
#include <ex/detail/clock.hpp>
#include <ex/inspect/ring.hpp>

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

/// Where work was last seen before it was queued: at a moment inside the slice `slice`, or zero for nowhere.
struct hand_over {
    std::uint64_t slice = 0;
    moment when;
};

/// A stretch of time in which a thread really ran an operation. Slices on one thread nest, as calls do.
struct thread_slice {
    std::uint64_t id = 0;
    step_identity step;
    const char* part = nullptr;  // of the step; null for the step itself
    const char* task_function = nullptr;
    std::string within;  // the nearest label at or above the step
    std::string thread_name;
    moment began;
    time_point ended = never;
    hand_over source;
};

struct event_log {
    explicit event_log(std::size_t capacity) noexcept : events(capacity), slices(capacity) {}

    ring<trace_event> events;
    ring<std::shared_ptr<const thread_slice>> slices;  // shared with the thread, which has yet to end it
};

}  // namespace ex::detail
