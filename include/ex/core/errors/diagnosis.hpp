// Why a call's arguments were refused: the near misses that deserve a better hint than "expected a sender".
// A correct program instantiates none of this.
#pragma once

#include <type_traits>
#include <utility>

#include <ex/core/errors/mistake.hpp>
#include <ex/core/errors/near_senders.hpp>
#include <ex/core/receiver.hpp>
#include <ex/core/scheduler.hpp>
#include <ex/core/sender.hpp>
#include <ex/core/signature_sets.hpp>

namespace ex {

namespace why {
struct the_argument_cannot_be_copied_use_std_move;
struct a_context_is_not_a_scheduler_so_pass_its_get_scheduler;
struct this_is_not_a_token_so_pass_its_get_token;
struct a_scheduler_is_not_a_sender_so_begin_with_schedule_of_it;
struct a_function_is_not_a_stream_so_call_it;
struct it_is_const_here_so_take_it_by_plain_reference_or_make_the_member_or_the_lambda_mutable;
struct a_sender_has_no_result_yet_so_co_await_it_or_give_it_to_sync_wait;
struct a_broadcast_is_not_a_stream_so_pass_its_subscribe;
struct a_sender_needs_a_public_sender_concept_of_sender_tag_or_a_value_tuple;
struct a_sender_must_be_movable;
struct a_receiver_needs_a_public_receiver_concept_of_receiver_tag_or_a_get_stop_token;
struct a_receivers_move_constructor_must_exist_and_be_noexcept;
struct a_schedulers_schedule_must_be_const_and_return_a_sender;
struct a_scheduler_needs_a_public_scheduler_concept_of_scheduler_tag;
struct a_scheduler_needs_a_const_operator_equals_for_comparison;
struct a_scheduler_needs_a_const_noexcept_query_for_get_forward_progress_guarantee;
struct a_scheduler_must_be_copyable_and_assignable_so_hold_a_pointer;
}  // namespace why

namespace detail {

/// Stands for the sender that a closure has yet to be given.
struct some_sender {
    using sender_concept = sender_tag;
};

/// Where a mistake names the algorithm, this names what the user wrote.
struct co_await_expression;

using const_mistake =
    why::it_is_const_here_so_take_it_by_plain_reference_or_make_the_member_or_the_lambda_mutable;

template <class Arg>
using mended_t = std::conditional_t<near_sender<Arg>, some_sender, Arg>;

/// Whether the call would be right if the arguments that are nearly senders were senders.
template <class Algorithm, class Usage, class... Args>
concept lacks_only_senders =
    among<Algorithm, co_await_expression, sender_tag> || std::is_same_v<Usage, why::expected_one_sender> ||
    requires { Algorithm::make_sender(std::declval<mended_t<Args>>()...); } ||
    requires { Algorithm::accept(std::declval<mended_t<Args>>()...); };

template <class T>
constexpr auto scheduler_fault() {
    if constexpr (!requires(const T& handle) { requires sender<decltype(handle.schedule())>; }) {
        return list<why::a_schedulers_schedule_must_be_const_and_return_a_sender>{};
    } else if constexpr (!copyable<T> || !std::is_copy_assignable_v<T>) {
        return list<why::a_scheduler_must_be_copyable_and_assignable_so_hold_a_pointer>{};
    } else if constexpr (!requires {
                             requires std::is_base_of_v<scheduler_tag, typename T::scheduler_concept>;
                         }) {
        return list<why::a_scheduler_needs_a_public_scheduler_concept_of_scheduler_tag>{};
    } else if constexpr (!requires(const T& handle) { handle == handle; }) {
        return list<why::a_scheduler_needs_a_const_operator_equals_for_comparison>{};
    } else {
        return list<why::a_scheduler_needs_a_const_noexcept_query_for_get_forward_progress_guarantee>{};
    }
}

/// Its return type lists the reason, if `Arg` is nearly something that an algorithm could take.
template <class Arg, bool LacksSenders, class T = std::remove_cvref_t<Arg>>
constexpr auto argument_fault() {
    if constexpr (sender<Arg> || scheduler<Arg> || receiver<Arg>) {
        return list<>{};
    } else if constexpr (LacksSenders && near_sender<Arg>) {
        return detail::near_sender_advice<Arg>();
    } else if constexpr (
        requires(T& stream) { requires sender<decltype(stream.next())>; } &&
        !requires(Arg& stream) { stream.next(); }) {
        return list<const_mistake>{};
    } else if constexpr (requires(T& context) { context.get_scheduler(); }) {
        return list<why::a_context_is_not_a_scheduler_so_pass_its_get_scheduler>{};
    } else if constexpr (requires(T& owner) { requires !std::is_same_v<decltype(owner.get_token()), T>; }) {
        return list<why::this_is_not_a_token_so_pass_its_get_token>{};
    } else if constexpr (!requires { names_of<T>::schedule; }) {
        return detail::scheduler_fault<T>();
    } else if constexpr (!storable<Arg> && storable<T>) {
        return list<why::the_argument_cannot_be_copied_use_std_move>{};
    } else if constexpr (enable_sender<T>) {
        return list<why::a_sender_must_be_movable>{};
    } else if constexpr (!requires { names_of<T>::connect; }) {
        return list<why::a_sender_needs_a_public_sender_concept_of_sender_tag_or_a_value_tuple>{};
    } else if constexpr (requires {
                             requires std::is_base_of_v<receiver_tag, typename T::receiver_concept>;
                         }) {
        return list<why::a_receivers_move_constructor_must_exist_and_be_noexcept>{};
    } else if constexpr (!requires { names_of<T>::set_value; }) {
        return list<why::a_receiver_needs_a_public_receiver_concept_of_receiver_tag_or_a_get_stop_token>{};
    } else if constexpr (requires(Arg function) {
                             requires std::is_function_v<T> || requires { &T::operator(); };
                             requires sender<decltype(function().next())>;
                         }) {
        return list<why::a_function_is_not_a_stream_so_call_it>{};
    } else if constexpr (requires(T& news) { requires sender<decltype(news.subscribe().next())>; }) {
        return list<why::a_broadcast_is_not_a_stream_so_pass_its_subscribe>{};
    } else {
        return list<>{};
    }
}

/// The first argument with a fault of its own, or else `Usage`.
template <class Algorithm, class Usage, class... Args>
struct diagnosis {
    template <class Arg, class Why>
    static mistake<Algorithm, Why, std::remove_cvref_t<Arg>> blame(list<Why> fault);
    template <class Arg>
    static completion_signatures<> blame(list<> no_fault);

    using type =
        merge_t<decltype(blame<Args>(
                    detail::argument_fault<Args, lacks_only_senders<Algorithm, Usage, Args...>>()))...,
                mistake<Algorithm, Usage>>;
};

template <class Algorithm, class Usage, scheduler First, class... Rest>
    requires requires { Algorithm::make_sender(some_sender{}, std::declval<Rest>()...); }
struct diagnosis<Algorithm, Usage, First, Rest...> {
    using type = mistake<Algorithm, why::a_scheduler_is_not_a_sender_so_begin_with_schedule_of_it>;
};

/// Refuses to print a sender, as the compiler would otherwise do in hundreds of lines.
template <class Stream, class Sender,
          class Why = why::a_sender_has_no_result_yet_so_co_await_it_or_give_it_to_sync_wait>
    requires requires(Stream& out) { out.rdbuf(); } && enable_sender<Sender>
auto operator<<(Stream& out, const Sender& sender);

}  // namespace detail

using detail::operator<<;

}  // namespace ex
