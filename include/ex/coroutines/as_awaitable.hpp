// as_awaitable lets a coroutine await a sender: `int n = co_await ex::just(42);`.
//
// Values become the result of the co_await (nothing, one value or a tuple), and an error is thrown. A stop
// is like an exception that cannot be caught: the coroutine is not resumed, and its promise's
// unhandled_stopped() is called.
#pragma once

#include <concepts>
#include <coroutine>
#include <utility>

#include <ex/core/forms/awaitable.hpp>
#include <ex/coroutines/sender_awaiter.hpp>
#include <ex/kit/attributes.hpp>
#include <ex/kit/consumer.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/kit/stored_completion.hpp>

namespace ex {

namespace why {
struct co_await_needs_one_kind_of_result_so_make_them_agree_or_use_into_variant;
struct co_await_needs_a_sender_such_as_schedule_or_sleep_for_or_an_awaitable;
}  // namespace why

namespace detail {

/// Its return type says what is wrong with awaiting a sender whose signatures are `Set`, if anything.
template <class Set>
constexpr auto check_await() {
    using stored = kit::stored_signatures_t<co_await_expression, kit::only_t<set_value_t, Set>>;
    if constexpr (kit::is_mistake<stored>) {
        return stored{};
    } else if constexpr (kit::count_of<set_value_t, Set> > 1) {
        return mistake<co_await_expression,
                       why::co_await_needs_one_kind_of_result_so_make_them_agree_or_use_into_variant,
                       kit::only_t<set_value_t, Set>>{};
    } else {
        return no_mistake{};
    }
}

template <class Sender, class Env>
using await_verdict_t = decltype(detail::check_await<kit::child_signatures_t<Sender, Env>>());

template <class Sender, class Promise>
concept awaitable_sender = sender<Sender> && !kit::is_mistake<await_verdict_t<Sender, env_of_t<Promise&>>>;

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

/// A domain or an adaptor turns the sender into something else first. What can be awaited as it is stays so,
/// unless the result has an as_awaitable of its own.
template <class Sender, class Promise>
concept needs_adapting =
    (has_await_adaptor<final_sender_t<Sender, Promise&>> || replaced<Sender, env_of_t<Promise&>>) &&
    (has_as_awaitable<adapted_t<Sender, Promise>, Promise> ||
     (has_await_adaptor<final_sender_t<Sender, Promise&>> && !awaitable_in<Sender, Promise>));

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

/// Only a sender that can be stopped needs the promise's unhandled_stopped.
template <class Sender, class Promise>
concept needs_awaiter =
    !awaitable_in<Sender, Promise> &&
    (handles_stopped<Promise> ||
     !kit::has_signature<kit::child_signatures_t<Sender, env_of_t<Promise&>>, set_stopped_t()>);

template <class Value, class Promise>
concept awaited_as_sender = !has_as_awaitable<Value, Promise> && awaitable_sender<Value, Promise> &&
                            (needs_adapting<Value, Promise> || needs_awaiter<Value, Promise>);

}  // namespace detail

/// `as_awaitable(value, promise)` is what a coroutine with that promise should await for `value`.
struct as_awaitable_t {
    template <class Value, class Promise>
    EX_INLINE constexpr auto operator()(Value&& value, Promise& promise) const
        noexcept(noexcept(std::declval<Value>().as_awaitable(promise)))
            -> decltype(std::declval<Value>().as_awaitable(promise)) {
        return std::forward<Value>(value).as_awaitable(promise);
    }

    template <class Value, class Promise>
        requires detail::awaited_as_sender<Value, Promise>
    EX_INLINE auto operator()(Value&& value, Promise& promise) const {
        if constexpr (detail::needs_adapting<Value, Promise>) {
            return detail::await_adapted(
                detail::adapt_for_await(ex::transform_sender(std::forward<Value>(value), get_env(promise))),
                promise);
        } else {
            return detail::sender_awaiter<Value, Promise>(std::forward<Value>(value), promise);
        }
    }

    template <class Value, class Promise>
        requires(!detail::has_as_awaitable<Value, Promise>) && (!detail::awaited_as_sender<Value, Promise>)
    EX_INLINE constexpr Value&& operator()(Value&& value, Promise& /*promise*/) const noexcept {
        return std::forward<Value>(value);
    }
};
inline constexpr as_awaitable_t as_awaitable{};

}  // namespace ex
