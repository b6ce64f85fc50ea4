// A task or a loop waits again and again, and each wait registers a stop callback. All the tasks of a scope
// share one source, so its lock would pass from core to core. Instead each of them registers once, with a
// slot that holds the callback of its present wait.
#pragma once

#include <type_traits>

#include <ex/detail/config.hpp>
#include <ex/detail/sync.hpp>
#include <ex/stop/inplace_stop_token.hpp>

namespace ex::detail {

/// Stands in a source's list for one callback at a time. Any threads may call try_add() and remove().
class stop_slot : stop_callback_node {
public:
    EX_INLINE stop_slot() noexcept {}  // NOLINT: most are never used, so try_add() fills in the rest
    stop_slot(stop_slot&&) = delete;
    EX_INLINE ~stop_slot() { detach(); }

    /// Gives the slot for work that has this token: the `outer` one if that serves it already, or else this.
    /// The token's source must be there until detach().
    template <class Token>
    EX_INLINE stop_slot* choose_for([[maybe_unused]] const Token& token,
                                    stop_slot* outer = nullptr) noexcept {
        if constexpr (std::is_same_v<Token, inplace_stop_token>) {
            if (outer != nullptr && outer->serves(token)) return outer;
            source_ = token.source_;
        }
        return this;
    }

    [[nodiscard]] EX_INLINE bool serves(inplace_stop_token token) const noexcept {
        return source_ == token.source_ && source_ != nullptr;
    }

    /// Call when no callback is left, and before the owner completes.
    EX_INLINE void detach() noexcept {
        if (held_.load(std::memory_order_relaxed) != nullptr) leave_source();
    }

    /// If this is false, the callback must go to the source itself.
    [[nodiscard]] EX_HOT bool try_add(stop_callback_node& callback) noexcept {
        if (source_->is_known_to_stop()) return false;
        stop_callback_node* seen = held_.load(std::memory_order_relaxed);
        if (seen == nullptr) return try_first(callback);
        // The release pairs with the acquire in fire().
        return seen == vacant() && held_.compare_exchange_strong(seen, &callback, std::memory_order_acq_rel);
    }

    /// If the callback is running on another thread, this waits for it.
    EX_HOT void remove(stop_callback_node& callback) noexcept {
        stop_callback_node* seen = &callback;
        if (!held_.compare_exchange_strong(seen, vacant(), std::memory_order_acq_rel)) source_->remove(this);
    }

private:
    // `held_` is null until the slot is in the source's list. Then it is a callback, or one of these.
    stop_callback_node* vacant() noexcept { return this; }
    static inline stop_callback_node fired{};

    /// Work that waits only once gains nothing, so it is the second callback that puts the slot in the list.
    EX_HOT bool try_first(stop_callback_node& callback) noexcept {
        if (was_asked_.load(std::memory_order_relaxed)) return enter_source(callback);
        was_asked_.store(true, std::memory_order_relaxed);
        return false;
    }

    EX_COLD bool enter_source(stop_callback_node& callback) noexcept {
        stop_callback_node* seen = nullptr;
        if (!held_.compare_exchange_strong(seen, &callback, std::memory_order_relaxed)) return false;
        static_cast<stop_callback_node&>(*this) = {&fire};
        if (source_->try_add(this)) return true;
        held_.store(&fired, std::memory_order_relaxed);
        return false;
    }

    EX_COLD void leave_source() noexcept {
        source_->remove(this);
        held_.store(nullptr, std::memory_order_relaxed);
    }

    static relayed_request fire(stop_callback_node* base) noexcept {
        auto& self = *static_cast<stop_slot*>(base);
        stop_callback_node* const callback = self.held_.exchange(&fired, std::memory_order_acq_rel);
        if (callback == self.vacant()) return relayed_request();
        return callback->call(callback);
    }

    const inplace_stop_source* source_ = nullptr;
    atomic<stop_callback_node*> held_{nullptr};
    atomic<bool> was_asked_{false};
};

}  // namespace ex::detail
