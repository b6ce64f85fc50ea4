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
#include <ex/kit/algorithm.hpp>
#include <ex/kit/child_env.hpp>
#include <ex/kit/child_receiver.hpp>
#include <ex/kit/children.hpp>
#include <ex/kit/claim.hpp>
#include <ex/kit/end_of_use.hpp>
#include <ex/kit/operation_base.hpp>
#include <ex/kit/sender_base.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/stored_completion.hpp>
#include <ex/stop/stop_relay.hpp>

namespace ex {
namespace detail {

template <class Tag, class... Sets>
using when_any_signatures_t = kit::stored_signatures_t<Tag, kit::merge_t<Sets...>>;

template <class Env>
using racing_env_t = env<copied_prop<get_claim_t, claim>, kit::stoppable_env_t<Env>>;

template <class Function, class Child, class Receiver>
inline constexpr child_kind kind_of_child<then_operation<Function, Child, Receiver>> = kind_of_child<
    connect_result_t<Child, typename then_operation<Function, Child, Receiver>::child_receiver>>;

/// `Signatures` are when_any's own.
template <class Receiver, class Signatures, class Indices, class... Children>
class when_any_operation;

template <class Receiver, class Signatures, std::size_t... Is, class... Children>
class when_any_operation<Receiver, Signatures, std::index_sequence<Is...>, Children...>
    : public kit::operation_base<Receiver>, race {
    using inner_env = racing_env_t<env_of_t<Receiver>>;
    template <std::size_t Index>
    using child_receiver =
        kit::reporting_receiver<when_any_operation, inner_env, std::integral_constant<unsigned, Index>>;

public:
    static constexpr bool is_nothrow = (kit::nothrow_connectable<Children, child_receiver<Is>> && ...);

    template <class Senders>
    when_any_operation(Senders& senders, Receiver&& next)
        : when_any_operation::operation_base(std::move(next)),
          race(detail::claim_in(ex::get_env(this->receiver)), &stop_children),
          children_{{ex::connect(static_cast<Children&&>(senders.template get<Is>()),
                                 child_receiver<Is>{this})}...} {}

    void start() & noexcept {
        if constexpr (polled() != 0) {
            if (!detail::is_known_to_stop(detail::receiver_token(this->receiver))) return poll_or_start();
        }
        stop_.attach(detail::token_to_listen_to(this->receiver));
        starter_.start(children_);
    }

    inner_env env_for_child(unsigned index) noexcept {
        return {{claim{this, index}}, kit::stoppable_env(stop_.token(), this->receiver)};
    }

    template <class Channel, class... Args>
    void child_completed(unsigned index, [[maybe_unused]] Channel channel, Args&&... args) noexcept {
        constexpr bool has_result = !std::is_same_v<Channel, set_stopped_t>;
        if constexpr (polled() != 0) {
            if (put_off_ != nullptr) return of_holder_.store(channel, std::forward<Args>(args)...);
        }
        {
            waiting_rivals rivals;
            const ending how = end_child(index, has_result, rivals);
            if constexpr (has_result) keep(how, channel, std::forward<Args>(args)...);
            if (how.leaves_no_holder) stop_.request_stop();
        }
        if (remaining_.arrive()) complete();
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
        put_off_ = &unready;
        const bool has_winner =
            ((Is < polled() && (ex::start(children_.template get<Is>()), !of_holder_.empty())) || ...);
        put_off_ = nullptr;
        if (has_winner) return of_holder_.send_to(this->receiver);
        stop_.attach(detail::token_to_listen_to(this->receiver));
        ((Is < polled() ? unready.pop_front()->run() : ex::start(children_.template get<Is>())), ...);
    }

    static void stop_children(race& base) noexcept {
        static_cast<when_any_operation&>(base).stop_.request_stop();
    }

    template <class Channel, class... Args>
    void keep(ending how, Channel channel, Args&&... args) noexcept {
        if (!how.was_holder && !how.is_first_result) return kit::discard(std::forward<Args>(args)...);
        (how.was_holder ? of_holder_ : of_other_).store(channel, std::forward<Args>(args)...);

        // The second to store lets go of the loser's result, which another child may be waiting for.
        if (one_is_stored_.exchange(true, std::memory_order_acq_rel)) of_other_.reset();
    }

    void complete() noexcept {
        stop_.detach();
        if constexpr (kit::has_signature<Signatures, set_stopped_t()>) {
            if (of_holder_.empty() && of_other_.empty()) return ex::set_stopped(std::move(this->receiver));
        }
        (of_holder_.empty() ? of_other_ : of_holder_).send_to(this->receiver);
    }

    kit::countdown remaining_{sizeof...(Is)};
    stop_relay<receiver_token_t<Receiver>> stop_;
    atomic<bool> one_is_stored_{false};
    kit::stored_completion<Signatures> of_holder_;
    kit::stored_completion<Signatures> of_other_;  // the first, which wins unless the holder has a result too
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
