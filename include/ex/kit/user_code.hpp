// Running code that may throw inside a completion, which may not.
#pragma once

#include <exception>
#include <type_traits>
#include <utility>

#include <ex/core/completions.hpp>
#include <ex/core/errors/mistake.hpp>
#include <ex/core/sender.hpp>
#include <ex/detail/config.hpp>
#include <ex/detail/exceptions.hpp>
#include <ex/detail/invoke.hpp>
#include <ex/kit/end_of_use.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/kit/storage.hpp>

namespace ex {
namespace why {
struct the_function_cannot_be_called_with_what_the_sender_before_it_sends;
struct the_function_is_given_lvalues_so_take_each_parameter_by_reference;
struct the_function_is_given_rvalues_so_take_each_parameter_by_value;
struct a_sender_is_not_a_function_so_give_let_value_a_function_that_returns_it;
struct the_step_before_sends_a_sender_as_its_value_so_did_you_mean_let_value_there;
}  // namespace why

namespace detail {

template <class Algorithm, class Function, class Channel, class... Args>
constexpr auto result_signatures(Channel (* /*completion*/)(Args...)) {
    using signature = Channel(Args...);
    if constexpr (invocable<Function, Args...>) {
        return merge_t<completion_signatures<value_signature_t<invoke_result_t<Function, Args...>>>,
                       exception_unless<nothrow_invocable<Function, Args...>>>{};
    } else if constexpr (sender<Function>) {
        return mistake<Algorithm,
                       why::a_sender_is_not_a_function_so_give_let_value_a_function_that_returns_it>{};
    } else if constexpr ((enable_sender<std::remove_cvref_t<Args>> || ...)) {
        return mistake<Algorithm,
                       why::the_step_before_sends_a_sender_as_its_value_so_did_you_mean_let_value_there,
                       Function, signature>{};
    } else if constexpr (invocable<Function, std::decay_t<Args>...>) {
        return mistake<Algorithm, why::the_function_is_given_lvalues_so_take_each_parameter_by_reference,
                       Function, signature>{};
    } else if constexpr (invocable<Function, Args&...>) {
        return mistake<Algorithm, why::the_function_is_given_rvalues_so_take_each_parameter_by_value,
                       Function, signature>{};
    } else {
        return mistake<Algorithm, why::the_function_cannot_be_called_with_what_the_sender_before_it_sends,
                       Function, signature>{};
    }
}

/// Calls a function and holds what it returned, be that a value, a reference or nothing.
template <class Result>
struct returned {
    template <class Function, class... Args>
    EX_INLINE explicit returned(Function&& function, Args&&... args)
        : result(detail::invoke(static_cast<Function&&>(function), static_cast<Args&&>(args)...)) {}

    template <class Receiver>
    EX_INLINE void send_to(Receiver& receiver) noexcept {
        ex::set_value(std::move(receiver), static_cast<Result&&>(result));
    }

    template <class Arg>
    void end_use_of(Arg&& arg) const noexcept {
        detail::end_use(static_cast<Arg&&>(arg), result);
    }

    Result result;
};

template <>
struct returned<void> {
    template <class Function, class... Args>
    explicit returned(Function&& function, Args&&... args) {
        detail::invoke(static_cast<Function&&>(function), static_cast<Args&&>(args)...);
    }

    template <class Receiver>
    void send_to(Receiver& receiver) noexcept {
        ex::set_value(std::move(receiver));
    }

    template <class Arg>
    static void end_use_of(Arg&& arg) noexcept {
        detail::end_use(static_cast<Arg&&>(arg));
    }
};

}  // namespace detail

namespace kit {

/// std::invoke, which spares a program the time to compile <functional>.
using detail::invoke;

/// `catch_exception(work)` calls `work()`, and returns what it threw or else null. The handler has ended by
/// then, so the caller can complete a receiver without running the rest of the pipeline inside it.
using detail::catch_exception;

/// `as_exception_ptr(error)` makes an exception of any error. An error code becomes a std::system_error.
using detail::as_exception_ptr;

/// `terminate_because(reason)` ends the program over a broken precondition, after printing the reason.
using detail::terminate_because;

/// Runs `work`. If that throws, completes `receiver` with the exception and returns false; the operation
/// may then be gone. Pass as `Nothrow` the same test that left the error out of the signatures.
template <bool Nothrow, class Receiver, class Work>
[[nodiscard]] EX_INLINE bool try_or_set_error([[maybe_unused]] Receiver& receiver, Work&& work) noexcept {
    if constexpr (Nothrow) {
        work();
    } else if (std::exception_ptr error = kit::catch_exception(work)) {
        ex::set_error(std::move(receiver), std::move(error));
        return false;
    }
    return true;
}

/// Completes `receiver` with what `function(args...)` returns, or with what it throws. Only the function runs
/// under `try`; the receiver does not.
template <class Receiver, class Function, class... Args>
EX_INLINE void send_result_of(Receiver& receiver, Function&& function, Args&&... args) noexcept {
    using holder = detail::returned<std::remove_cv_t<detail::invoke_result_t<Function, Args...>>>;
    constexpr bool ends_use = detail::mind_end_of_use<Args...>;
    if constexpr (detail::nothrow_invocable<Function, Args...>) {
        holder result(static_cast<Function&&>(function), static_cast<Args&&>(args)...);
        if constexpr (ends_use) (result.end_use_of(static_cast<Args&&>(args)), ...);
        result.send_to(receiver);
    } else {
        slot<holder> result;
        std::exception_ptr error = kit::catch_exception(
            [&] { result.emplace(static_cast<Function&&>(function), static_cast<Args&&>(args)...); });
        if (result) {  // testing `error` instead would have g++ warn falsely at -O1 and -Os
            if constexpr (ends_use) (result.get().end_use_of(static_cast<Args&&>(args)), ...);
            result.get().send_to(receiver);
        } else {
            if constexpr (ends_use) (detail::end_use(static_cast<Args&&>(args)), ...);
            ex::set_error(std::move(receiver), std::move(error));
        }
    }
}

/// What send_result_of sends if it is given the arguments of `Signature`. If the function cannot take them,
/// this is a mistake of `Algorithm` that says why.
template <class Algorithm, class Function, class Signature>
using result_signatures_t =
    decltype(detail::result_signatures<Algorithm, Function>(static_cast<Signature*>(nullptr)));

}  // namespace kit
}  // namespace ex
