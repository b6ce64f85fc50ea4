// when_all starts all its children, and completes when the last of them has.
//
//     ex::when_all(fetch(a), fetch(b)) | ex::then([](page first, page second) { ... })
//
// It sends the children's values in argument order. If a child fails or is cancelled, the others are asked
// to stop, and are still waited for. The first error is the one reported, and an error beats a stop.
// The values that it holds by then are destroyed at once.
#pragma once

#include <cstddef>
#include <exception>
#include <memory>
#include <type_traits>
#include <utility>

#include <ex/algorithms/when_all_types.hpp>
#include <ex/core/connect.hpp>
#include <ex/detail/sync.hpp>
#include <ex/detail/trampoline.hpp>
#include <ex/kit/algorithm.hpp>
#include <ex/kit/child_value.hpp>
#include <ex/kit/children.hpp>
#include <ex/stop/stop_relay.hpp>

namespace ex {
namespace why {
struct expected_one_or_more_senders;
}  // namespace why

namespace detail {

template <class... Values>
using slots_for = pack<child_value<std::decay_t<Values>>...>;

/// What the children share. `Signatures` are when_all's own.
template <class Receiver, class Signatures>
class when_all_state {
public:
    when_all_state(Receiver& receiver, unsigned children) noexcept
        : receiver_(std::move(receiver)), remaining_(children) {}

    EX_INLINE void listen_for_stop() noexcept { stop_.attach(detail::receiver_token(receiver_)); }

    stoppable_env_t<env_of_t<Receiver>> env_for_child() const noexcept {
        return detail::stoppable_env(stop_.token(), receiver_);
    }

    template <std::size_t Offset, std::size_t... Is, class... Values>
    void keep_values(std::index_sequence<Is...> /*positions*/, [[maybe_unused]] Values&&... values) noexcept {
        if constexpr (!can_succeed) {
            detail::discard(std::forward<Values>(values)...);
        } else if (outcome_.load(std::memory_order_relaxed) != outcome::values) {
            detail::discard(std::forward<Values>(values)...);
        } else {
            const auto copy = [&] {
                (values_.template get<Offset + Is>().emplace(std::forward<Values>(values)), ...);
            };
            if constexpr (nothrow_storable<Values...> ||
                          !has_signature<Signatures, set_error_t(std::exception_ptr)>) {
                copy();
            } else if (std::exception_ptr error = detail::catch_exception(copy)) {
                keep_error(std::move(error));
            }
            (values_.template get<Offset + Is>().settle(), ...);
        }
    }

    // The outcome only picks a winner, so it can be relaxed: arrive() is what publishes the results.
    template <class Error>
    void keep_error(Error&& error) noexcept {
        const outcome before = outcome_.exchange(outcome::error, std::memory_order_relaxed);
        if (before == outcome::error) return;
        error_.store(ex::set_error, std::forward<Error>(error));
        if (before == outcome::values) give_up();
    }

    void keep_stop() noexcept {
        outcome expected = outcome::values;
        if (outcome_.compare_exchange_strong(expected, outcome::stopped, std::memory_order_relaxed))
            give_up();
    }

    /// Each child releases its result here, and the last one acquires them all.
    EX_HOT void arrive() noexcept {
        const bool alone = remaining_.load(std::memory_order_acquire) == 1;  // then no write is needed
        if (alone || remaining_.fetch_sub(1, std::memory_order_acq_rel) == 1) complete();
    }

private:
    enum class outcome : unsigned char { values, error, stopped };
    static constexpr bool can_succeed = count_of<set_value_t, Signatures> == 1;

    void give_up() noexcept {
        stop_.request_stop();
        values_.apply([](auto&... kept) { (kept.settle(), ...); });
    }

    void complete() noexcept {
        stop_.detach();
        const outcome result = outcome_.load(std::memory_order_relaxed);
        if (result == outcome::values) {
            if constexpr (can_succeed) {
                values_.apply(
                    [this](auto&... kept) { ex::set_value(std::move(receiver_), std::move(kept.get())...); });
            }
        } else if (result == outcome::error) {
            error_.send_to(receiver_);
        } else if constexpr (has_signature<Signatures, set_stopped_t()>) {
            ex::set_stopped(std::move(receiver_));
        }
    }

    Receiver receiver_;
    atomic<unsigned> remaining_;
    atomic<outcome> outcome_{outcome::values};
    stop_relay<receiver_token_t<Receiver>> stop_;
    stored_completion<only_t<set_error_t, Signatures>> error_;
    typename instantiate<slots_for, typename joined_values<Signatures>::types>::type values_;
};

/// Goes to the child whose values begin at `Offset`.
template <class Receiver, class Signatures, std::size_t Offset>
struct when_all_receiver {
    using receiver_concept = receiver_tag;
    when_all_state<Receiver, Signatures>* state;

