// Which algorithm made a sender. A domain asks this to pick the senders that it replaces.
//
// By convention a sender unpacks as `auto&& [tag, data, children...]`. The library's senders call their
// first member `tag`. For anyone else's aggregate, C++20 has to count the members first.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

namespace ex {
namespace detail {

template <class Sender>
concept names_its_tag = std::is_empty_v<decltype(Sender::tag)>;

template <std::size_t Position>
struct any_member {
    template <class T>
    operator T&() const&;  // NOLINT: initialises anything
    template <class T>
    operator T() const&&;  // NOLINT
};

/// Initialises a first member that could be a tag.
template <class Sender>
struct tag_member {
    template <class T>
        requires std::is_empty_v<T> && (!std::is_base_of_v<T, Sender>)
    operator T() const;  // NOLINT
};

/// Parentheses, because with braces the members of a member could be counted too.
template <class Sender, std::size_t... Is>
consteval bool takes_tag_and(std::index_sequence<Is...> /*others*/) {
    if constexpr (std::is_constructible_v<Sender, tag_member<Sender>, any_member<Is>...>) {
        return !requires { Sender{tag_member<Sender>{}, any_member<Is>{}..., {}}; };  // and nothing more
    } else {
        return false;
    }
}

/// How many members an aggregate that begins with a tag has, or 0 if it is not of that shape.
template <class Sender, std::size_t Count = 7>
consteval std::size_t tagged_member_count() {
    if constexpr (Count < 2) {
        return 0;
    } else if constexpr (detail::takes_tag_and<Sender>(std::make_index_sequence<Count - 1>{})) {
        return Count < 7 ? Count : 0;
    } else {
        return detail::tagged_member_count<Sender, Count - 1>();
    }
}

template <class Sender>
concept tagged_aggregate =
    std::is_aggregate_v<Sender> && !names_its_tag<Sender> && detail::tagged_member_count<Sender>() != 0;

template <tagged_aggregate Sender>
constexpr auto first_member_of(Sender& sender) {
    constexpr std::size_t count = detail::tagged_member_count<Sender>();
    if constexpr (count == 2) {
        [[maybe_unused]] auto& [tag, data] = sender;
        return std::type_identity<decltype(tag)>{};
    } else if constexpr (count == 3) {
        [[maybe_unused]] auto& [tag, data, a] = sender;
        return std::type_identity<decltype(tag)>{};
    } else if constexpr (count == 4) {
        [[maybe_unused]] auto& [tag, data, a, b] = sender;
        return std::type_identity<decltype(tag)>{};
    } else if constexpr (count == 5) {
        [[maybe_unused]] auto& [tag, data, a, b, c] = sender;
        return std::type_identity<decltype(tag)>{};
    } else {
        [[maybe_unused]] auto& [tag, data, a, b, c, d] = sender;
        return std::type_identity<decltype(tag)>{};
    }
}

template <class Sender>
struct tag_of {};
template <names_its_tag Sender>
struct tag_of<Sender> : std::remove_cv<decltype(Sender::tag)> {};
template <tagged_aggregate Sender>
struct tag_of<Sender>
    : std::remove_cv<typename decltype(detail::first_member_of(std::declval<Sender&>()))::type> {};

}  // namespace detail

/// The type of the algorithm that made `Sender`, such as `then_t`.
template <class Sender>
using tag_of_t = typename detail::tag_of<std::remove_cvref_t<Sender>>::type;

}  // namespace ex
