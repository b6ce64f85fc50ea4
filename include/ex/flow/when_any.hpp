// when_any races its children: the first to complete has the others asked to stop.
//
//     ex::when_any(fetch(mirror_a), fetch(mirror_b))
//
// Once all have ended it sends the winner's value or error, or stopped if there was none. Calls on channels
// and semaphores settle who wins before they take effect, so no item is lost: see kit/claim.hpp. The later
// results of other senders are dropped.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include <ex/algorithms/when_all.hpp>
#include <ex/kit/claim.hpp>

namespace ex {
namespace detail {

template <class Tag, class... Sets>
using when_any_signatures_t = stored_signatures_t<Tag, merge_t<Sets...>>;

template <class Env>
using racing_env_t = env<prop<get_claim_t, claim>, stoppable_env_t<Env>>;

/// What the children share. `Signatures` are when_any's own.
template <class Receiver, class Signatures>
class when_any_state {
public:
    when_any_state(Receiver& receiver, unsigned children) noexcept
        : receiver_(std::move(receiver)),
          remaining_(children),
          race_(detail::claim_in(ex::get_env(receiver_))) {}

    void listen_for_stop() noexcept { stop_.attach(detail::receiver_token(receiver_)); }

    racing_env_t<env_of_t<Receiver>> env_for(unsigned child) noexcept {
        return {{{}, {&race_, child}}, detail::stoppable_env(stop_.token(), receiver_)};
    }

    template <class Channel, class... Args>
    void child_completed([[maybe_unused]] unsigned child, [[maybe_unused]] Channel channel,
                         Args&&... args) noexcept {
        if constexpr (!std::is_same_v<Channel, set_stopped_t>) {
            if (claim{&race_, child}.take_own()) {
                result_.store(channel, std::forward<Args>(args)...);
            } else {
                detail::discard(std::forward<Args>(args)...);
            }
        }
        stop_.request_stop();
        // The winner releases its result here, and the last child acquires it.
        if (remaining_.fetch_sub(1, std::memory_order_acq_rel) == 1) complete();
    }

private:
    void complete() noexcept {
        stop_.detach();
        if constexpr (has_signature<Signatures, set_stopped_t()>) {
            if (result_.empty()) result_.store(ex::set_stopped);
        }
        result_.send_to(receiver_);
    }

    Receiver receiver_;
    atomic<unsigned> remaining_;
    race race_;
    stop_relay<receiver_token_t<Receiver>> stop_;
    stored_completion<Signatures> result_;
};

template <class Receiver, class Signatures>
struct when_any_receiver {
    using receiver_concept = receiver_tag;

    when_any_state<Receiver, Signatures>* state;
    unsigned child;

    template <class... Values>
    void set_value(Values&&... values) && noexcept {
        state->child_completed(child, ex::set_value, std::forward<Values>(values)...);
    }
    template <class Error>
    void set_error(Error&& error) && noexcept {
        state->child_completed(child, ex::set_error, std::forward<Error>(error));
    }
    void set_stopped() && noexcept { state->child_completed(child, ex::set_stopped); }

    racing_env_t<env_of_t<Receiver>> get_env() const noexcept { return state->env_for(child); }
};

template <class Tag, class Receiver, class... Children>
class when_any_operation : stepwise_start<when_any_operation<Tag, Receiver, Children...>> {
    using signatures =
        when_any_signatures_t<Tag, signatures_t<Children, racing_env_t<env_of_t<Receiver>>>...>;
    using child_receiver = when_any_receiver<Receiver, signatures>;

public:
    using operation_state_concept = operation_state_tag;

    when_any_operation(Receiver& receiver, Children&&... children)
        : when_any_operation(receiver, std::index_sequence_for<Children...>{},
                             std::forward<Children>(children)...) {}
    when_any_operation(when_any_operation&&) = delete;

    void start() & noexcept {
        state_.listen_for_stop();
        if (trampoline::is_deep()) return this->start_stepwise();
        children_.apply([](auto&... child) { (ex::start(child), ...); });
    }

private:
    friend stepwise_start<when_any_operation>;

    template <std::size_t... Is>
    when_any_operation(Receiver& receiver, std::index_sequence<Is...> /*positions*/, Children&&... children)
        : state_(receiver, sizeof...(Children)),
          children_{{ex::connect(std::forward<Children>(children), child_receiver{&state_, Is})}...} {}

    static constexpr std::size_t child_count() noexcept { return sizeof...(Children); }
    void start_child(std::size_t index) noexcept {
        children_.apply([&index](auto&... child) { ((index-- == 0 ? ex::start(child) : void()), ...); });
    }

    when_any_state<Receiver, signatures> state_;
    pack<connect_result_t<Children, child_receiver>...> children_;
};

template <class Tag, class... Children>
struct [[nodiscard]] when_any_sender
    : with_children<Tag, Children...>,
      with_value_tuple<when_any_signatures_t<Tag, signatures_t<Children>...>> {
    using sender_concept = sender_tag;
    static constexpr bool completes_where_started = (detail::completes_where_started<Children> && ...);

    template <class Child, class... Env>
    using signatures_of = signatures_t<Child, racing_env_t<Env>...>;

    template <class Self, class... Env>
    static consteval auto get_completion_signatures() {
        return when_any_signatures_t<Tag, signatures_of<member_t<Self, Children>, Env...>...>{};
    }

    template <receiver Receiver>
    auto connect(Receiver receiver) && noexcept(
        (nothrow_connectable_in<Children, racing_env_t<env_of_t<Receiver>>> && ...)) {
        return this->children.apply([&](Children&... each) {
            return when_any_operation<Tag, Receiver, Children...>(receiver, std::move(each)...);
        });
    }

    template <receiver Receiver>
        requires copyable<Children...>
    auto connect(Receiver receiver) const& noexcept(
        (nothrow_connectable_in<const Children&, racing_env_t<env_of_t<Receiver>>> && ...)) {
        return this->children.apply([&](const Children&... each) {
            return when_any_operation<Tag, Receiver, const Children&...>(receiver, each...);
        });
    }
};

}  // namespace detail

/// `when_any(senders...)` runs the senders at the same time, cancels the rest when one completes, and sends
/// the first value or error. It does not allocate. Beyond the standard.
struct when_any_t : detail::algorithm<when_any_t, why::expected_one_or_more_senders> {
    template <sender... Senders>
        requires(sizeof...(Senders) > 0)
    static constexpr detail::when_any_sender<when_any_t, std::decay_t<Senders>...> make_sender(
        Senders&&... senders) noexcept(detail::nothrow_storable<Senders...>) {
        return {{{}, {}, {{std::forward<Senders>(senders)}...}}, {}};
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
