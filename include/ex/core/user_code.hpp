// Running code that may throw inside a completion, which may not.
#pragma once

#include <exception>
#include <type_traits>
#include <utility>

#include <ex/core/completions.hpp>
#include <ex/detail/exceptions.hpp>
#include <ex/detail/invoke.hpp>
#include <ex/detail/slot.hpp>

namespace ex::detail {

/// Runs `work`. If that throws, completes `receiver` with the exception and returns false; the operation
/// may then be gone. Pass as `Nothrow` the same test that left the error out of the signatures.
template <bool Nothrow, class Receiver, class Work>
[[nodiscard]] bool try_or_set_error([[maybe_unused]] Receiver& receiver, Work&& work) noexcept {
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
    explicit returned(Function&& function, Args&&... args)
        : result(detail::invoke_function(static_cast<Function&&>(function), static_cast<Args&&>(args)...)) {}

    template <class Receiver>
    void send_to(Receiver& receiver) noexcept {
        ex::set_value(std::move(receiver), static_cast<Result&&>(result));
    }

    Result result;
};

template <>
struct returned<void> {
    template <class Function, class... Args>
    explicit returned(Function&& function, Args&&... args) {
        detail::invoke_function(static_cast<Function&&>(function), static_cast<Args&&>(args)...);
    }

    template <class Receiver>
    void send_to(Receiver& receiver) noexcept {
        ex::set_value(std::move(receiver));
    }
};

/// Completes `receiver` with what `function(args...)` returns, or with what it throws. Only the function
/// runs under `try`; the receiver does not.
template <class Receiver, class Function, class... Args>
void send_result_of(Receiver& receiver, Function&& function, Args&&... args) noexcept {
    using holder = returned<std::remove_cv_t<invoke_result_t<Function, Args...>>>;
    if constexpr (nothrow_invocable<Function, Args...>) {
        holder(static_cast<Function&&>(function), static_cast<Args&&>(args)...).send_to(receiver);
    } else {
        slot<holder> result;
        if (std::exception_ptr error = detail::catch_exception(
                [&] { result.emplace(static_cast<Function&&>(function), static_cast<Args&&>(args)...); })) {
            ex::set_error(std::move(receiver), std::move(error));
        } else {
            result->send_to(receiver);
        }
    }
}

}  // namespace ex::detail
