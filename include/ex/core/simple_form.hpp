// The simple form: senders, receivers and schedulers with no tags, signatures or environments.
//
//     sender     `using value_tuple = std::tuple<Ts...>;` and `connect(receiver) &&`
//     receiver   `set_value(vs...)`, `set_error(std::exception_ptr)`, `set_stopped()`, `get_stop_token()`
//     scheduler  `schedule()`, which returns a simple sender
//
// This file recognises them, and simple_bridge.hpp connects them to the standard form. No algorithm knows
// that they exist.
#pragma once

#include <type_traits>
#include <utility>

#include <ex/core/queries.hpp>
#include <ex/detail/config.hpp>

namespace ex {

/// A base for operation states, which must stay where they were built.
struct immovable {
    immovable() = default;

private:
    // Never defined. If it were deleted, g++ on ARM and on Windows would still copy the bytes of a class that
    // has this as a base or a member, when a function returns one.
    immovable(immovable&&) noexcept;  // NOLINT(modernize-use-equals-delete)
};

/// Converts to what its function returns, so that `optional.emplace(emplacer{f})` can build an immovable
/// object in place.
template <class Function>
struct emplacer {
    Function function;

    // NOLINTNEXTLINE: converting implicitly is the point
    operator decltype(std::declval<Function&>()())() { return function(); }
};

template <class Function>
emplacer(Function) -> emplacer<Function>;

struct EX_PROCESS_WIDE inline_scheduler;

namespace detail {

// If `T` has a member of one of these names, even a template or a private one, the name is ambiguous here.
struct member_names {
    int connect, set_value, schedule;
};

template <class T>
struct names_of : std::conditional_t<std::is_class_v<T> && !std::is_final_v<T>, T, no_data>, member_names {};

/// This tells a receiver from a std::jthread or a promise, which may have get_stop_token() too.
template <class T>
concept has_completion_member = requires(T& object) { object.set_stopped(); } || std::is_final_v<T> ||
                                !requires { names_of<T>::set_value; };

template <class Receiver>
concept simple_receiver = !requires { typename Receiver::receiver_concept; } && requires(Receiver& receiver) {
    receiver.get_stop_token();
} && has_completion_member<Receiver>;

template <class Sender>
concept simple_sender =
    !requires { typename Sender::sender_concept; } && requires { typename Sender::value_tuple; };

template <class Scheduler>
concept simple_scheduler = !requires { typename Scheduler::scheduler_concept; } &&
                           simple_sender<decltype(std::declval<Scheduler&>().schedule())>;

/// The environment of a simple receiver: its stop token, and "started wherever the caller happens to be".
template <class Token, class Scheduler = inline_scheduler>
struct simple_env {
    Token token;

    Token query(get_stop_token_t /*query*/) const noexcept { return token; }
    static Scheduler query(get_start_scheduler_t /*query*/) noexcept { return {}; }
};

template <simple_receiver Receiver>
auto simple_env_of(const Receiver& receiver) noexcept {
    // The simple form does not insist on const.
    auto token = const_cast<Receiver&>(receiver).get_stop_token();  // NOLINT
    return simple_env<decltype(token)>{std::move(token)};
}

}  // namespace detail
}  // namespace ex
