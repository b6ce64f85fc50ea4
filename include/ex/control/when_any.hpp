// when_any races its children: the first to complete has the others asked to stop.
//
//     ex::when_any(fetch(mirror_a), fetch(mirror_b))
//
// Once all have ended it sends the first value or error that arrived, or stopped if there was none. Later
// results are dropped; stop_when and timeout never drop the result of their sender.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include <ex/algorithms/when_all.hpp>

namespace ex {
namespace detail {

template <class Tag, class... Sets>
using when_any_signatures_t = stored_signatures_t<Tag, merge_t<Sets...>>;

/// What the children share. `Signatures` are when_any's own.
template <class Receiver, class Signatures>
class when_any_state {
public:
    using child_receiver = reporting_receiver<when_any_state, stoppable_env_t<env_of_t<Receiver>>>;

    when_any_state(Receiver& receiver, unsigned children) noexcept
        : receiver_(std::move(receiver)), remaining_(children) {}

    void listen_for_stop() noexcept { stop_.attach(detail::receiver_token(receiver_)); }

    stoppable_env_t<env_of_t<Receiver>> env_for_child() const noexcept {
        return detail::stoppable_env(stop_.token(), receiver_);
    }

    template <class Channel, class... Args>
    void child_completed([[maybe_unused]] Channel channel, Args&&... args) noexcept {
        // The flag only picks a winner, so it can be relaxed: the count is what publishes the result.
        if constexpr (!std::is_same_v<Channel, set_stopped_t>) {
            if (!won_.exchange(true, std::memory_order_relaxed)) {
                result_.store(channel, std::forward<Args>(args)...);
            }
        }
        stop_.request_stop();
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
    atomic<bool> won_{false};
    stop_relay<receiver_token_t<Receiver>> stop_;
    stored_completion<Signatures> result_;
};

template <class Tag, class Receiver, class... Children>
class when_any_operation {
    using state = when_any_state<
        Receiver, when_any_signatures_t<Tag, signatures_t<Children, stoppable_env_t<env_of_t<Receiver>>>...>>;
    using child_receiver = typename state::child_receiver;

public:
    using operation_state_concept = operation_state_tag;

    when_any_operation(Receiver& receiver, Children&&... children)
        : state_(receiver, sizeof...(Children)),
          children_{{ex::connect(std::forward<Children>(children), child_receiver{&state_})}...} {}
    when_any_operation(when_any_operation&&) = delete;

    void start() & noexcept {
        state_.listen_for_stop();
        children_.apply([](auto&... child) { (ex::start(child), ...); });
    }

private:
    state state_;
    pack<connect_result_t<Children, child_receiver>...> children_;
};

template <class Tag, class... Children>
struct [[nodiscard]] when_any_sender
    : with_children<Tag, Children...>,
      with_value_tuple<when_any_signatures_t<Tag, signatures_t<Children>...>> {
    using sender_concept = sender_tag;
    static constexpr bool completes_where_started = (detail::completes_where_started<Children> && ...);

    template <class Child, class... Env>
    using signatures_of = signatures_t<Child, stoppable_env_t<Env>...>;

    template <class Self, class... Env>
    static consteval auto get_completion_signatures() {
        return when_any_signatures_t<Tag, signatures_of<member_t<Self, Children>, Env...>...>{};
    }

    template <receiver Receiver>
    auto connect(Receiver receiver) && noexcept(
        (nothrow_connectable_in<Children, stoppable_env_t<env_of_t<Receiver>>> && ...)) {
        return this->children.apply([&](Children&... each) {
            return when_any_operation<Tag, Receiver, Children...>(receiver, std::move(each)...);
        });
    }

    template <receiver Receiver>
        requires copyable<Children...>
    auto connect(Receiver receiver) const& noexcept(
        (nothrow_connectable_in<const Children&, stoppable_env_t<env_of_t<Receiver>>> && ...)) {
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
