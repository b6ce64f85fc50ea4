// Values that are given back as soon as the step that got them has ended, as a semaphore's permit is.
//
// An ordinary value may lie in an operation state until the whole pipeline is destroyed. A permit that did
// so in one child of when_all would keep its siblings waiting for ever.
#pragma once

#include <utility>

#include <ex/core/completions.hpp>
#include <ex/detail/config.hpp>
#include <ex/detail/exceptions.hpp>
#include <ex/detail/invoke.hpp>
#include <ex/detail/pack.hpp>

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
        return detail::invoke(std::forward<Function>(function), std::forward<Args>(args)...);
    }
};

template <class Function>
inline constexpr bool is_step_function = false;
template <class Function>
inline constexpr bool is_step_function<step_function<Function>> = true;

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

/// `receiver`, made to release any of the kept values that are step_bound before it completes.
template <class Receiver, class Indices, class... Values>
EX_INLINE auto ending_step(Receiver receiver,
                           [[maybe_unused]] indexed_pack<Indices, Values...>& kept) noexcept {
    if constexpr ((step_bound<Values> || ...)) {
        return step_ending_receiver<Receiver, indexed_pack<Indices, Values...>>{receiver, &kept};
    } else {
        return receiver;
    }
}

template <class Receiver, class Pack>
using ending_step_t = decltype(detail::ending_step(std::declval<Receiver>(), std::declval<Pack&>()));

}  // namespace ex::detail
