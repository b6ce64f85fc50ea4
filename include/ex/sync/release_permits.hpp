// A permit is given back when its use ends, and so is one inside a wrapper that the library's algorithms
// make.
#pragma once

#include <ex/kit/end_of_use.hpp>

#include <memory>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

namespace ex {
template <class T, class Error>
class result;
}  // namespace ex

namespace ex::detail {

/// Whether a value is a permit, or one of the wrappers in which the library's algorithms send permits.
template <class T>
inline constexpr bool has_permits = requires { typename T::released_with_its_step; };
template <class T>
inline constexpr bool has_permits<std::optional<T>> = has_permits<T>;
template <class T>
inline constexpr bool has_permits<std::vector<T>> = has_permits<T>;
template <class T, class Error>
inline constexpr bool has_permits<ex::result<T, Error>> = has_permits<T>;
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

template <class Value>
    requires has_permits<Value> && (!std::is_const_v<Value>)
struct end_of_use<Value> {
    template <class... Results>
    static void run(Value& value, const Results&... results) noexcept {
        if ((detail::refers_to(results, value) || ...)) return;
        [[maybe_unused]] const auto end_part = [&]<class Part>(Part&& part) {
            detail::end_use(std::forward<Part>(part), results...);
        };
        if constexpr (requires { value.release(); }) {
            value.release();
        } else if constexpr (requires { value.has_value(); }) {
            if (value.has_value()) end_part(std::move(value.value()));
        } else if constexpr (requires { value.begin(); }) {
            for (auto& each : value) end_part(std::move(each));
        } else if constexpr (requires { value.index(); }) {
            if (!value.valueless_by_exception()) std::visit(end_part, std::move(value));
        } else {
            std::apply([&]<class... Parts>(Parts&&... parts) { (end_part(std::forward<Parts>(parts)), ...); },
                       std::move(value));
        }
    }
};

struct release_permits_t {
    /// The same function, but it leaves alone what the `results` of the step refer to.
    template <class... Results>
    static auto unless_in(const Results&... results) noexcept {
        return [&]<class... Values>(Values&&... values) {
            (detail::end_use(std::forward<Values>(values), results...), ...);
        };
    }

    template <class... Values>
    void operator()(Values&&... values) const noexcept {
        (detail::end_use(std::forward<Values>(values)), ...);
    }
};

}  // namespace ex::detail

namespace ex::kit {

/// `release_permits(values...)` gives back the permits among the rvalues, and leaves all else as it is. A
/// permit has a member type `released_with_its_step` and a `release()`, and may be inside an optional, a
/// tuple, a variant or a vector.
inline constexpr detail::release_permits_t release_permits{};

}  // namespace ex::kit
