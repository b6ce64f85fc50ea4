// What a sender is. signatures.hpp has what it sends.
#pragma once

#include <concepts>
#include <type_traits>

#include <ex/core/env.hpp>
#include <ex/core/forms/awaitable.hpp>
#include <ex/core/simple_form.hpp>
#include <ex/detail/meta.hpp>

namespace ex {

/// A sender says that it is one with `using sender_concept = ex::sender_tag;`.
struct sender_tag {};

namespace detail {

template <class Sender>
concept sender_in_some_form = std::derived_from<typename Sender::sender_concept, sender_tag> ||
                              simple_sender<Sender> || awaitable_in<Sender, env_promise<env<>>>;

}  // namespace detail

/// Whether a type is meant as a sender. Specialise it for a type that cannot be given the tag.
template <class Sender>
inline constexpr bool enable_sender = detail::sender_in_some_form<Sender>;

/// A description of work. It does nothing until it is connected to a receiver and started.
template <class Sender>
concept sender = enable_sender<std::remove_cvref_t<Sender>> &&
                 detail::storable<std::remove_cvref_t<Sender>> && detail::storable<Sender>;

namespace detail {

/// Every completion of `Sender` happens on the scheduler that started it, so none needs a hop back.
template <class Sender>
concept completes_where_started = std::remove_cvref_t<Sender>::completes_where_started;

}  // namespace detail
}  // namespace ex
