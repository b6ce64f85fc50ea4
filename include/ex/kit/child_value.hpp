// Letting go of values as soon as it is clear that nobody will get them.
//
// A value can lie in an operation state until the whole pipeline is destroyed. If it is a permit or a lock,
// other work in that same pipeline could wait for it for ever.
#pragma once

#include <type_traits>
#include <utility>

#include <ex/detail/config.hpp>
#include <ex/detail/meta.hpp>
#include <ex/detail/slot.hpp>
#include <ex/detail/sync.hpp>

namespace ex::detail {

template <class Value>
concept can_be_taken = std::is_same_v<Value, std::remove_cvref_t<Value>> &&
                       !std::is_trivially_destructible_v<Value> && nothrow_storable<Value>;

/// Out of line, because g++ would warn falsely about some moves that it can see are of no use.
template <can_be_taken Value>
EX_COLD void take_and_destroy(Value&& value) noexcept {
    [[maybe_unused]] const Value taken(static_cast<Value&&>(value));
}
template <class Value>
EX_INLINE void take_and_destroy(Value&& /*value*/) noexcept {}

/// Moves the values that were sent as rvalues out of their sender's operation, and destroys them.
template <class... Values>
void discard([[maybe_unused]] Values&&... values) noexcept {
    (detail::take_and_destroy(static_cast<Values&&>(values)), ...);
}

/// Room for one child's value, in an algorithm whose other children may yet fail.
///
/// The child calls settle() when it has stored the value, and so does the first child to fail. They may be on
/// different threads, so it is the second of the two that destroys the value.
template <class T>
class child_value : public slot<T> {
public:
    void settle() noexcept {
        if (one_has_settled_.exchange(true, std::memory_order_acq_rel)) this->reset();
    }

private:
    atomic<bool> one_has_settled_{false};
};

template <class T>
    requires std::is_trivially_destructible_v<T>
class child_value<T> : public slot<T> {
public:
    EX_INLINE static void settle() noexcept {}
};

}  // namespace ex::detail
