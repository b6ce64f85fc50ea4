// connect joins a sender and a receiver into an operation state.
#pragma once

#include <type_traits>
#include <utility>

#include <ex/core/domains/transform_sender.hpp>
#include <ex/core/errors/broken_operation.hpp>
#include <ex/core/errors/connect_checks.hpp>
#include <ex/core/errors/diagnosis.hpp>
#include <ex/core/errors/mistake.hpp>
#include <ex/core/forms/connect_awaitable.hpp>
#include <ex/core/forms/simple_bridge.hpp>
#include <ex/core/get_env.hpp>
#include <ex/core/late_call.hpp>
#include <ex/core/observer.hpp>
#include <ex/core/operation_state.hpp>
#include <ex/core/receiver.hpp>
#include <ex/core/sender.hpp>
#include <ex/core/signatures.hpp>
#include <ex/detail/config.hpp>

namespace ex {
namespace detail {

// These connect a sender that no domain will change any more. Their return types are spelled out, so that
// naming one does not compile the body of a user's connect. Clang 16 looks at a return type before a
// constraint, which is why there is an enable_if here and in connect_t.

template <class Sender, class Receiver, std::enable_if_t<connects_by_member<Sender, Receiver>, int> = 0>
member_connect_t<Sender, Receiver> connect_as_it_is(Sender&& sender, Receiver&& receiver) {
    return std::forward<Sender>(sender).connect(std::forward<Receiver>(receiver));
}

template <class Sender, class Receiver>
    requires(!connects_by_member<Sender, Receiver>)
auto connect_as_it_is(Sender&& sender, Receiver&& receiver) {
    using plain_sender = std::remove_cvref_t<Sender>;
    using plain_receiver = std::remove_cvref_t<Receiver>;
    if constexpr (in_simple_form<Sender> && simple_receiver<plain_receiver>) {
        return plain_sender(std::forward<Sender>(sender)).connect(std::forward<Receiver>(receiver));
    } else if constexpr (in_simple_form<Sender>) {
        return simple_bridge_operation<plain_sender, plain_receiver>(std::forward<Sender>(sender),
                                                                     std::forward<Receiver>(receiver));
    } else if constexpr (needs_mutable_copy<Sender, Receiver>) {
        plain_sender copy(sender);
        return copy.connect(std::forward<Receiver>(receiver));
    } else {
        return awaitable_operation<plain_sender, plain_receiver>(std::forward<Sender>(sender),
                                                                 std::forward<Receiver>(receiver));
    }
}

template <class Sender, class Receiver>
using plain_operation_t = decltype(detail::connect_as_it_is(std::declval<final_sender_t<Sender, Receiver>>(),
                                                            std::declval<Receiver>()));

/// Lets the domains replace the sender, and connects what comes out.
struct plain_connect {
    template <class Sender, class Receiver>
    plain_operation_t<Sender, Receiver> operator()(Sender&& sender, Receiver&& receiver) const {
        if constexpr (replaced<Sender, env_of_t<Receiver>>) {
            // This is a statement of its own because the environment may refer to the receiver, which is
            // about to move.
            decltype(auto) replacement =
                ex::transform_sender(std::forward<Sender>(sender), ex::get_env(receiver));
            return detail::connect_as_it_is(std::forward<decltype(replacement)>(replacement),
                                            std::forward<Receiver>(receiver));
        } else {
            return detail::connect_as_it_is(std::forward<Sender>(sender), std::forward<Receiver>(receiver));
        }
    }
};

/// Whether connect only has to call the member, as it nearly always does. A pipeline recurses through here,
/// and compilers limit how deep. So the member is tried directly, and check_connect then finds it done.
template <class Sender, class Receiver>
concept connects_plainly =
    receiver<Receiver> && sender<Sender> && !hides_get_env<std::remove_cvref_t<Receiver>> &&
    takes_completions<std::remove_cvref_t<Receiver>, signatures_t<Sender, env_of_t<Receiver>>> &&
    !wraps_operations<env_of_t<Receiver>> && !replaced<Sender, env_of_t<Receiver>> &&
    connects_by_member<Sender, Receiver> && !is_mistake<connect_verdict_t<Sender, Receiver>>;

/// With no member that fits, the call is ill-formed in a way that `requires` can see.
template <class Sender, class Receiver>
concept lacks_connect =
    !connects_plainly<Sender, Receiver> && connect_arguments<Sender, Receiver> &&
    is_missing_connect<connect_verdict_t<Sender, Receiver>> && !inner_receiver<std::remove_cvref_t<Receiver>>;

/// With a concept in the noexcept of connect, clang 22 can crash as it reads a precompiled header.
template <class Sender, class Receiver>
inline constexpr bool connect_is_nothrow = nothrow_connectable<Sender, Receiver>;

template <class Sender, class Receiver>
struct refused_connect {};

template <class Sender, class Receiver>
    requires(!connect_arguments<Sender, Receiver>)
struct refused_connect<Sender, Receiver>
    : diagnosis<connect_t, why::expected_a_sender_and_then_a_receiver, Sender, Receiver> {};

template <class Sender, class Receiver>
    requires lacks_connect<Sender, Receiver>
struct refused_connect<Sender, Receiver> {
    using type = connect_verdict_t<Sender, Receiver>;
};

}  // namespace detail

/// Makes the operation state that runs `sender` and completes `receiver`. Nothing runs until start.
struct connect_t {
    template <class Sender, class Receiver,
              std::enable_if_t<detail::connects_plainly<Sender, Receiver>, int> = 0>
    [[nodiscard]] EX_INLINE constexpr detail::member_connect_t<Sender, Receiver> operator()(
        Sender&& sender, Receiver&& receiver) const noexcept(detail::connect_is_nothrow<Sender, Receiver>) {
        if constexpr (detail::may_call_late<std::remove_cvref_t<Receiver>>)
            detail::prepare_late_calls<Sender, std::remove_cvref_t<Receiver>>();
        if constexpr (detail::has_static_connect<Sender, Receiver>) {
            return std::remove_reference_t<Sender>::connect(static_cast<Sender&&>(sender),
                                                            static_cast<Receiver&&>(receiver));
        } else {
            return static_cast<Sender&&>(sender).connect(static_cast<Receiver&&>(receiver));
        }
    }