    template <class... Values>
    EX_INLINE void set_value(Values&&... values) && noexcept {
        state->template keep_values<Offset>(std::index_sequence_for<Values...>{},
                                            std::forward<Values>(values)...);
        state->arrive();
    }
    template <class Error>
    void set_error(Error&& error) && noexcept {
        state->keep_error(std::forward<Error>(error));
        state->arrive();
    }
    void set_stopped() && noexcept {
        state->keep_stop();
        state->arrive();
    }
    stoppable_env_t<env_of_t<Receiver>> get_env() const noexcept { return state->env_for_child(); }
};

template <class Receiver, class Indices, class... Children>
class when_all_operation;

template <class Receiver, std::size_t... Is, class... Children>
class when_all_operation<Receiver, std::index_sequence<Is...>, Children...>
    : stepwise_start<when_all_operation<Receiver, std::index_sequence<Is...>, Children...>> {
    using inner_env = stoppable_env_t<env_of_t<Receiver>>;
    using values = joined_values<signatures_t<Children, inner_env>...>;
    using signatures = when_all_signatures_t<signatures_t<Children, inner_env>...>;
    template <std::size_t Index>
    using child_receiver = when_all_receiver<Receiver, signatures, values::offset_of(Index)>;

public:
    using operation_state_concept = operation_state_tag;

    static consteval bool nothrow_connect() {
        return (nothrow_connectable<Children, child_receiver<Is>> && ...);
    }

    template <class Pack>
    when_all_operation(Pack& children, Receiver& receiver)
        : state_(receiver, sizeof...(Children)),
          children_{{ex::connect(
              static_cast<Children&&>(children.pack_element<Is, std::remove_cvref_t<Children>>::value),
              child_receiver<Is>{std::addressof(state_)})}...} {}
    when_all_operation(when_all_operation&&) = delete;

    EX_INLINE void start() & noexcept {
        state_.listen_for_stop();
        if (trampoline::is_deep()) return this->start_stepwise();
        (ex::start(children_.template get<Is>()), ...);
    }

private:
    friend stepwise_start<when_all_operation>;

    static constexpr std::size_t child_count() noexcept { return sizeof...(Children); }
    void start_child(std::size_t index) noexcept {
        ((index == Is ? ex::start(children_.template get<Is>()) : void()), ...);
    }
    when_all_state<Receiver, signatures> state_;
    pack<connect_result_t<Children, child_receiver<Is>>...> children_;
};

template <class Tag, class... Children>
struct [[nodiscard]] when_all_sender : with_children<Tag, Children...>,
                                       with_value_tuple<when_all_signatures_t<signatures_t<Children>...>> {
    using sender_concept = sender_tag;
    template <class Receiver, class... Connected>
    using operation = when_all_operation<Receiver, std::index_sequence_for<Children...>, Connected...>;
    static constexpr bool completes_where_started = (detail::completes_where_started<Children> && ...);

    template <class Child, class... Env>
    using signatures_of = signatures_t<Child, stoppable_env_t<Env>...>;

    template <class Self, class... Env>
    static consteval auto get_completion_signatures() {
        return when_all_signatures_t<signatures_of<member_t<Self, Children>, Env...>...>{};
    }

    template <receiver Receiver>
    operation<Receiver, Children...> connect(Receiver receiver) && noexcept(
        operation<Receiver, Children...>::nothrow_connect()) {
        return {this->children, receiver};
    }

    template <receiver Receiver>
        requires copyable<Children...>
    operation<Receiver, const Children&...> connect(Receiver receiver) const& noexcept(
        operation<Receiver, const Children&...>::nothrow_connect()) {
        return {this->children, receiver};
    }

    static constexpr when_all_attributes<Children...> get_env() noexcept { return {}; }
};

}  // namespace detail

/// `when_all(senders...)` runs the senders at the same time and sends all their values.
struct when_all_t : detail::algorithm<when_all_t, why::expected_one_or_more_senders> {
    template <sender... Senders>
        requires(sizeof...(Senders) > 0)
    static constexpr detail::when_all_sender<when_all_t, std::decay_t<Senders>...> make_sender(
        Senders&&... senders) noexcept(detail::nothrow_storable<Senders...>) {
        return {{{}, {}, {{std::forward<Senders>(senders)}...}}, {}};
    }
};
inline constexpr when_all_t when_all{};

}  // namespace ex

template <class... Parts>
struct std::tuple_size<ex::detail::when_all_sender<Parts...>>
    : std::tuple_size<typename ex::detail::when_all_sender<Parts...>::unpacked> {};

template <std::size_t Index, class... Parts>
struct std::tuple_element<Index, ex::detail::when_all_sender<Parts...>>
    : std::tuple_element<Index, typename ex::detail::when_all_sender<Parts...>::unpacked> {};
