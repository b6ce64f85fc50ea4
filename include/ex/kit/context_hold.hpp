// Work that will come back to a context holds it, so that the context does not end in the meantime.
#pragma once

#include <concepts>
#include <utility>

#include <ex/detail/config.hpp>

namespace ex::detail {

/// While one of these is held, a pool's destructor waits, and an Asio context's run() does not return.
class context_hold {
public:
    using releaser = void(void* context) noexcept;

    context_hold() = default;
    EX_INLINE context_hold(void* context, releaser* to_release) noexcept
        : context_(context), release_(to_release) {}
    context_hold(context_hold&&) = delete;

    EX_INLINE context_hold& operator=(context_hold&& other) noexcept {
        release();
        context_ = std::exchange(other.context_, nullptr);
        release_ = other.release_;
        return *this;
    }

    EX_INLINE ~context_hold() { release(); }

    EX_INLINE void release() noexcept {
        if (context_ != nullptr) release_(std::exchange(context_, nullptr));
    }

private:
    void* context_ = nullptr;
    releaser* release_ = nullptr;
};

template <class Scheduler>
concept can_be_held = requires(Scheduler& scheduler) {
    { scheduler.hold() } -> std::same_as<context_hold>;
};

/// A hold on the scheduler's context, or an empty one if that has no use for holds.
template <class Scheduler>
EX_INLINE context_hold hold_context_of([[maybe_unused]] const Scheduler& scheduler) noexcept {
    if constexpr (can_be_held<const Scheduler>) {
        return scheduler.hold();
    } else {
        return {};
    }
}

/// A scheduler that is kept only to be held later. It takes no room if it cannot be.
template <class Scheduler>
struct later_hold {
    explicit later_hold(const Scheduler& /*scheduler*/) noexcept {}
    static void take() noexcept {}
    static void release() noexcept {}
};

template <class Scheduler>
    requires can_be_held<const Scheduler>
struct later_hold<Scheduler> : context_hold {
    explicit later_hold(const Scheduler& to_hold) noexcept : scheduler(to_hold) {}
    void take() noexcept { context_hold::operator=(scheduler.hold()); }

    Scheduler scheduler;
};

}  // namespace ex::detail
