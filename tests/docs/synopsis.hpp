// The notation of the reference's declarations. As a parameter, each name stands for a type that has only
// what the name promises. As a result, it stands for any type that `fits`.
#pragma once

#include <chrono>
#include <concepts>
#include <coroutine>
#include <memory>
#include <optional>
#include <span>
#include <tuple>
#include <type_traits>
#include <variant>
#include <vector>

#include <ex/execution.hpp>

#if __has_include(<asio.hpp>)
#include <asio.hpp>
#endif

namespace synopsis {

using namespace ex;  // as the pages do

template <int>
struct value {
    value operator+(const value&) const;
    value operator*(const value&) const;
    auto operator<=>(const value&) const = default;
};
using T = value<0>;
using U = value<1>;
struct E {};
struct Never;
struct Unspecified;

struct Operation {
    using operation_state_concept = operation_state_tag;
    void start() & noexcept;
};

template <class... Completions>
struct any_completing {
    using sender_concept = sender_tag;
    using completion_signatures = ex::completion_signatures<Completions...>;
    template <class Next>
    Operation connect(Next) const noexcept;
};

template <class... Values>
struct Sender : any_completing<set_value_t(Values...), set_error_t(E), set_stopped_t()> {};
template <>
struct Sender<Never>;
template <class Where, class... Values>
struct SenderOn : Sender<Values...> {
    env_of_t<schedule_result_t<Where>> get_env() const noexcept;
};
template <class... Values>
using SenderThatCannotFail = any_completing<set_value_t(Values...), set_stopped_t()>;

template <class... Values>
struct Receiver {
    using receiver_concept = receiver_tag;
    void set_value(Values...) && noexcept;
    void set_error(E) && noexcept;
    void set_stopped() && noexcept;
};

template <class Item>
struct Stream {
    Sender<std::optional<Item>> next();
};

template <class Signature>
struct Function;
template <class Result, class... Args>
struct Function<Result(Args...)> {
    Result operator()(Args...) const;
};

template <class Where>
using StepsOn = decltype(schedule(std::declval<Where>()) | bulk(par, 1, Function<void(int)>{}));

template <class Answer>
struct Query : forwarding_query_t {
    Answer operator()(const auto& /*environment*/) const noexcept { return {}; }
};

struct Promise : with_awaitable_senders<Promise> {};
template <class Result>
struct Awaiter;

template <class Item>
using Range = std::vector<Item>;
using Adaptor = decltype(write_env(env<>{}));
using Allocator = std::allocator<void>;
using Duration = std::chrono::steady_clock::duration;
using Environment = env<>;
using Integer = int;
using Policy = parallel_policy;
using Scheduler = thread_pool::scheduler_type;
using ScopeToken = counting_scope::token;
using StopToken = inplace_stop_token;
using TimePoint = std::chrono::steady_clock::time_point;

#if __has_include(<asio.hpp>)
using CompletionToken = asio::detached_t;
using Executor = asio::any_io_executor;
#endif

using surroundings = prop<get_start_scheduler_t, Scheduler>;

template <class Shown, class Real>
inline constexpr bool fits = std::same_as<Shown, Real>;
template <class Real>
inline constexpr bool fits<Unspecified, Real> = true;
template <class... Values, class Real>
inline constexpr bool fits<Sender<Values...>, Real> =
    std::same_as<value_types_of_t<Real, surroundings>, std::variant<std::tuple<std::decay_t<Values>...>>>;
template <class Real>
inline constexpr bool fits<Sender<Never>, Real> =
    std::same_as<value_types_of_t<Real, surroundings, std::tuple, std::tuple>, std::tuple<>>;
template <class Item, class Real>
inline constexpr bool fits<Stream<Item>, Real> =
    fits<Sender<std::optional<Item>>, decltype(std::declval<Real&>().next())>;
template <class Result, class Real>
inline constexpr bool fits<Awaiter<Result>, Real> =
    std::same_as<Result, decltype(std::declval<Real&>().await_resume())>;
template <class Real>
inline constexpr bool fits<Adaptor, Real> = sender<decltype(Sender<T>{} | std::declval<Real>())>;

/// A member may also be of a class that takes and checks the type that is shown.
template <class Real, class Shown>
concept can_hold = (std::is_class_v<Real> && std::convertible_to<Shown, Real>) || fits<Shown, Real>;

}  // namespace synopsis
