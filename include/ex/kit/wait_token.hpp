// The stop token that sync_wait shows its work.
//
// A token with a deadline counts on a timer, and that may be on the very thread that is about to block. So
// the work gets a token of its own, which a timer on the waiting thread's loop stops.
#pragma once

#include <type_traits>
#include <utility>

#include <ex/contexts/run_loop.hpp>
#include <ex/stop/stop_relay.hpp>

namespace ex::detail {

template <class Token>
struct wait_token {
    using type = Token;

    EX_INLINE wait_token(Token& given, loop_context& /*loop*/) noexcept : token(std::move(given)) {}

    Token token;
};

template <class Token>
    requires token_deadline<Token>::is_possible
class wait_token<Token> : timer {
public:
    using type = inplace_stop_token;

    wait_token(const Token& given, loop_context& loop) noexcept : timer(&fire) {
        const time_point due = detail::deadline_of(given);
        if constexpr (std::is_same_v<Token, type>) {
            token = given;
            if (due == never) return;
        }
        relay_.attach(given);
        token = relay_.token();
        if (due != never) loop.add_timer(*this, due);
    }

    inplace_stop_token token;

private:
    static void fire(job* base) noexcept {
        auto& self = *static_cast<wait_token*>(base);
        if (!self.cancelled) self.relay_.request_stop();
    }

    stop_relay<Token> relay_;
};

}  // namespace ex::detail
