#pragma once

#include <type_traits>
#include <utility>

#include <ex/detail/sync.hpp>
#include <ex/stop/inplace_stop_token.hpp>
#include <ex/stop/stop_token.hpp>

namespace ex::detail {

/// Stopped when either of two tokens is. It has no state of its own, so work that only polls pays nothing.
template <class First, class Second>
struct either_stop_token {
    First first;
    Second second;

    template <class Callback>
    class callback_type {
    public:
        template <class Initializer>
            requires std::is_constructible_v<Callback, Initializer>
        explicit callback_type(const either_stop_token& token, Initializer&& initializer) noexcept(
            std::is_nothrow_constructible_v<Callback, Initializer>)
            : callback_(std::forward<Initializer>(initializer)),
              on_first_(token.first, call_once{this}),
              on_second_(token.second, call_once{this}) {}

    private:
        struct call_once {
            callback_type* self;
            // Relaxed: this only picks one caller. Each token does its own ordering.
            relayed_request operator()() const noexcept {
                if (self->called_.exchange(true, std::memory_order_relaxed)) return relayed_request();
                return detail::call_stop_callback(self->callback_);
            }
        };

        Callback callback_;
        atomic<bool> called_{false};
        stop_callback_for_t<First, call_once> on_first_;
        stop_callback_for_t<Second, call_once> on_second_;
    };

    [[nodiscard]] bool stop_requested() const noexcept {
        return first.stop_requested() || second.stop_requested();
    }
    [[nodiscard]] bool stop_possible() const noexcept {
        return first.stop_possible() || second.stop_possible();
    }
    bool operator==(const either_stop_token&) const = default;
};

template <class First, class Second>
auto either_token(First first, [[maybe_unused]] Second second) noexcept {
    if constexpr (unstoppable_token<Second>) {
        return first;
    } else {
        return either_stop_token<First, Second>{std::move(first), std::move(second)};
    }
}

}  // namespace ex::detail
