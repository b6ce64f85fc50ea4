// What a stop token is, and the token that never stops.
#pragma once

#include <concepts>
#include <type_traits>
#include <version>

#ifdef __cpp_lib_jthread
#include <stop_token>
#endif

#include <ex/detail/config.hpp>

namespace ex {
namespace detail {

template <class Token, class Callback>
struct stop_callback_for {};

template <class Token, class Callback>
    requires requires { typename Token::template callback_type<Callback>; }
struct stop_callback_for<Token, Callback> {
    using type = typename Token::template callback_type<Callback>;
};

#ifdef __cpp_lib_jthread
// std::stop_token gains callback_type only in C++26.
template <class Token, class Callback>
    requires std::is_same_v<Token, std::stop_token> &&
             (!requires { typename Token::template callback_type<Callback>; })
struct stop_callback_for<Token, Callback> {
    using type = std::stop_callback<Callback>;
};
#endif

struct some_callback {
    void operator()() const noexcept {}
};

}  // namespace detail

/// The object that, while it lives, has `Callback` called when stop is requested through a `Token`.
template <class Token, class Callback>
using stop_callback_for_t = typename detail::stop_callback_for<Token, Callback>::type;

/// A cheap handle through which work learns that its result is no longer wanted.
template <class Token>
concept stoppable_token = requires(const Token token) {
    typename stop_callback_for_t<Token, detail::some_callback>;
    { token.stop_requested() } noexcept -> std::same_as<bool>;
    { token.stop_possible() } noexcept -> std::same_as<bool>;
    { Token(token) } noexcept;
    { token == token } -> std::convertible_to<bool>;
} && std::is_copy_assignable_v<Token>;

/// A token whose type alone says that stop is never requested.
template <class Token>
concept unstoppable_token =
    stoppable_token<Token> && requires { requires std::bool_constant<!Token::stop_possible()>::value; };

/// The token of an environment that has no other. Code that checks it compiles to nothing.
class never_stop_token {
    struct no_callback {
        template <class Callback>
        EX_INLINE explicit no_callback(never_stop_token /*token*/, Callback&& /*callback*/) noexcept {}
    };

public:
    template <class Callback>
    using callback_type = no_callback;

    static constexpr bool stop_requested() noexcept { return false; }
    EX_INLINE static constexpr bool stop_possible() noexcept { return false; }
    bool operator==(const never_stop_token&) const = default;
};

}  // namespace ex
