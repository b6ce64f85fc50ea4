// Type lists, and the few concepts about copying that every algorithm needs. They are spelled with
// requires-expressions, which compile faster than the standard traits.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include <ex/detail/config.hpp>

namespace ex::detail {

template <class... Ts>
struct list {
    static constexpr std::size_t size = sizeof...(Ts);

    template <template <class...> class Template>
    using as = Template<Ts...>;
};

// A fold in a constraint is always wrapped in bool(). In C++26 mode clang 22 caches the wrong answer for a
// bare one.
template <class T, class... Ts>
concept among = bool((std::is_same_v<T, Ts> || ...));

template <class T, class U>
concept decays_to = std::is_same_v<std::remove_cvref_t<T>, U>;

// These recurse rather than fold over an operator, whose argument-dependent lookup would instantiate the
// types in the lists, and the operations that those refer to, before their time.
template <class... Lists>
struct concat {
    using type = list<>;
};
template <class... Ts>
struct concat<list<Ts...>> {
    using type = list<Ts...>;
};
template <class... Ts, class... More, class... Rest>
struct concat<list<Ts...>, list<More...>, Rest...> : concat<list<Ts..., More...>, Rest...> {};

template <class Kept, class... Rest>
struct unique {
    using type = Kept;
};
template <class... Kept, class Next, class... Rest>
struct unique<list<Kept...>, Next, Rest...>
    : unique<std::conditional_t<among<Next, Kept...>, list<Kept...>, list<Kept..., Next>>, Rest...> {};

/// The elements of all the lists, in order.
template <class... Lists>
using concat_t = typename concat<Lists...>::type;

/// A list of the first occurrence of each type.
template <class... Ts>
using unique_t = typename unique<list<>, Ts...>::type;

template <class List>
struct front;
template <class First, class... Rest>
struct front<list<First, Rest...>> {
    using type = First;
};

template <class List>
using front_t = typename front<List>::type;

template <class T, class... Ts>
consteval std::size_t position_of() {
    std::size_t position = 0;
    (void)((std::is_same_v<T, Ts> || (++position, false)) || ...);
    return position;
}

/// How an object of type `Self` passes on a member of type `T`: as `T`, `T&` or `const T&`.
template <class Self, class T>
using like_t = std::conditional_t<std::is_const_v<std::remove_reference_t<Self>>, const T&,
                                  std::conditional_t<std::is_lvalue_reference_v<Self>, T&, T>>;

/// C++23's std::forward_like.
template <class Self, class T>
EX_INLINE constexpr like_t<Self, std::remove_const_t<T>>&& forward_like(T& member) noexcept {
    return static_cast<like_t<Self, std::remove_const_t<T>>&&>(member);
}

/// Every argument can be kept as a decayed copy.
template <class... Ts>
concept storable = bool((requires(Ts&& value) { std::decay_t<Ts>(static_cast<Ts&&>(value)); } && ...));

template <class... Ts>
concept nothrow_storable = bool((requires(Ts&& value) {
    { std::decay_t<Ts>(static_cast<Ts&&>(value)) } noexcept;
} && ...));

template <class... Ts>
concept copyable = storable<const Ts&...>;

/// The data of a sender that has none.
struct no_data {};

}  // namespace ex::detail
