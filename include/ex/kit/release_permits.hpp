// Letting go of values that other work may be waiting for.
//
// An ordinary value may lie in an operation state until the whole pipeline is destroyed. A semaphore's permit
// that did so in one child of when_all would keep the other children waiting for ever.
#pragma once

#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include <ex/detail/config.hpp>
#include <ex/detail/meta.hpp>

namespace ex::detail {

/// Whether a value is a permit, or one of the wrappers in which the library's algorithms send permits.
template <class T>
inline constexpr bool has_permits = requires { typename T::released_with_its_step; };
template <class T>
inline constexpr bool has_permits<std::optional<T>> = has_permits<T>;
template <class T>
inline constexpr bool has_permits<std::vector<T>> = has_permits<T>;
template <class... Ts>
inline constexpr bool has_permits<std::tuple<Ts...>> = (has_permits<Ts> || ...);

struct release_permits_t {
    template <class... Values>
    EX_INLINE void operator()([[maybe_unused]] Values&&... values) const noexcept {
        if constexpr ((has_permits<Values> || ...)) (release<Values>(values), ...);
    }

    template <class Value>
    static void release([[maybe_unused]] Value& value) noexcept {
        if constexpr (!has_permits<Value> || std::is_const_v<Value>) {
            return;
        } else if constexpr (requires { value.release(); }) {
            value.release();
        } else if constexpr (requires { value.has_value(); }) {
            if (value) release(*value);
        } else if constexpr (requires { value.begin(); }) {
            for (auto& each : value) release(each);
        } else {
            std::apply(release_permits_t{}, std::move(value));
        }
    }
};

template <class Value>
concept can_be_taken = std::is_same_v<Value, std::remove_cvref_t<Value>> &&
                       !std::is_trivially_destructible_v<Value> && nothrow_storable<Value>;

/// This is out of line because g++ would warn falsely about some moves that it can see are of no use.
template <can_be_taken Value>
EX_COLD void take_and_destroy(Value&& value) noexcept {
    [[maybe_unused]] const Value taken(static_cast<Value&&>(value));
}

template <class Value>
EX_INLINE void take_and_destroy(Value&& /*value*/) noexcept {}

}  // namespace ex::detail

namespace ex::kit {

/// `release_permits(values...)` gives back the permits among the rvalues, and leaves all else as it is. A
/// permit has a member type `released_with_its_step` and a `release()`, and may be inside an optional, a
/// tuple or a vector.
inline constexpr detail::release_permits_t release_permits{};

/// For values that nobody will get: moves the rvalues out of their sender's operation, and destroys them.
template <class... Values>
void discard([[maybe_unused]] Values&&... values) noexcept {
    (detail::take_and_destroy(static_cast<Values&&>(values)), ...);
}

}  // namespace ex::kit
