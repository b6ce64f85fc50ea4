// The function object of an algorithm that connects and starts a sender, as sync_wait and spawn do.
#pragma once

#include <utility>

#include <ex/core/connect.hpp>
#include <ex/core/errors/diagnosis.hpp>
#include <ex/core/errors/dropped_sender.hpp>
#include <ex/core/errors/mistake.hpp>

namespace ex::detail {

template <class Algorithm, class... Args>
concept consumes = requires { Algorithm::accept(std::declval<Args>()...); };

/// `Algorithm` may say with `values_t<Args...>` what it returns to its caller, as a set of signatures.
template <class Algorithm, class... Args>
concept gives_sender =
    consumes<Algorithm, Args...> && (!is_mistake<typename Algorithm::template values_t<Args...>>) &&
    is_mistake<errors_without_values_t<Algorithm, typename Algorithm::template values_t<Args...>>>;

}  // namespace ex::detail

namespace ex::kit {

/// `is_mistake<T>` tells an ex::mistake from any other type.
using detail::is_mistake;

/// `connect_verdict_t<Sender, Receiver>` is the mistake in connecting the two, or else some other type.
using detail::connect_verdict_t;

/// The base of such an algorithm. It reports a mistake at the user's call. `Algorithm` has these statics:
/// - `accept(args...)` is only declared, and is constrained on the kinds of the arguments;
/// - `check<Args...>()` returns a mistake if there is one, and otherwise anything else;
/// - `run(args...)` does the work.
///
/// If it returns the sender's values, it names their signatures as `values_t<Args...>`. A caller who drops a
/// value that is itself a sender is then warned.
template <class Algorithm, class Usage>
struct consumer {
    template <class... Args>
        requires detail::consumes<Algorithm, Args...>
    auto operator()(Args&&... args) const {
        using verdict = decltype(Algorithm::template check<Args...>());
        if constexpr (is_mistake<verdict>) {
            return verdict::please_fix;
        } else {
            return Algorithm::run(std::forward<Args>(args)...);
        }
    }

    template <class... Args>
        requires detail::gives_sender<Algorithm, Args...>
    [[nodiscard("the result holds a sender that has not run: did you mean let_value in place of then?")]] auto
    operator()(Args&&... args) const {
        using verdict = decltype(Algorithm::template check<Args...>());
        if constexpr (is_mistake<verdict>) {
            return verdict::please_fix;
        } else {
            return Algorithm::run(std::forward<Args>(args)...);
        }
    }

    template <class... Args, class Mistake = detail::refusal_t<detail::consumes<Algorithm, Args...>,
                                                               Algorithm, Usage, Args...>>
    auto operator()(Args&&... args) const;
};

}  // namespace ex::kit
