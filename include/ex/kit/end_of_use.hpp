// Letting go of values that other work may be waiting for.
//
// An ordinary value may lie in an operation until the whole pipeline is destroyed. The guard of a lock that
// did so in one child of when_all would keep the other children waiting for ever. So whatever keeps a value
// tells it when its use has ended, and most types take no notice.
#pragma once

#include <type_traits>

#include <ex/detail/config.hpp>
#include <ex/detail/meta.hpp>

namespace ex::detail {

/// A type that does take notice specialises this, with a static `run(value, results...)`.
template <class Value>
struct end_of_use {};

template <class... Values>
concept mind_end_of_use = bool((requires(Values& value) { end_of_use<Values>::run(value); } || ...));

/// Ends the use of an rvalue, but not of what the `results` of its step refer to.
template <class Value, class... Results>
EX_INLINE void end_use([[maybe_unused]] Value&& value, [[maybe_unused]] const Results&... results) noexcept {
    if constexpr (mind_end_of_use<Value>) end_of_use<Value>::run(value, results...);
}

template <class Value>
concept can_be_taken = std::is_same_v<Value, std::remove_cvref_t<Value>> &&
                       !std::is_trivially_destructible_v<Value> && nothrow_storable<Value>;

/// This is out of line because g++ would warn falsely about some moves that it can see are of no use.
template <can_be_taken Value>
EX_COLD void take_and_destroy(Value&& value) noexcept {
    [[maybe_unused]] const Value taken(static_cast<Value&&>(value));
}
template <class Value>
EX_INLINE void take_and_destroy(Value&& value) noexcept {
    detail::end_use(static_cast<Value&&>(value));
}

}  // namespace ex::detail

namespace ex::kit {

/// For values that nobody will get: moves the rvalues out of their sender's operation, and destroys them.
template <class... Values>
void discard([[maybe_unused]] Values&&... values) noexcept {
    (detail::take_and_destroy(static_cast<Values&&>(values)), ...);
}

}  // namespace ex::kit
