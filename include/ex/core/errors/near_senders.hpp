// Things that people pass in place of a sender, and what to tell them. They are known by their members.
#pragma once

#include <type_traits>

#include <ex/core/sender.hpp>

namespace ex {

template <class Derived>
struct sender_adaptor_closure;

namespace why {
struct an_adaptor_is_not_a_sender_so_pipe_a_sender_into_it;
struct a_function_is_not_a_sender_so_call_it;
struct a_function_is_not_a_sender_and_a_call_would_not_keep_its_captures_so_give_it_to_let_value_after_just;
struct an_asio_awaitable_is_not_a_sender_so_give_it_to_co_spawn_with_use_sender;
struct a_std_future_is_not_a_sender_so_call_its_get_inside_ex_blocking;
struct a_stream_is_not_a_sender_so_use_its_next_or_give_it_to_for_each_or_collect;
struct a_container_is_not_a_sender_so_to_run_all_that_is_in_it_use_when_all_range;
struct this_is_not_a_sender_so_call_its_lock;
struct this_is_not_a_sender_so_call_its_acquire;
struct this_is_not_a_sender_so_call_its_join;
struct this_is_not_a_sender_so_call_its_wait;
}  // namespace why

namespace detail {

/// Its return type lists the advice, if `Arg` is one step away from a sender.
template <class Arg, class T = std::remove_cvref_t<Arg>>
constexpr auto near_sender_advice() {
    if constexpr (enable_sender<T>) {
        return list<>{};
    } else if constexpr (std::is_base_of_v<sender_adaptor_closure<T>, T>) {
        return list<why::an_adaptor_is_not_a_sender_so_pipe_a_sender_into_it>{};
    } else if constexpr (requires(Arg function) {
                             requires std::is_function_v<T> || requires { &T::operator(); };
                             requires sender<decltype(function())>;
                         }) {
        return list<std::conditional_t<
            std::is_class_v<T> && !std::is_empty_v<T>,
            why::
                a_function_is_not_a_sender_and_a_call_would_not_keep_its_captures_so_give_it_to_let_value_after_just,
            why::a_function_is_not_a_sender_so_call_it>>{};
    } else if constexpr (requires(T& coroutine) {
                             typename T::executor_type;
                             coroutine.await_ready();
                         }) {
        return list<why::an_asio_awaitable_is_not_a_sender_so_give_it_to_co_spawn_with_use_sender>{};
    } else if constexpr (requires(T& future) { future.valid(), future.wait(), future.get(); }) {
        return list<why::a_std_future_is_not_a_sender_so_call_its_get_inside_ex_blocking>{};
    } else if constexpr (requires(T& stream) { requires sender<decltype(stream.next())>; }) {
        return list<why::a_stream_is_not_a_sender_so_use_its_next_or_give_it_to_for_each_or_collect>{};
    } else if constexpr (requires(T& all) { requires enable_sender<std::decay_t<decltype(*all.begin())>>; }) {
        return list<why::a_container_is_not_a_sender_so_to_run_all_that_is_in_it_use_when_all_range>{};
    } else if constexpr (requires(T& object) { requires sender<decltype(object.lock())>; }) {
        return list<why::this_is_not_a_sender_so_call_its_lock>{};
    } else if constexpr (requires(T& object) { requires sender<decltype(object.acquire())>; }) {
        return list<why::this_is_not_a_sender_so_call_its_acquire>{};
    } else if constexpr (requires(T& object) { requires sender<decltype(object.join())>; }) {
        return list<why::this_is_not_a_sender_so_call_its_join>{};
    } else if constexpr (requires(T& object) { requires sender<decltype(object.wait())>; }) {
        return list<why::this_is_not_a_sender_so_call_its_wait>{};
    } else {
        return list<>{};
    }
}

template <class Arg>
concept near_sender = !std::is_same_v<decltype(detail::near_sender_advice<Arg>()), list<>>;

}  // namespace detail
}  // namespace ex
