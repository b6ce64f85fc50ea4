// when_any races its children: the first to complete has the others asked to stop.
//
//     ex::when_any(fetch(mirror_a), fetch(mirror_b))
//
// Once all have ended it sends the winner's value or error, or stopped if there was none. Calls on channels
// and semaphores take a claim before they take effect, so no item is lost: see kit/claim.hpp. The child that
// holds the claim is the winner, and its rivals do not stop it. The later results of other senders are
// dropped.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include <ex/algorithms/then.hpp>
#include <ex/flow/racing_operation.hpp>
#include <ex/kit/algorithm.hpp>
#include <ex/kit/child_receiver.hpp>
#include <ex/kit/children.hpp>
#include <ex/kit/claim.hpp>
#include <ex/kit/sender_base.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/stored_completion.hpp>

namespace ex {
namespace detail {

template <class Tag, class... Sets>
using when_any_signatures_t = kit::stored_signatures_t<Tag, kit::merge_t<Sets...>>;

template <class Function, class Child, class Receiver>
inline constexpr child_kind kind_of_child<then_operation<Function, Child, Receiver>> = kind_of_child<
    connect_result_t<Child, typename then_operation<Function, Child, Receiver>::child_receiver>>;

/// `Signatures` are when_any's own.
template <class Receiver, class Signatures, class Indices, class... Children>
class when_any_operation;

template <class Receiver, class Signatures, std::size_t... Is, class... Children>
class when_any_operation<Receiver, Signatures, std::index_sequence<Is...>, Children...>
    : public racing_operation<Receiver, Signatures> {
    using base = racing_operation<Receiver, Signatures>;
    template <std::size_t Index>
    using child_receiver = kit::reporting_receiver<when_any_operation, typename base::inner_env,
                                                   std::integral_constant<unsigned, Index>>;

public:
    static constexpr bool is_nothrow = (kit::nothrow_connectable<Children, child_receiver<Is>> && ...);

    template <class Senders>
    when_any_operation(Senders& senders, Receiver&& next)
        : base(std::move(next), sizeof...(Is)),
          children_{{ex::connect(static_cast<Children&&>(senders.template get<Is>()),
                                 child_receiver<Is>{this})}...} {}

    void start() & noexcept {
        if constexpr (polled() != 0) {
            if (!detail::is_known_to_stop(detail::receiver_token(this->receiver))) return poll_or_start();
        }
        this->listen_for_stop();
        starter_.start(children_);
    }

    template <class Channel, class... Args>
    void child_completed(unsigned index, Channel channel, Args&&... args) noexcept {
        if constexpr (polled() != 0) {
            if (this->put_off_ != nullptr)
                return this->of_holder_.store(channel, std::forward<Args>(args)...);
        }
        base::child_completed(index, channel, std::forward<Args>(args)...);
    }

private:
    /// How many of the first children are polled. A race inside another must take that one's claim, so it
    /// polls none.
    static constexpr std::size_t polled() noexcept {
        constexpr child_kind kinds[] = {kind_of_child<connect_result_t<Children, child_receiver<Is>>>...};
        if (answers<env_of_t<Receiver>, get_claim_t> || ((kinds[Is] == child_kind::any) || ...)) return 0;
        std::size_t count = 0;
        while (count != sizeof...(Is) && kinds[count] == child_kind::pollable) ++count;
        return count;
    }

    /// In a select that is ready at once, only the winner runs. It needs no claim, and nothing has to be
    /// stopped.
    void poll_or_start() noexcept {
        intrusive_list<job> unready;
        this->put_off_ = &unready;
        const bool has_winner =
            ((Is < polled() && (ex::start(children_.template get<Is>()), !this->of_holder_.empty())) || ...);
        this->put_off_ = nullptr;
        if (has_winner) return this->of_holder_.send_to(this->receiver);
        this->listen_for_stop();
        ((Is < polled() ? unready.pop_front()->run() : ex::start(children_.template get<Is>())), ...);
    }

    kit::ordered_start starter_;
    kit::pack<connect_result_t<Children, child_receiver<Is>>...> children_;
};

template <class Tag, class... Children>
struct [[nodiscard]] when_any_sender
    : kit::sender_base<when_any_sender<Tag, Children...>,
                       when_any_signatures_t<Tag, kit::signatures_t<Children>...>, Tag, kit::no_data,
                       kit::pack<Children...>> {
    using when_any_sender::sender_base::connect;

    static constexpr bool completes_where_started = (kit::completes_where_started<Children> && ...);

    template <class Env>
    using env_for_children = racing_env_t<Env>;

    template <class Self, class Child, class... Env>
    using signatures_of = kit::signatures_t<kit::like_t<Self, Child>, racing_env_t<Env>...>;

    template <class Self, class... Env>
    static consteval auto get_completion_signatures() {
        return when_any_signatures_t<Tag, signatures_of<Self, Children, Env...>...>{};
    }

    template <
        class Self, class Receiver,
        class Signatures = when_any_signatures_t<Tag, signatures_of<Self, Children, env_of_t<Receiver>>...>,
        class Operation = when_any_operation<Receiver, Signatures, std::index_sequence_for<Children...>,
                                             kit::like_t<Self, Children>...>>
    static Operation connect(Self&& self, Receiver receiver) noexcept(Operation::is_nothrow) {
        return {self.children, std::move(receiver)};
    }
};

}  // namespace detail

/// `when_any(senders...)` runs the senders at the same time, cancels the rest when one completes, and sends
/// the first value or error. It does not allocate. Beyond the standard.
struct when_any_t : kit::algorithm<when_any_t, why::expected_one_or_more_senders> {
    template <sender... Senders>
        requires(sizeof...(Senders) > 0)
    static constexpr detail::when_any_sender<when_any_t, std::decay_t<Senders>...> make_sender(
        Senders&&... senders) noexcept(kit::nothrow_storable<Senders..., std::decay_t<Senders>...>) {
        return {{kit::no_data{}, kit::make_pack(std::forward<Senders>(senders)...)}};
    }
};
inline constexpr when_any_t when_any{};

}  // namespace ex

template <class... Parts>
struct std::tuple_size<ex::detail::when_any_sender<Parts...>>
    : std::tuple_size<typename ex::detail::when_any_sender<Parts...>::unpacked> {};

template <std::size_t Index, class... Parts>
struct std::tuple_element<Index, ex::detail::when_any_sender<Parts...>>
    : std::tuple_element<Index, typename ex::detail::when_any_sender<Parts...>::unpacked> {};
