// The environments that an algorithm shows its children.
#pragma once

#include <type_traits>
#include <utility>

#include <ex/core/completion_queries.hpp>
#include <ex/core/env.hpp>
#include <ex/core/get_env.hpp>
#include <ex/detail/config.hpp>
#include <ex/kit/claim.hpp>
#include <ex/stop/inplace_stop_token.hpp>

namespace ex::detail {

template <class Extra, class Rest>
using in_front_t = std::conditional_t<std::is_same_v<Extra, env<>>, Rest, env<const Extra&, Rest>>;

template <class Extra, class Rest>
EX_INLINE constexpr in_front_t<Extra, Rest> in_front([[maybe_unused]] const Extra& extra,
                                                     Rest rest) noexcept {
    if constexpr (std::is_same_v<Extra, env<>>) {
        return rest;
    } else {
        return {extra, static_cast<Rest&&>(rest)};
    }
}

template <class Extra, class Env>
constexpr auto join_env(const Extra& extra, const Env& outer) noexcept {
    return detail::in_front(extra, detail::as_forwarding(outer));
}

/// This follows a sender that names no scheduler. The outer start scheduler still shows through, so work that
/// has promised to be there must check. `Domain` is void if that is not known either.
template <class Domain>
struct unknown_place {
    static constexpr bool query(may_start_elsewhere_t /*ask*/) noexcept { return true; }

    static constexpr Domain query(get_domain_t /*ask*/) noexcept
        requires(!std::is_void_v<Domain>)
    {
        return {};
    }
};

}  // namespace ex::detail

namespace ex::kit {

/// The forwarding queries of a receiver's environment. This is right for any child.
template <class Receiver>
using child_env_t = detail::forwarding_env_t<env_of_t<Receiver>>;

template <class Receiver>
EX_INLINE constexpr child_env_t<Receiver> child_env(const Receiver& receiver) noexcept {
    return child_env_t<Receiver>{ex::get_env(receiver)};
}

/// The same for a child whose value becomes the adaptor's own result, as in `then` or `finally`. Such a child
/// stands for the adaptor towards whoever wants that result: see claim.hpp. `Extra` goes in front, by
/// reference.
template <class Receiver, class Extra = env<>>
using last_child_env_t =
    detail::in_front_t<Extra, detail::with_claim_t<child_env_t<Receiver>, env_of_t<Receiver>>>;

template <class Receiver>
EX_INLINE constexpr last_child_env_t<Receiver> last_child_env(const Receiver& receiver) noexcept {
    if constexpr (detail::answers<env_of_t<Receiver>, detail::get_claim_t>) {
        return {{detail::claim_in(ex::get_env(receiver))}, kit::child_env(receiver)};
    } else {
        return child_env_t<Receiver>{ex::get_env(receiver)};
    }
}

template <class Receiver, class Extra>
EX_INLINE constexpr last_child_env_t<Receiver, Extra> last_child_env(const Receiver& receiver,
                                                                     const Extra& extra) noexcept {
    return detail::in_front(extra, kit::last_child_env(receiver));
}

/// `Extra` in front of the forwarding queries of `Env`, for working out the signatures of a child that sees
/// both.
template <class Extra, class Env>
using joined_env_t = detail::in_front_t<Extra, detail::forwarding_env_t<Env>>;

/// What an algorithm with a stop source of its own shows its children: its token, and the forwarding queries.
template <class Env>
using stoppable_env_t =
    env<detail::copied_prop<get_stop_token_t, inplace_stop_token>, detail::forwarding_env_t<Env>>;

template <class Receiver>
EX_INLINE stoppable_env_t<env_of_t<Receiver>> stoppable_env(inplace_stop_token token,
                                                            const Receiver& receiver) noexcept {
    return {{token}, kit::child_env(receiver)};
}

/// An environment that tells work where it starts, if it is started by a completion of `child` on `Channel`.
/// `outer` is the environment that the child had.
template <class Channel, class Child, class Env>
constexpr auto env_after([[maybe_unused]] const Child& child, [[maybe_unused]] const Env& outer) noexcept {
    using attributes = env_of_t<const Child&>;
    if constexpr (detail::completes_where_started<Child> &&
                  (detail::answers<Env, get_start_scheduler_t> || !detail::answers<Env, get_scheduler_t>)) {
        return env<>{};  // The outer environment says all that there is to say.
    } else if constexpr (detail::names_scheduler<Channel, attributes, Env>) {
        return detail::scheduler_env<detail::completion_scheduler_t<Channel, attributes, Env>>{
            get_completion_scheduler<Channel>(ex::get_env(child), outer)};
    } else {
        return detail::unknown_place<detail::found_domain_t<Channel, attributes, Env>>{};
    }
}

/// Its type, for a child that sees the forwarding queries of `Env`.
template <class Channel, class Child, class Env>
using env_after_t = decltype(kit::env_after<Channel>(std::declval<const Child&>(),
                                                     std::declval<detail::forwarding_env_t<Env>>()));

}  // namespace ex::kit
