// `sender | closure` is `closure(sender)`, and `closure | closure` is a closure that applies both.
#pragma once

#include <concepts>
#include <type_traits>
#include <utility>

#include <ex/core/errors/diagnosis.hpp>
#include <ex/core/errors/mistake.hpp>
#include <ex/core/scheduler.hpp>
#include <ex/core/sender.hpp>
#include <ex/core/signatures.hpp>
#include <ex/detail/config.hpp>
#include <ex/detail/meta.hpp>

namespace ex {

namespace why {
struct the_left_of_the_pipe_is_no_sender_so_use_just_or_after_co_await_put_the_pipeline_in_parentheses;
struct the_right_side_of_the_pipe_must_be_an_adaptor_with_its_arguments_such_as_then_of_a_function;
struct this_adaptor_cannot_be_applied_to_this_argument;
}  // namespace why

// operator| has a namespace of its own, so that only closures bring it into argument-dependent lookup.
namespace detail::pipes {
struct pipeable {};
}  // namespace detail::pipes

/// Makes `Derived`, a function object that takes a sender, usable on the right of `|`.
template <class Derived>
struct sender_adaptor_closure : detail::pipes::pipeable {};

namespace detail {

template <class T>
concept closure = std::derived_from<std::remove_cvref_t<T>, sender_adaptor_closure<std::remove_cvref_t<T>>> &&
                  !enable_sender<std::remove_cvref_t<T>>;

template <class Closure>
concept library_closure = requires { typename std::remove_cvref_t<Closure>::makes_senders; };

/// The library's closures can build a sender without checking it, so that whichever function the user
/// called is the one that reports a mistake.
template <library_closure Closure, class Sender>
EX_INLINE constexpr auto apply_closure(Closure&& closure, Sender&& sender) noexcept(
    noexcept(std::remove_cvref_t<Closure>::apply(std::declval<Closure>(), std::declval<Sender>())))
    -> decltype(std::remove_cvref_t<Closure>::apply(std::declval<Closure>(), std::declval<Sender>())) {
    return std::remove_cvref_t<Closure>::apply(static_cast<Closure&&>(closure),
                                               static_cast<Sender&&>(sender));
}

// Not a constraint: clang 16 would try the return type first, and the call operator leads back here.
// NOLINTNEXTLINE(modernize-use-constraints)
template <class Closure, class Sender, class = std::enable_if_t<!library_closure<Closure>>>
constexpr auto apply_closure(Closure&& closure, Sender&& sender) noexcept(
    noexcept(std::declval<Closure>()(std::declval<Sender>())))
    -> decltype(std::declval<Closure>()(std::declval<Sender>())) {
    return static_cast<Closure&&>(closure)(static_cast<Sender&&>(sender));
}

template <class Closure, class Sender>
using applied_t = decltype(detail::apply_closure(std::declval<Closure>(), std::declval<Sender>()));

template <class Closure, class Sender>
concept applies_to = sender<Sender> && requires { typename applied_t<Closure, Sender>; };

template <class Closure, class Sender>
concept nothrow_applies_to = noexcept(detail::apply_closure(std::declval<Closure>(), std::declval<Sender>()));

/// Why `Left | Closure` is refused. It is a function so that it is worked out only if it is needed.
template <class Left, class Closure>
    requires(!applies_to<Closure, Left>) && (!(closure<Left> && storable<Left, Closure>))
constexpr auto why_not_piped() {
    using usage = std::conditional_t<
        scheduler<Left>, why::a_scheduler_is_not_a_sender_so_begin_with_schedule_of_it,
        std::conditional_t<
            sender<Left>, why::this_adaptor_cannot_be_applied_to_this_argument,
            why::
                the_left_of_the_pipe_is_no_sender_so_use_just_or_after_co_await_put_the_pipeline_in_parentheses>>;
    return refusal_t<false, sender_tag, usage, std::conditional_t<storable<Closure>, Left, Closure>>{};
}

/// Arguments of these types are the worst match there is, so nobody's own operator| can lose to them.
struct any_sender_argument {
    template <class Sender>
        requires enable_sender<Sender>
    any_sender_argument(const Sender& sender);  // NOLINT: converting implicitly is the point
};
struct any_argument {
    template <class T>
    any_argument(const T& argument);  // NOLINT: converting implicitly is the point
};

/// Gives a closure that has a static `apply(self, sender)` its call operators.
template <class Derived>
struct callable_closure : sender_adaptor_closure<Derived> {
    using makes_senders = void;

    template <class Sender>
        requires applies_to<Derived, Sender>
    [[nodiscard]] constexpr auto operator()(Sender&& sender) && noexcept(
        nothrow_applies_to<Derived, Sender>) {
        return std::forward<Sender>(sender) | static_cast<Derived&&>(*this);
    }

    template <class Sender>
        requires applies_to<Derived&, Sender>
    [[nodiscard]] constexpr auto operator()(Sender&& sender) & noexcept(
        nothrow_applies_to<Derived&, Sender>) {
        return std::forward<Sender>(sender) | static_cast<Derived&>(*this);
    }

    template <class Sender>
        requires applies_to<const Derived&, Sender>
    [[nodiscard]] constexpr auto operator()(Sender&& sender) const& noexcept(
        nothrow_applies_to<const Derived&, Sender>) {
        return std::forward<Sender>(sender) | static_cast<const Derived&>(*this);
    }

    template <class Other,
              class Mistake = refusal_t<sender<Other>, sender_tag, why::expected_one_sender, Other>>
    auto operator()(Other&& other) const&;
};

template <class First, class Second>
struct [[nodiscard]] composed_closure : callable_closure<composed_closure<First, Second>> {
    First first;
    Second second;

    template <class Self, class Sender, class Between = applied_t<like_t<Self, First>, Sender>>
        requires applies_to<like_t<Self, Second>, Between>
    static constexpr auto apply(Self&& self,
                                Sender&& sender) noexcept(nothrow_applies_to<like_t<Self, First>, Sender> &&
                                                          nothrow_applies_to<like_t<Self, Second>, Between>) {
        return detail::apply_closure(
            detail::forward_like<Self>(self.second),
            detail::apply_closure(detail::forward_like<Self>(self.first), std::forward<Sender>(sender)));
    }
};

namespace pipes {

template <class Sender, closure Closure>
    requires applies_to<Closure, Sender>
[[nodiscard]] EX_INLINE constexpr auto operator|(Sender&& sender, Closure&& adaptor) noexcept(
    nothrow_applies_to<Closure, Sender>) {
    using verdict = signatures_t<applied_t<Closure, Sender>>;
    if constexpr (is_mistake<verdict>) {
        return verdict::please_fix;
    } else {
        return detail::apply_closure(static_cast<Closure&&>(adaptor), static_cast<Sender&&>(sender));
    }
}

template <closure First, closure Second>
    requires storable<First, Second>
constexpr composed_closure<std::decay_t<First>, std::decay_t<Second>> operator|(
    First&& first, Second&& second) noexcept(nothrow_storable<First, Second>) {
    return {{}, std::forward<First>(first), std::forward<Second>(second)};
}

template <class Left, closure Closure, class Mistake = decltype(detail::why_not_piped<Left, Closure>())>
auto operator|(Left&& left, Closure&& adaptor);

}  // namespace pipes

template <
    class Why =
        why::the_right_side_of_the_pipe_must_be_an_adaptor_with_its_arguments_such_as_then_of_a_function>
auto operator|(any_sender_argument left, any_argument right);

}  // namespace detail

using detail::operator|;

}  // namespace ex
