// Values that are given back as soon as the step that got them has ended, as a semaphore's permit is.
//
// An ordinary value may lie in an operation state until the whole pipeline is destroyed. A permit that did
// so in one child of when_all would keep its siblings waiting for ever.
#pragma once

#include <utility>

#include <ex/core/completions.hpp>
#include <ex/detail/exceptions.hpp>
#include <ex/detail/invoke.hpp>

namespace ex::detail {

template <class T>
concept step_bound = requires { typename T::released_with_its_step; };

/// Releases those of the values that are step_bound.
struct end_step {
    template <class... Values>
    void operator()(Values&... values) const noexcept {
        (release(values), ...);
    }

    static void release(step_bound auto& value) noexcept { value.release(); }
    static void release(auto& /*value*/) noexcept {}
};

/// For `then`: the step ends when the function returns.
template <class Function>
struct step_function {
    Function& function;

    template <class... Args>
    invoke_result_t<Function, Args...> operator()(Args&&... args) const
        noexcept(nothrow_invocable<Function, Args...>) {
        const rollback at_the_end([&] { end_step{}(args...); });
        return detail::invoke_function(std::move(function), std::forward<Args>(args)...);
    }
};

/// For `let_value`: the step ends when the second sender completes.
template <class Receiver, class Pack>
struct step_ending_receiver : Receiver {
    Pack* kept;

    template <class... Values>
    void set_value(Values&&... values) && noexcept {
        ex::set_value(ended(), std::forward<Values>(values)...);
    }
    template <class Error>
    void set_error(Error&& error) && noexcept {
        ex::set_error(ended(), std::forward<Error>(error));
    }
    void set_stopped() && noexcept { ex::set_stopped(ended()); }

    Receiver&& ended() noexcept {
        kept->apply(end_step{});
        return std::move(*this);
    }
};

}  // namespace ex::detail
