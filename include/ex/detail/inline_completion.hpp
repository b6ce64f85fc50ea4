// Finding out whether an operation completed inside its start(), on the same thread.
//
// If it did, going on from the completion would deepen the stack with each round of a loop. So the completion
// only leaves word in a marker on the stack, and the caller of start() goes on once that call has returned.
// No atomic is needed, since no other thread can mistake the marker for its own.
#pragma once

#include <cstdint>

#include <ex/detail/config.hpp>
#include <ex/detail/thread_state.hpp>

namespace ex::detail {

struct inline_marker {
    const void* owner;
    inline_marker* outer;
    bool caller_goes_on = false;
};

/// A member of whatever starts the operation.
class inline_completion {
public:
    /// Starts the operation. If this returns false, the operation and this object may be gone.
    template <class Operation>
    [[nodiscard]] EX_INLINE bool start(Operation& operation) noexcept {
        inline_marker marker{this, per_thread.innermost_marker};
        marker_address_ = address_of(&marker);
        per_thread.innermost_marker = &marker;
        operation.start();
        per_thread.innermost_marker = marker.outer;
        return marker.caller_goes_on;
    }

    /// For the completion to call. Gives the marker if it is inside start(), and otherwise null.
    [[nodiscard]] EX_INLINE inline_marker* take_marker() const noexcept {
        // Each must point at the other: a later owner, or a later marker, can have the same address.
        inline_marker* marker = per_thread.innermost_marker;
        if (address_of(marker) != marker_address_ || marker->owner != this) return nullptr;
        per_thread.innermost_marker = marker->outer;  // the next completion up may be inline too
        return marker;
    }

private:
    EX_INLINE static std::uintptr_t address_of(const inline_marker* marker) noexcept {
        return reinterpret_cast<std::uintptr_t>(marker);  // NOLINT: only ever compared
    }

    std::uintptr_t marker_address_ = 0;
};

}  // namespace ex::detail
