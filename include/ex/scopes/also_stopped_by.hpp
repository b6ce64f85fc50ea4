// Lets a sender hear one more stop token, besides its receiver's.
#pragma once

#include <utility>

#include <ex/algorithms/write_env.hpp>
#include <ex/kit/child_env.hpp>
#include <ex/kit/child_receiver.hpp>
#include <ex/kit/operation_base.hpp>
#include <ex/kit/sender_base.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/stop/either_stop_token.hpp>
#include <ex/stop/inplace_stop_token.hpp>

namespace ex::detail {

struct also_stopped_by_t {};

/// A token that hears an inplace_stop_token and the token of `Env`.
template <class Env>
using either_token_t =
    decltype(detail::either_token(inplace_stop_token(), std::declval<stop_token_of_t<Env>>()));

template <class Child>
struct [[nodiscard]] also_stopped_by_sender
    : kit::sender_base<also_stopped_by_sender<Child>, kit::signatures_t<Child>, also_stopped_by_t,
                       inplace_stop_token, Child> {
    using also_stopped_by_sender::sender_base::connect;

    static constexpr bool completes_where_started = kit::completes_where_started<Child>;

    template <class Env>
    using extra_for = copied_prop<get_stop_token_t, either_token_t<Env>>;

    template <class Self, class... Env>
    static consteval auto get_completion_signatures() {
        return kit::signatures_t<kit::like_t<Self, Child>, kit::joined_env_t<extra_for<Env>, Env>...>{};
    }

    template <class Self, class Receiver, class Extra = extra_for<env_of_t<Receiver>>>
    static write_env_operation<Extra, kit::like_t<Self, Child>, Receiver>
    connect(Self&& self, Receiver receiver) noexcept(
        kit::nothrow_connect<Self, Receiver, kit::receiver_ref<Receiver, Extra>>) {
        const Extra extra{detail::either_token(self.data, detail::receiver_token(receiver))};
        return {extra, kit::forward_like<Self>(self.child), std::move(receiver)};
    }

    attributes_in_env<Child, extra_for<env<>>> get_env() const noexcept {
        return {{ex::get_env(this->child)}, {this->data}};
    }
};

}  // namespace ex::detail
