// Lets a sender hear one more stop token, besides its receiver's.
#pragma once

#include <utility>

#include <ex/algorithms/write_env.hpp>
#include <ex/stop/either_stop_token.hpp>
#include <ex/stop/inplace_stop_token.hpp>

namespace ex::detail {

struct also_stopped_by_t {};

template <class Child>
struct [[nodiscard]] also_stopped_by_sender : with_value_tuple<signatures_t<Child>> {
    using sender_concept = sender_tag;
    template <class Env>
    using extra_for =
        prop<get_stop_token_t,
             decltype(detail::either_token(inplace_stop_token(), std::declval<stop_token_of_t<Env>>()))>;
    template <class Connected, class Receiver>
    using operation = write_env_operation<Connected, extra_for<env_of_t<Receiver>>, Receiver>;
    static constexpr bool completes_where_started = detail::completes_where_started<Child>;

    EX_NO_UNIQUE_ADDRESS also_stopped_by_t tag;
    inplace_stop_token token;
    Child child;

    template <class Self, class... Env>
    static consteval auto get_completion_signatures() {
        return signatures_t<member_t<Self, Child>, joined_env_t<extra_for<Env>, Env>...>{};
    }

    template <receiver Receiver>
    operation<Child, Receiver> connect(Receiver receiver) && noexcept(
        nothrow_connectable<Child, receiver_with_env<extra_for<env_of_t<Receiver>>, Receiver>>) {
        return {std::move(child), extra(receiver), receiver};
    }

    template <receiver Receiver>
        requires copyable<Child>
    operation<const Child&, Receiver> connect(Receiver receiver) const& noexcept(
        nothrow_connectable<const Child&, receiver_with_env<extra_for<env_of_t<Receiver>>, Receiver>>) {
        return {child, extra(receiver), receiver};
    }

    attributes_in_env<Child, extra_for<env<>>> get_env() const noexcept {
        return {{ex::get_env(child)}, {{}, token}};
    }

private:
    template <class Receiver>
    extra_for<env_of_t<Receiver>> extra(const Receiver& receiver) const noexcept {
        return {{}, detail::either_token(token, detail::receiver_token(receiver))};
    }
};

}  // namespace ex::detail
