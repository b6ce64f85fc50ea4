// The deadline of a stop token: the earliest timeout above the work that holds it.
//
// A timeout's timer needs a thread, and the work may be holding the only one. So the token knows the deadline
// too, and its stop_requested() reads the clock.
#pragma once

#include <ex/detail/clock.hpp>
#include <ex/detail/config.hpp>
#include <ex/stop/either_stop_token.hpp>
#include <ex/stop/inplace_stop_token.hpp>

namespace ex::detail {

template <class Token>
struct token_deadline {
    static constexpr bool is_possible = false;

    EX_INLINE static constexpr time_point of(const Token& /*token*/) noexcept { return never; }
    EX_INLINE static bool is_known_to_stop(const Token& token) noexcept { return token.stop_requested(); }
};

template <>
struct token_deadline<inplace_stop_token> {
    static constexpr bool is_possible = true;

    EX_INLINE static time_point of(inplace_stop_token token) noexcept {
        return token.source_ != nullptr ? token.source_->deadline_ : never;
    }
    EX_INLINE static bool is_known_to_stop(inplace_stop_token token) noexcept {
        return token.source_ != nullptr && token.source_->is_known_to_stop();
    }
};

template <class First, class Second>
struct token_deadline<either_stop_token<First, Second>> {
    static constexpr bool is_possible = true;

    static time_point of(const either_stop_token<First, Second>& token) noexcept {
        return detail::earlier(token_deadline<First>::of(token.first),
                               token_deadline<Second>::of(token.second));
    }
    static bool is_known_to_stop(const either_stop_token<First, Second>& token) noexcept {
        return token_deadline<First>::is_known_to_stop(token.first) ||
               token_deadline<Second>::is_known_to_stop(token.second);
    }
};

/// `never` if the token has none.
template <class Token>
EX_INLINE time_point deadline_of(const Token& token) noexcept {
    return token_deadline<Token>::of(token);
}

/// stop_requested() without a look at the clock. A call asks this before it tries, so that one which need not
/// wait succeeds under a timeout however short.
template <class Token>
EX_INLINE bool is_known_to_stop(const Token& token) noexcept {
    return token_deadline<Token>::is_known_to_stop(token);
}

/// Looks at the clock if the token has a deadline, so that the next call knows. For between two steps.
template <class Token>
EX_INLINE void notice_deadline(const Token& token) noexcept {
    if (detail::deadline_of(token) != never) (void)token.stop_requested();
}

}  // namespace ex::detail
