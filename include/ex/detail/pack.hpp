// A tuple that is an aggregate: cheap to compile, and able to hold objects that cannot move.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include <ex/detail/config.hpp>

namespace ex::detail {

template <std::size_t Index, class T>
struct pack_element {
    T value;
};

template <std::size_t Index, class T>
T element_type_at(const pack_element<Index, T>& element);

template <class Indices, class... Ts>
struct indexed_pack;

template <std::size_t... Is, class... Ts>
struct indexed_pack<std::index_sequence<Is...>, Ts...> : pack_element<Is, Ts>... {
    /// Calls `function` with all the elements.
    template <class Function>
    EX_INLINE constexpr decltype(auto) apply(Function&& function) & {
        return function(this->pack_element<Is, Ts>::value...);
    }
    template <class Function>
    constexpr decltype(auto) apply(Function&& function) const& {
        return function(this->pack_element<Is, Ts>::value...);
    }
    template <class Function>
    constexpr decltype(auto) apply(Function&& function) && {
        return function(static_cast<Ts&&>(this->pack_element<Is, Ts>::value)...);
    }

    template <std::size_t Index>
    EX_INLINE constexpr auto& get() & noexcept {
        return at<Index>(*this);
    }
    template <std::size_t Index>
    constexpr const auto& get() const& noexcept {
        return at<Index>(const_cast<indexed_pack&>(*this));  // NOLINT: the result is const again
    }
    template <std::size_t Index>
    constexpr auto&& get() && noexcept {
        return std::move(at<Index>(*this));
    }

private:
    template <std::size_t Index, class T>
    EX_INLINE static constexpr T& at(pack_element<Index, T>& element) noexcept {
        return element.value;
    }
};

/// Build one with a pair of braces for each element: `pack<int, char>{{1}, {'a'}}`.
template <class... Ts>
using pack = indexed_pack<std::index_sequence_for<Ts...>, Ts...>;

template <class T>
inline constexpr bool is_pack = false;
template <class Indices, class... Ts>
inline constexpr bool is_pack<indexed_pack<Indices, Ts...>> = true;

/// Decayed copies of the arguments.
template <class... Ts>
EX_INLINE constexpr auto make_pack(Ts&&... values) {
    return pack<std::decay_t<Ts>...>{{std::decay_t<Ts>(static_cast<Ts&&>(values))}...};
}

}  // namespace ex::detail

template <class Indices, class... Ts>
struct std::tuple_size<ex::detail::indexed_pack<Indices, Ts...>>
    : std::integral_constant<std::size_t, sizeof...(Ts)> {};

template <std::size_t Index, class Indices, class... Ts>
struct std::tuple_element<Index, ex::detail::indexed_pack<Indices, Ts...>> {
    using type = decltype(ex::detail::element_type_at<Index>(
        std::declval<ex::detail::indexed_pack<Indices, Ts...>>()));
};
