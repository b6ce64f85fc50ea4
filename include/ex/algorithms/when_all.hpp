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
#include <exception>
#include <type_traits>
#include <utility>

#include <ex/algorithms/when_all_types.hpp>
#include <ex/kit/algorithm.hpp>
#include <ex/kit/child_env.hpp>
#include <ex/kit/children.hpp>
#include <ex/kit/first_failure.hpp>
#include <ex/kit/operation_base.hpp>
#include <ex/kit/release_permits.hpp>
#include <ex/kit/sender_base.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/user_code.hpp>

namespace ex {
namespace why {
struct expected_one_or_more_senders;
}  // namespace why

/// Goes to the child at `Index`.
template <class State, std::size_t Index>
struct when_all_receiver {
    using receiver_concept = receiver_tag;

    State* state;

    template <class... Values>
    void set_value(Values&&... values) && noexcept {
        state->template child_succeeded<Index>(std::forward<Values>(values)...);
    }

    template <class Error>
    void set_error(Error&& error) && noexcept {
        state->child_failed(Index, ex::set_error, std::forward<Error>(error));
    }

    void set_stopped() && noexcept { state->child_failed(Index, ex::set_stopped); }

    typename State::child_env get_env() const noexcept { return state->env_for_child(Index); }
};

/// What the children share, and the base of the operation. `Sets` are the signatures of each child.
template <class Receiver, class... Sets>
class when_all_state : public kit::operation_base<Receiver> {
public:
    using child_env = kit::stoppable_env_t<env_of_t<Receiver>>;

    explicit when_all_state(Receiver&& next) noexcept : when_all_state::operation_base(std::move(next)) {}

    void listen_for_stop() noexcept { failure_.attach(get_stop_token(ex::get_env(this->receiver))); }

    child_env env_for_child(std::size_t /*index*/) const noexcept {
        return kit::stoppable_env(failure_.token(), this->receiver);
    }

    template <std::size_t Index, class... Values>
    void child_succeeded(Values&&... values) noexcept {
        auto& room = values_.template get<Index>();
        if (!can_succeed || failure_.has_failed()) {
            kit::release_permits(std::forward<Values>(values)...);
        } else if constexpr (kit::nothrow_storable<Values...> || !can_throw) {
            room.store(std::forward<Values>(values)...);
        } else if (std::exception_ptr error =
                       kit::catch_exception([&] { room.store(std::forward<Values>(values)...); })) {
            return child_failed(Index, ex::set_error, std::move(error));
        }
        room.settle();
        if (remaining_.arrive()) complete();
    }

    template <class Channel, class... Error>
    void child_failed(std::size_t /*index*/, Channel channel, Error&&... error) noexcept {
        const bool is_first = failure_.keep(channel, std::forward<Error>(error)...);
        if (is_first) values_.apply([](auto&... room) { (room.settle(), ...); });
        if (remaining_.arrive()) complete();
    }

private:
    using signatures = when_all_signatures_t<Sets...>;
    static constexpr bool can_succeed = kit::count_of<set_value_t, signatures> == 1;
    static constexpr bool can_throw = kit::has_signature<signatures, set_error_t(std::exception_ptr)>;

    void complete() noexcept {
        if (failure_.report_to(this->receiver)) return;
        if constexpr (can_succeed) send_values<0>();
    }

    /// Adds the values of one child after another to the arguments, and then sends them all.
    template <std::size_t Index, class... Values>
    void send_values(Values&... gathered) noexcept {
        if constexpr (Index == sizeof...(Sets)) {
            ex::set_value(std::move(this->receiver), std::move(gathered)...);
        } else {
            values_.template get<Index>().get().apply(
                [&](auto&... own) { this->template send_values<Index + 1>(gathered..., own...); });
        }
    }

    kit::countdown remaining_{sizeof...(Sets)};
    kit::first_failure<stop_token_of_t<env_of_t<Receiver>>, signatures> failure_;
    kit::pack<when_all_room_t<Sets>...> values_;
};

/// Connects the children and starts them. `State` decides what their completions mean, so when_any uses this
/// too.
template <class State, class Indices, class... Children>
class when_all_operation;

template <class State, std::size_t... Is, class... Children>
class when_all_operation<State, std::index_sequence<Is...>, Children...> : public State {
public:
    static constexpr bool is_nothrow =
        (kit::nothrow_connectable<Children, when_all_receiver<State, Is>> && ...);

    template <class Senders>
    when_all_operation(Senders& senders, decltype(State::receiver)&& next)
        : State(std::move(next)),
          children_{{ex::connect(static_cast<Children&&>(senders.template get<Is>()),
                                 when_all_receiver<State, Is>{this})}...} {}

    void start() & noexcept {
        this->listen_for_stop();
        starter_.start(children_);
    }

private:
    kit::ordered_start starter_;
    kit::pack<connect_result_t<Children, when_all_receiver<State, Is>>...> children_;
};

/// `Tag` is when_all_t.
template <class Tag, class... Children>
struct [[nodiscard]] when_all_sender : kit::sender_base<when_all_sender<Tag, Children...>,
                                                        when_all_signatures_t<kit::signatures_t<Children>...>,
                                                        Tag, kit::no_data, kit::pack<Children...>> {
    using when_all_sender::sender_base::connect;

    static constexpr bool completes_where_started = (kit::completes_where_started<Children> && ...);

    template <class Env>
    using env_for_children = kit::stoppable_env_t<Env>;

    template <class Self, class Child, class... Env>
    using signatures_of = kit::signatures_t<kit::like_t<Self, Child>, env_for_children<Env>...>;

    template <class Self, class... Env>
    static consteval auto get_completion_signatures() {
        return when_all_signatures_t<signatures_of<Self, Children, Env...>...>{};
    }

    template <class Self, class Receiver,
              class State = when_all_state<Receiver, signatures_of<Self, Children, env_of_t<Receiver>>...>,
              class Operation = when_all_operation<State, std::index_sequence_for<Children...>,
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

// These let a domain unpack the sender.
template <class... Parts>
struct std::tuple_size<ex::when_all_sender<Parts...>>
    : std::tuple_size<typename ex::when_all_sender<Parts...>::unpacked> {};

template <std::size_t Index, class... Parts>
struct std::tuple_element<Index, ex::when_all_sender<Parts...>>
    : std::tuple_element<Index, typename ex::when_all_sender<Parts...>::unpacked> {};
