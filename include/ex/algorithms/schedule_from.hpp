// schedule_from marks the place where work leaves a context, and by itself changes nothing.
//
// continues_on wraps its child in it. The domain of the context being left can then replace it: a GPU's,
// for example, to copy the results back first.
#pragma once

#include <type_traits>
#include <utility>

#include <ex/algorithms/write_env.hpp>
#include <ex/kit/algorithm.hpp>
#include <ex/kit/child_receiver.hpp>
#include <ex/kit/operation_base.hpp>
#include <ex/kit/sender_base.hpp>
#include <ex/kit/storage.hpp>

namespace ex {

struct schedule_from_t;

namespace detail {

/// The receiver that continues_on gives its child needs neither keeping nor filtering.
template <class Receiver>
inline constexpr bool is_filtering_pointer = false;

template <class Operation, class Env>
inline constexpr bool is_filtering_pointer<kit::reporting_receiver<Operation, Env>> =
    std::is_same_v<Env, forwarding_env_t<Env>>;

template <class Operation, class Env>
inline constexpr bool
    is_filtering_pointer<kit::reporting_receiver<Operation, env<copied_prop<get_claim_t, claim>, Env>>> =
        std::is_same_v<Env, forwarding_env_t<Env>>;

template <class Child>
struct [[nodiscard]] schedule_from_sender
    : kit::adaptor_sender<schedule_from_sender<Child>, schedule_from_t, kit::no_data, Child> {
    using schedule_from_sender::adaptor_sender::connect;

    /// All there is to do is to keep the receiver, and to hide the queries that do not forward.
    template <class Self, class Receiver>
        requires(!is_filtering_pointer<Receiver>)
    static write_env_operation<env<>, kit::like_t<Self, Child>, Receiver> connect(
        Self&& self,
        Receiver receiver) noexcept(kit::nothrow_connect<Self, Receiver, kit::receiver_ref<Receiver>>) {
        return {env<>{}, kit::forward_like<Self>(self.child), std::move(receiver)};
    }

    template <class Self, class Receiver>
        requires is_filtering_pointer<Receiver>
    static auto connect(Self&& self,
                        Receiver receiver) noexcept(kit::nothrow_connect<Self, Receiver, Receiver>) {
        return ex::connect(kit::forward_like<Self>(self.child), std::move(receiver));
    }
};

}  // namespace detail

/// `schedule_from(sender)` completes as the sender does, unless its domain replaces it.
struct schedule_from_t : detail::wrapping_adaptor<schedule_from_t, detail::schedule_from_sender> {};
inline constexpr schedule_from_t schedule_from{};

}  // namespace ex
