// What `co_await` accepts, asked without being in a coroutine.
#pragma once

#include <coroutine>
#include <type_traits>
#include <utility>

namespace ex::detail {

template <class T>
inline constexpr bool is_suspend_result = std::is_void_v<T> || std::is_same_v<T, bool>;
template <class Promise>
inline constexpr bool is_suspend_result<std::coroutine_handle<Promise>> = true;

template <class Awaiter, class Promise>
concept awaiter_in = requires(Awaiter& awaiter, std::coroutine_handle<Promise> coroutine) {
    awaiter.await_ready() ? 1 : 0;
    requires is_suspend_result<decltype(awaiter.await_suspend(coroutine))>;
    awaiter.await_resume();
};

/// Applies `operator co_await`, if there is one.
template <class Awaitable>
constexpr decltype(auto) awaiter_of(Awaitable&& awaitable) {
    if constexpr (requires { std::forward<Awaitable>(awaitable).operator co_await(); }) {
        return std::forward<Awaitable>(awaitable).operator co_await();
    } else if constexpr (requires { operator co_await(std::forward<Awaitable>(awaitable)); }) {
        return operator co_await(std::forward<Awaitable>(awaitable));
    } else {
        return std::forward<Awaitable>(awaitable);
    }
}

template <class Awaitable>
using awaiter_t = decltype(detail::awaiter_of(std::declval<Awaitable>()));

template <class T, class Promise>
concept has_as_awaitable =
    requires(T&& value, Promise& promise) { std::forward<T>(value).as_awaitable(promise); };

/// What a coroutine of the library really awaits when it is given a `T`.
template <class T, class Promise>
struct awaited {
    using type = T;
};
template <class T, class Promise>
    requires has_as_awaitable<T, Promise>
struct awaited<T, Promise> {
    using type = decltype(std::declval<T>().as_awaitable(std::declval<Promise&>()));
};

template <class T>
concept can_have_operators = std::is_class_v<T> || std::is_union_v<T> || std::is_enum_v<T>;

template <class T, class Promise>
concept awaitable_in = can_have_operators<std::remove_cvref_t<T>> &&
                       awaiter_in<awaiter_t<typename awaited<T, Promise>::type>, Promise>;

template <class T, class Promise>
using await_result_t =
    decltype(std::declval<awaiter_t<typename awaited<T, Promise>::type>&>().await_resume());

/// A promise that exists only to be asked about. Its members have bodies because an awaitable's own
/// templates may be instantiated with it.
template <class Env>
struct env_promise {
    const std::remove_reference_t<Env>* env;

    std::coroutine_handle<> unhandled_stopped() noexcept { return {}; }
    const std::remove_reference_t<Env>& get_env() const noexcept { return *env; }
};

}  // namespace ex::detail