    template <class Sender, class Receiver>
        requires(!detail::connects_plainly<Sender, Receiver>) &&
                detail::connect_arguments<Sender, Receiver> && (!detail::lacks_connect<Sender, Receiver>)
    [[nodiscard]] EX_INLINE constexpr auto operator()(Sender&& sender, Receiver&& receiver) const
        noexcept(detail::connect_is_nothrow<Sender, Receiver>) {
        using verdict = detail::connect_verdict_t<Sender, Receiver>;
        if constexpr (detail::may_call_late<std::remove_cvref_t<Receiver>> && !detail::is_mistake<verdict>)
            detail::prepare_late_calls<Sender, std::remove_cvref_t<Receiver>>();
        if constexpr (detail::is_mistake<verdict>) {
            if constexpr (detail::inner_receiver<std::remove_cvref_t<Receiver>>) {
                return detail::broken_operation<verdict>{};
            } else {
                return detail::report<verdict>();
            }
        } else if constexpr (detail::wraps_operations<env_of_t<Receiver>>) {
            return detail::observer_of_t<env_of_t<Receiver>>::connect(std::forward<Sender>(sender),
                                                                      std::forward<Receiver>(receiver));
        } else {
            return detail::plain_connect{}(std::forward<Sender>(sender), std::forward<Receiver>(receiver));
        }
    }

    template <class Sender, class Receiver,
              class Mistake = typename detail::refused_connect<Sender, Receiver>::type>
    auto operator()(Sender&& sender, Receiver&& receiver) const;

    template <class Sender, class Why = why::expected_a_sender_and_then_a_receiver>
    auto operator()(Sender&& sender) const;
};
inline constexpr connect_t connect{};

/// The type of `connect(Sender, Receiver)`.
template <class Sender, class Receiver>
using connect_result_t = decltype(connect(std::declval<Sender>(), std::declval<Receiver>()));

/// A sender that can be connected to `Receiver`.
template <class Sender, class Receiver>
concept sender_to = receiver<Receiver> && sender_in<Sender, env_of_t<Receiver>> &&
                    !detail::is_mistake<detail::connect_verdict_t<Sender, Receiver>>;

}  // namespace ex
