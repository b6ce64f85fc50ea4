// What a receiver is, and whether one takes all that a sender can send.
#pragma once

#include <concepts>
#include <type_traits>
#include <utility>

#include <ex/core/completions.hpp>
#include <ex/core/errors/mistake.hpp>
#include <ex/core/get_env.hpp>
#include <ex/core/signature_sets.hpp>
#include <ex/core/simple_form.hpp>
#include <ex/detail/meta.hpp>

namespace ex {

namespace why {
struct the_receiver_has_no_member_that_takes_this_completion;
struct the_receivers_member_must_be_noexcept_and_return_void;
}  // namespace why

/// A receiver says that it is one with `using receiver_concept = ex::receiver_tag;`.
struct receiver_tag {};

namespace detail {

template <class Receiver>
concept standard_receiver =
    std::derived_from<typename Receiver::receiver_concept, receiver_tag> && nothrow_storable<Receiver>;

}  // namespace detail

/// Where the result of an operation goes. Moving one must not throw.
template <class Receiver>
concept receiver = (detail::standard_receiver<std::remove_cvref_t<Receiver>> ||
                    detail::simple_receiver<std::remove_cvref_t<Receiver>>) &&
                   detail::storable<Receiver>;

/// A receiver that can be rebuilt from the address of the operation it is connected to.
template <class Receiver, class ChildOperation>
concept inlinable_receiver = receiver<Receiver> && requires(ChildOperation* child) {
    {
        std::remove_cvref_t<Receiver>::make_receiver_for(child)
    } noexcept -> std::same_as<std::remove_cvref_t<Receiver>>;
};

namespace detail {

template <class Receiver, class Channel, class... Args>
concept completes_properly = (std::is_same_v<Channel, set_value_t> && requires {
                                 {
                                     std::declval<Receiver>().set_value(std::declval<Args>()...)
                                 } noexcept -> std::same_as<void>;
                             }) || (std::is_same_v<Channel, set_error_t> && requires {
                                 {
                                     std::declval<Receiver>().set_error(std::declval<Args>()...)
                                 } noexcept -> std::same_as<void>;
                             }) || (std::is_same_v<Channel, set_stopped_t> && requires {
                                 { std::declval<Receiver>().set_stopped() } noexcept -> std::same_as<void>;
                             });

template <class Receiver, class Signature>
inline constexpr bool takes_completion = false;
template <class Receiver, class Channel, class... Args>
inline constexpr bool takes_completion<Receiver, Channel(Args...)> =
    completes_properly<Receiver, Channel, Args...>;
template <simple_receiver Receiver, class Channel, class... Args>
inline constexpr bool takes_completion<Receiver, Channel(Args...)> =
    std::is_invocable_v<Channel, Receiver, Args...>;

template <class Receiver, class Set>
inline constexpr bool takes_completions = false;
template <class Receiver, class... Signatures>
inline constexpr bool takes_completions<Receiver, completion_signatures<Signatures...>> =
    (takes_completion<Receiver, Signatures> && ...);

/// Rewrites a completion that `Receiver` cannot take into the reason.
template <class Algorithm, class Receiver>
struct receiver_rule {
    template <class Channel, class... Args>
        requires(!takes_completion<Receiver, Channel(Args...)>)
    static auto rewrite(Channel (*)(Args...)) {
        using reason = std::conditional_t<std::is_invocable_v<Channel, Receiver, Args...>,
                                          why::the_receivers_member_must_be_noexcept_and_return_void,
                                          why::the_receiver_has_no_member_that_takes_this_completion>;
        return mistake<Algorithm, reason, Channel(Args...), Receiver>{};
    }
};

}  // namespace detail

/// A receiver that takes every completion in `Signatures`.
template <class Receiver, class Signatures>
concept receiver_of =
    receiver<Receiver> && detail::takes_completions<std::remove_cvref_t<Receiver>, Signatures>;

}  // namespace ex
