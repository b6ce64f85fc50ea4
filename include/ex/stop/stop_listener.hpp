// The stop callback that an operation registers in start(), and drops before it completes.
#pragma once

#include <type_traits>
#include <utility>

#include <ex/detail/config.hpp>
#include <ex/detail/slot.hpp>
#include <ex/stop/inplace_stop_token.hpp>
#include <ex/stop/stop_slot.hpp>
#include <ex/stop/stop_token.hpp>

namespace ex::detail {

/// A token, and the nearest stop_slot above the operation. That may be null, or serve another token.
struct token_with_slot : inplace_stop_token {
    stop_slot* nearest;
};

/// What an inplace_stop_callback does, in a stop_slot if it can.
class listener_node : protected registered_callback {
public:
    EX_INLINE listener_node() noexcept {}  // NOLINT: add() fills in the rest
    listener_node(listener_node&&) = delete;
    EX_INLINE ~listener_node() { reset(); }

    EX_HOT void reset() noexcept {
        slot_ != nullptr ? std::exchange(slot_, nullptr)->remove(*this) : remove();
    }

protected:
    EX_HOT void add(inplace_stop_token token, stop_slot* nearest) noexcept {
        slot_ = nearest;
        if (nearest != nullptr && nearest->serves(token) && nearest->try_add(*this)) return;
        slot_ = nullptr;
        add_to(token);
    }

private:
    stop_slot* slot_ = nullptr;
};

/// `Callback` is a pointer or two.
template <class Callback>
class inplace_listener : public listener_node {
public:
    EX_HOT void emplace(inplace_stop_token token, Callback callback, stop_slot* nearest = nullptr) noexcept {
        call = [](stop_callback_node* self) noexcept {
            return detail::call_stop_callback(static_cast<inplace_listener*>(self)->callback_);
        };
        callback_ = callback;
        add(token, nearest);
    }
    EX_HOT void emplace(token_with_slot token, Callback callback) noexcept {
        emplace(token, callback, token.nearest);
    }

private:
    static_assert(std::is_trivially_destructible_v<Callback>);
    Callback callback_;
};

/// It has `emplace(token, callback)` and `reset()`.
template <class Token, class Callback>
struct listener_for {
    using type = slot<stop_callback_for_t<Token, Callback>>;
};
template <class Callback>
struct listener_for<inplace_stop_token, Callback> {
    using type = inplace_listener<Callback>;
};

template <class Token, class Callback>
using stop_listener = typename listener_for<Token, Callback>::type;

}  // namespace ex::detail
