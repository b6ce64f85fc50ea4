// when_all_with_variant is when_all for children with several value signatures: it sends one variant for
// each child.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include <ex/algorithms/into_variant.hpp>
#include <ex/algorithms/lowered_sender.hpp>
#include <ex/algorithms/when_all.hpp>
#include <ex/kit/algorithm.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/kit/storage.hpp>

namespace ex {
namespace detail {

template <class... Children>
using when_all_of_variants = when_all_sender<when_all_t, into_variant_sender<Children>...>;

template <class Tag, class... Children>
struct [[nodiscard]] when_all_with_variant_sender
    : lowered_sender<when_all_with_variant_sender<Tag, Children...>,
                     kit::signatures_t<when_all_of_variants<Children...>>, Tag, kit::no_data,
                     kit::pack<Children...>> {
    when_all_attributes<Children...> get_env() const noexcept {
        return when_all_attributes<Children...>(this->children);
    }
};

}  // namespace detail

/// `when_all_with_variant(senders...)` is `when_all(into_variant(senders)...)`.
struct when_all_with_variant_t : kit::algorithm<when_all_with_variant_t, why::expected_one_or_more_senders> {
    template <sender... Senders>
        requires(sizeof...(Senders) > 0)
    static constexpr detail::when_all_with_variant_sender<when_all_with_variant_t, std::decay_t<Senders>...>
    make_sender(Senders&&... senders) noexcept(kit::nothrow_storable<Senders..., std::decay_t<Senders>...>) {
        return {{kit::no_data{}, kit::make_pack(std::forward<Senders>(senders)...)}};
    }

    template <detail::sender_for<when_all_with_variant_t> Sender, class Env>
    static constexpr auto transform_sender(set_value_t /*pass*/, Sender&& sender,
                                           const Env& /*env*/) noexcept(kit::nothrow_storable<Sender>) {
        return std::forward<Sender>(sender).children.apply([]<class... Children>(Children&&... children) {
            return when_all_t::make_sender(into_variant_t::make_sender(std::forward<Children>(children))...);
        });
    }
};
inline constexpr when_all_with_variant_t when_all_with_variant{};

}  // namespace ex

template <class... Parts>
struct std::tuple_size<ex::detail::when_all_with_variant_sender<Parts...>>
    : std::tuple_size<typename ex::detail::when_all_with_variant_sender<Parts...>::unpacked> {};

template <std::size_t Index, class... Parts>
struct std::tuple_element<Index, ex::detail::when_all_with_variant_sender<Parts...>>
    : std::tuple_element<Index, typename ex::detail::when_all_with_variant_sender<Parts...>::unpacked> {};
