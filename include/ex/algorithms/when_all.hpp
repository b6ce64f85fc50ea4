// when_all starts all its children, and completes when the last of them has.
//
//     ex::when_all(fetch(a), fetch(b)) | ex::then([](page first, page second) { ... })
//
// It sends the children's values in argument order. If a child fails or is cancelled, the others are asked
// to stop, and are still waited for. The first error is the one reported, and an error beats a stop.
// The values that it holds by then are destroyed at once.
//
// when_all_types.hpp works out what it sends and where it completes.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include <ex/algorithms/when_all_types.hpp>
#include <ex/kit/algorithm.hpp>
#include <ex/kit/child_env.hpp>
#include <ex/kit/children.hpp>
#include <ex/kit/join.hpp>
#include <ex/kit/operation_base.hpp>
#include <ex/kit/sender_base.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/kit/storage.hpp>

namespace ex {

/// Goes to the child at `Index`. `State` is the operation's base.
template <class State, std::size_t Index>
struct when_all_receiver {
    using receiver_concept = receiver_tag;

    State* state;

    template <class... Values>
    void set_value(Values&&... values) && noexcept {
        state->join.keep_values(state->rooms, state->rooms.template get<Index>(),
                                std::forward<Values>(values)...);
        state->arrive();
    }

    template <class Error>
    void set_error(Error&& error) && noexcept {
        state->join.keep_failure(state->rooms, ex::set_error, std::forward<Error>(error));
        state->arrive();
    }

    void set_stopped() && noexcept {
        state->join.keep_failure(state->rooms, ex::set_stopped);
        state->arrive();
    }

    /// A child sees the join's stop token, so that another's failure can stop it.
    kit::stoppable_env_t<env_of_t<decltype(State::receiver)>> get_env() const noexcept {
        return kit::stoppable_env(state->join.token(), state->receiver);
    }
};

/// What the children share. `Sets` are the completion signatures of each.
template <class Receiver, class... Sets>
struct when_all_state : kit::operation_base<Receiver> {
    using signatures = when_all_signatures_t<Sets...>;
    using when_all_state::operation_base::operation_base;

    /// An atomic count of the children that have yet to end, a stop source for them, and the first failure.
    kit::join<stop_token_of_t<env_of_t<Receiver>>, signatures> join{sizeof...(Sets)};
    /// Each child has its own room for its values, so there is no need for a lock.
    kit::pack<when_all_room_t<Sets>...> rooms;

    /// Children may end on different threads. Only the last goes on, and completes the receiver.
    void arrive() noexcept {
        if (!join.arrive()) return;
        if (join.report_to(this->receiver)) return;  // it has sent a failure
        if constexpr (kit::count_of<set_value_t, signatures> != 0) send_values<0>();
    }

    /// Adds the values of one child after another to the arguments, and then sends them all.
    template <std::size_t Index, class... Values>
    void send_values(Values&... gathered) noexcept {
        if constexpr (Index == sizeof...(Sets)) {
            ex::set_value(std::move(this->receiver), std::move(gathered)...);
        } else {
            rooms.template get<Index>().get().apply(
                [&](auto&... own) { this->template send_values<Index + 1>(gathered..., own...); });
        }
    }
};

/// Connects the children and starts them. `Is` are their numbers: 0, 1 and so on.
template <class Receiver, class Indices, class... Children>
class when_all_operation;

template <class Receiver, std::size_t... Is, class... Children>
class when_all_operation<Receiver, std::index_sequence<Is...>, Children...>
    : public when_all_state<Receiver, when_all_child_signatures_t<Children, env_of_t<Receiver>>...> {
    template <std::size_t Index>
    using child_receiver = when_all_receiver<typename when_all_operation::when_all_state, Index>;

public:
    static constexpr bool is_nothrow = (kit::nothrow_connectable<Children, child_receiver<Is>> && ...);

    template <class Senders>
    when_all_operation(Senders& senders, Receiver&& next)
        : when_all_operation::when_all_state(std::move(next)),
          children_{{ex::connect(static_cast<Children&&>(senders.template get<Is>()),
                                 child_receiver<Is>{this})}...} {}

    void start() & noexcept {
        // A stop request from outside must reach the children too.
        this->join.attach_to(this->receiver);
        starter_.start(children_);  // calls ex::start for each, in order
    }

private:
    kit::ordered_start starter_;
    kit::pack<connect_result_t<Children, child_receiver<Is>>...> children_;
};

/// `Tag` is when_all_t, which is defined below.
template <class Tag, class... Children>
struct [[nodiscard]] when_all_sender : kit::sender_base<when_all_sender<Tag, Children...>,
                                                        when_all_signatures_t<kit::signatures_t<Children>...>,
                                                        Tag, kit::no_data, kit::pack<Children...>> {
    using when_all_sender::sender_base::connect;

    /// If this is true, nobody has to hop back afterwards.
    static constexpr bool completes_where_started = (kit::completes_where_started<Children> && ...);

    /// Only ex::describe asks for this.
    template <class Env>
    using env_for_children = kit::stoppable_env_t<Env>;

    template <class Self, class... Env>
    static consteval auto get_completion_signatures() {
        return when_all_signatures_t<when_all_child_signatures_t<kit::like_t<Self, Children>, Env...>...>{};
    }

    template <class Self, class Receiver,
              class Operation = when_all_operation<Receiver, std::index_sequence_for<Children...>,
                                                   kit::like_t<Self, Children>...>>
    static Operation connect(Self&& self, Receiver receiver) noexcept(Operation::is_nothrow) {
        return {self.children, std::move(receiver)};
    }

    when_all_attributes<Children...> get_env() const noexcept {
        return when_all_attributes<Children...>(this->children);
    }
};

/// `when_all(senders...)` runs the senders at the same time and sends all their values.
struct when_all_t : kit::algorithm<when_all_t, why::expected_one_or_more_senders> {
    template <sender... Senders>
        requires(sizeof...(Senders) > 0)
    static constexpr when_all_sender<when_all_t, std::decay_t<Senders>...> make_sender(
        Senders&&... senders) noexcept(kit::nothrow_storable<Senders..., std::decay_t<Senders>...>) {
        return {{kit::no_data{}, kit::make_pack(std::forward<Senders>(senders)...)}};
    }
};
inline constexpr when_all_t when_all{};

}  // namespace ex

// These allow `auto&& [tag, data, first, second] = sender`, as C++26 asks.
template <class... Parts>
struct std::tuple_size<ex::when_all_sender<Parts...>>
    : std::tuple_size<typename ex::when_all_sender<Parts...>::unpacked> {};

template <std::size_t Index, class... Parts>
struct std::tuple_element<Index, ex::when_all_sender<Parts...>>
    : std::tuple_element<Index, typename ex::when_all_sender<Parts...>::unpacked> {};
