// when_all_with_variant is when_all for children with several value signatures: it sends one variant for
// each child.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include <ex/algorithms/into_variant.hpp>
#include <ex/algorithms/when_all.hpp>

namespace ex {
namespace detail {

template <class... Children>
using when_all_of_variants = when_all_sender<when_all_t, into_variant_sender<Children>...>;

/// Has no operation: connect replaces it, through its tag's transform_sender.
template <class Tag, class... Children>
struct [[nodiscard]] when_all_with_variant_sender
    : with_children<Tag, Children...>,
      with_value_tuple<signatures_t<when_all_of_variants<Children...>>> {
    using sender_concept = sender_tag;

    template <class Self>
    static consteval auto get_completion_signatures() {
        return signatures_t<when_all_of_variants<Children...>>{};
    }

    template <receiver Receiver>
    auto connect(Receiver receiver) && {
        return ex::connect(std::move(*this), std::move(receiver));
    }

    template <receiver Receiver>
        requires copyable<Children...>
    auto connect(Receiver receiver) const& {
        return ex::connect(*this, std::move(receiver));
    }

    static constexpr when_all_attributes<Children...> get_env() noexcept { return {}; }
};

}  // namespace detail

/// `when_all_with_variant(senders...)` is `when_all(into_variant(senders)...)`.
struct when_all_with_variant_t
    : detail::algorithm<when_all_with_variant_t, why::expected_one_or_more_senders> {
    template <sender... Senders>
        requires(sizeof...(Senders) > 0)
    static constexpr detail::when_all_with_variant_sender<when_all_with_variant_t, std::decay_t<Senders>...>
    make_sender(Senders&&... senders) noexcept(detail::nothrow_storable<Senders...>) {
        return {{{}, {}, {{std::forward<Senders>(senders)}...}}, {}};
    }

    template <sender Sender, class Env>
    static constexpr auto transform_sender(set_value_t /*pass*/, Sender&& sender,
                                           const Env& /*env*/) noexcept(detail::nothrow_storable<Sender>) {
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
