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
#include <ex/detail/slot.hpp>
#include <ex/kit/release_permits.hpp>

namespace ex {
namespace why {
struct the_function_cannot_be_called_with_what_the_sender_before_it_sends;
struct the_function_is_given_lvalues_so_take_each_parameter_by_reference;
struct the_function_is_given_rvalues_so_take_each_parameter_by_value;
struct a_sender_is_not_a_function_so_give_let_value_a_function_that_returns_it;
struct the_step_before_sends_a_sender_as_its_value_so_did_you_mean_let_value_there;
}  // namespace why

namespace detail {

/// Its return type says why `Algorithm` cannot call `Function` with `Args`, which came by `Signature`.
template <class Algorithm, class Function, class Signature, class... Args>
constexpr auto why_not_callable() {
    if constexpr (sender<Function>) {
        return mistake<Algorithm,
                       why::a_sender_is_not_a_function_so_give_let_value_a_function_that_returns_it>{};
    } else if constexpr ((enable_sender<std::remove_cvref_t<Args>> || ...)) {
        return mistake<Algorithm,
                       why::the_step_before_sends_a_sender_as_its_value_so_did_you_mean_let_value_there,
                       Function, Signature>{};
    } else if constexpr (invocable<Function, std::decay_t<Args>...>) {
        return mistake<Algorithm, why::the_function_is_given_lvalues_so_take_each_parameter_by_reference,
                       Function, Signature>{};
    } else if constexpr (invocable<Function, Args&...>) {
        return mistake<Algorithm, why::the_function_is_given_rvalues_so_take_each_parameter_by_value,
                       Function, Signature>{};
    } else {
        return mistake<Algorithm, why::the_function_cannot_be_called_with_what_the_sender_before_it_sends,
                       Function, Signature>{};
    }
}

/// Runs `work`. If that throws, completes `receiver` with the exception and returns false; the operation
/// may then be gone. Pass as `Nothrow` the same test that left the error out of the signatures.
template <bool Nothrow, class Receiver, class Work>
[[nodiscard]] EX_INLINE bool try_or_set_error([[maybe_unused]] Receiver& receiver, Work&& work) noexcept {
    if constexpr (Nothrow) {
        work();
    } else if (std::exception_ptr error = detail::catch_exception(work)) {
        ex::set_error(std::move(receiver), std::move(error));
        return false;
    }
    return true;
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
};

/// Completes `receiver` with what `function(args...)` returns, or with what it throws. Only the function
/// runs under `try`; the receiver does not.
template <class Receiver, class Function, class... Args>
EX_INLINE void send_result_of(Receiver& receiver, Function&& function, Args&&... args) noexcept {
    using holder = returned<std::remove_cv_t<invoke_result_t<Function, Args...>>>;
    if constexpr ((step_bound<Args> || ...) && !is_step_function<Function>) {
        detail::send_result_of(receiver, step_function<Function>{function}, std::forward<Args>(args)...);
    } else if constexpr (nothrow_invocable<Function, Args...>) {
        holder(static_cast<Function&&>(function), static_cast<Args&&>(args)...).send_to(receiver);
    } else {
        slot<holder> result;
        std::exception_ptr error = detail::catch_exception(
            [&] { result.emplace(static_cast<Function&&>(function), static_cast<Args&&>(args)...); });
        if (result) {  // testing `error` instead would have g++ warn falsely at -O1 and -Os
            result.get().send_to(receiver);
        } else {
            ex::set_error(std::move(receiver), std::move(error));
        }
    }
}

}  // namespace detail
}  // namespace ex
