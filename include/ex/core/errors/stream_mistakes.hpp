// What channels, broadcasts and generators share to give one short error.
#pragma once

#include <type_traits>

#include <ex/core/errors/diagnosis.hpp>

namespace ex {

namespace why {
struct a_for_loop_cannot_wait_so_write_while_auto_item_equals_co_await_its_next;
struct expected_the_capacity_in_braces_such_as_16;
struct expected_an_item_of_this_type;
}  // namespace why

namespace detail {

template <class Item>
inline constexpr bool is_item = std::is_same_v<Item, std::decay_t<Item>> && storable<Item>;

/// After a static_assert has refused an `Item`, a harmless type in its place keeps further errors away.
template <class Item, bool IsValid = is_item<std::decay_t<Item>>>
using item_or_int_t = std::conditional_t<IsValid, std::decay_t<Item>, int>;

/// The mistake in passing `Other` where an `Item` is taken by value, if that is one.
template <class Owner, class Item, class Other>
using item_refusal_t =
    refusal_t<std::is_convertible_v<Other, Item>, Owner, why::expected_an_item_of_this_type, Other>;

/// The base of a stream that people try to put in a range-based `for`.
struct refuses_for_loop {
    template <class Why = why::a_for_loop_cannot_wait_so_write_while_auto_item_equals_co_await_its_next>
    auto begin() const;

    static void end();
};

}  // namespace detail
}  // namespace ex
