// Letting go of values that other work may be waiting for.
//
// An ordinary value may lie in an operation state until the whole pipeline is destroyed. A semaphore's permit
// that did so in one child of when_all would keep the other children waiting for ever.
#pragma once

#include <memory>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>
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

template <class... Ts>
inline constexpr bool has_permits<std::variant<Ts...>> = (has_permits<Ts> || ...);

template <class T>
inline constexpr bool is_optional_or_pointer =
    std::is_pointer_v<T> && std::is_class_v<std::remove_pointer_t<T>>;

template <class T>
inline constexpr bool is_optional_or_pointer<std::optional<T>> = true;

template <class T>
inline constexpr bool is_tuple_or_pair = false;

template <class... Ts>
inline constexpr bool is_tuple_or_pair<std::tuple<Ts...>> = true;

template <class First, class Second>
inline constexpr bool is_tuple_or_pair<std::pair<First, Second>> = true;

/// Whether `result` is `value` itself, or leads to it through a pointer, a std::ref, a tuple or an optional.
template <class Result, class Value>
bool refers_to([[maybe_unused]] const Result& result, [[maybe_unused]] const Value& value) noexcept {
    if constexpr (std::is_convertible_v<const Value*, const Result*>) {
        return std::addressof(result) == std::addressof(value);
    } else if constexpr (!std::is_same_v<std::unwrap_reference_t<Result>, Result>) {
        return detail::refers_to(result.get(), value);
    } else if constexpr (is_optional_or_pointer<Result>) {
        return result && detail::refers_to(*result, value);
    } else if constexpr (is_tuple_or_pair<Result>) {
        return std::apply([&](const auto&... part) { return (detail::refers_to(part, value) || ...); },
                          result);
    } else {
        return false;
    }
}

/// Gives back the permits in `value`, but for those that one of `results` refers to.
template <class Value, class... Results>
void release_unless_passed_on([[maybe_unused]] Value& value,
                              [[maybe_unused]] const Results&... results) noexcept {
    if constexpr (has_permits<Value> && !std::is_const_v<Value>) {
        if ((detail::refers_to(results, value) || ...)) return;
        [[maybe_unused]] const auto release = [&](auto& part) {
            detail::release_unless_passed_on(part, results...);
        };
        if constexpr (requires { value.release(); }) {
            value.release();
        } else if constexpr (requires { value.has_value(); }) {
            if (value) release(*value);
        } else if constexpr (requires { value.begin(); }) {
            for (auto& each : value) release(each);
        } else if constexpr (requires { value.index(); }) {
            if (!value.valueless_by_exception()) std::visit(release, value);
        } else {
            std::apply(
                [&]<class... Parts>(Parts&&... parts) {
                    ((std::is_lvalue_reference_v<Parts> ? void() : release(parts)), ...);
                },
                std::move(value));
        }
    }
}

struct release_permits_t {
    /// The function for the end of a step, which leaves alone what the step's `results` refer to.
    template <class... Results>
    EX_INLINE static auto unless_in(const Results&... results) noexcept {
        return [&]<class... Values>([[maybe_unused]] Values&&... values) {
            if constexpr ((has_permits<Values> || ...))
                ((has_permits<Values> ? detail::release_unless_passed_on(values, results...) : void()), ...);
        };
    }

    template <class... Values>
    EX_INLINE void operator()([[maybe_unused]] Values&&... values) const noexcept {
        if constexpr ((has_permits<Values> || ...)) unless_in()(static_cast<Values&&>(values)...);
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
/// tuple, a variant or a vector.
inline constexpr detail::release_permits_t release_permits{};

/// For values that nobody will get: moves the rvalues out of their sender's operation, and destroys them.
template <class... Values>
void discard([[maybe_unused]] Values&&... values) noexcept {
    (detail::take_and_destroy(static_cast<Values&&>(values)), ...);
}

}  // namespace ex::kit
