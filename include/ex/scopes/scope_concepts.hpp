// What associate, spawn and spawn_future need of a scope.
#pragma once

#include <concepts>
#include <type_traits>
#include <utility>

#include <ex/core/inline_scheduler.hpp>
#include <ex/core/signatures.hpp>

namespace ex {

/// Counts as one piece of work in a scope, unless it is empty. The scope cannot be joined while it does.
template <class Association>
concept scope_association =
    std::is_nothrow_move_constructible_v<Association> && std::is_nothrow_move_assignable_v<Association> &&
    std::is_default_constructible_v<Association> && requires(const Association association) {
        { static_cast<bool>(association) } noexcept;
        { association.try_associate() } -> std::same_as<Association>;
    };

/// A cheap handle through which work joins a scope.
template <class Token>
concept scope_token = std::is_object_v<Token> && detail::copyable<Token> &&
                      std::is_copy_assignable_v<Token> && requires(const Token token) {
                          { token.try_associate() } -> scope_association;
                          { token.wrap(std::declval<detail::inline_sender>()) } -> sender_in<env<>>;
                      };

namespace detail {

template <class Token>
using association_t = decltype(std::declval<Token&>().try_associate());

template <class Token, class Sender>
using wrapped_t = decltype(std::declval<Token&>().wrap(std::declval<Sender>()));

}  // namespace detail
}  // namespace ex
