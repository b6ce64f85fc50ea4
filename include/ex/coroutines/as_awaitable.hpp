// as_awaitable lets a coroutine await a sender: `int n = co_await ex::just(42);`.
//
// Values become the result of the co_await (nothing, one value or a tuple), and an error is thrown. A stop
// is like an exception that cannot be caught: the coroutine is not resumed, and its promise's
// unhandled_stopped() is called.
#pragma once

#include <concepts>
#include <coroutine>
#include <type_traits>
#include <utility>

#include <ex/core/forms/awaitable.hpp>
#include <ex/coroutines/sender_awaiter.hpp>
#include <ex/kit/attributes.hpp>
#include <ex/kit/stored_completion.hpp>

namespace ex {

namespace why {
struct co_await_needs_one_kind_of_result_so_make_them_agree_or_use_into_variant;
struct co_await_needs_a_sender_such_as_schedule_or_sleep_for_or_an_awaitable;
}  // namespace why

namespace detail {

/// Where a mistake names the algorithm, this names what the user wrote.
struct co_await_expression;

/// Its return type says what is wrong with awaiting a sender whose signatures are `Set`, if anything.
template <class Set>
constexpr auto check_await() {
    using stored = stored_signatures_t<co_await_expression, only_t<set_value_t, Set>>;
    if constexpr (is_mistake<stored>) {
        return stored{};
    } else if constexpr (count_of<set_value_t, Set> > 1) {
        return mistake<co_await_expression,
                       why::co_await_needs_one_kind_of_result_so_make_them_agree_or_use_into_variant,
                       only_t<set_value_t, Set>>{};
    } else {
        return no_mistake{};
    }
}

template <class Sender, class Env>
using await_verdict_t = decltype(detail::check_await<child_signatures_t<Sender, Env>>());

template <class Sender, class Promise>
concept awaitable_sender = sender<Sender> && !is_mistake<await_verdict_t<Sender, env_of_t<Promise&>>>;

template <class Sender>
concept has_await_adaptor = answers<env_of_t<Sender>, get_await_completion_adaptor_t>;

template <class Sender>
decltype(auto) adapt_for_await(Sender&& sender) {
    if constexpr (has_await_adaptor<Sender>) {
        auto adapt = get_await_completion_adaptor(get_env(sender));
        return std::move(adapt)(std::forward<Sender>(sender));
    } else {
        return std::forward<Sender>(sender);
    }
}

template <class Sender, class Promise>
using adapted_t = decltype(detail::adapt_for_await(std::declval<final_sender_t<Sender, Promise&>>()));

/// A domain or an adaptor turns the sender into something else first.
template <class Sender, class Promise>
concept needs_adapting =
    has_await_adaptor<final_sender_t<Sender, Promise&>> ||
    (replaced<Sender, env_of_t<Promise&>> && has_as_awaitable<adapted_t<Sender, Promise>, Promise>);

template <class Sender, class Promise>
auto await_adapted(Sender&& sender, Promise& promise) {
    if constexpr (has_as_awaitable<Sender, Promise>) {
        return std::forward<Sender>(sender).as_awaitable(promise);
    } else {
        return sender_awaiter<Sender, Promise>(std::forward<Sender>(sender), promise);
    }
}

template <class Promise>
concept handles_stopped = requires(Promise& promise) {
    { promise.unhandled_stopped() } -> std::convertible_to<std::coroutine_handle<>>;
};

}  // namespace detail

/// `as_awaitable(value, promise)` is what a coroutine with that promise should await for `value`.
struct as_awaitable_t {
    template <class Value, class Promise>
    EX_INLINE decltype(auto) operator()(Value&& value, [[maybe_unused]] Promise& promise) const {
        if constexpr (detail::has_as_awaitable<Value, Promise>) {
            return std::forward<Value>(value).as_awaitable(promise);
        } else if constexpr (!detail::awaitable_sender<Value, Promise>) {
            return std::forward<Value>(value);
        } else if constexpr (detail::needs_adapting<Value, Promise>) {
            return detail::await_adapted(
                detail::adapt_for_await(ex::transform_sender(std::forward<Value>(value), get_env(promise))),
                promise);
        } else if constexpr (detail::awaitable_in<Value, Promise> || !detail::handles_stopped<Promise>) {
            return std::forward<Value>(value);
        } else {
            return detail::sender_awaiter<Value, Promise>(std::forward<Value>(value), promise);
        }
    }
};
inline constexpr as_awaitable_t as_awaitable{};

}  // namespace ex
