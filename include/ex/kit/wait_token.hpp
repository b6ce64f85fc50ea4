// The stop token for a call that blocks its thread, as sync_wait does.
//
// A token with a deadline counts on a timer, and that timer may need the very thread that is about to block.
// So the work gets a token of its own, which a timer on the waiting thread's loop stops.
#pragma once

#include <type_traits>
#include <utility>

#include <ex/detail/config.hpp>
#include <ex/kit/timer_queue.hpp>
#include <ex/stop/stop_relay.hpp>

namespace ex::kit {

/// Its member `token` stands for the token that was given. `timers` are those of the loop that is about to
/// run.
template <class Token>
struct wait_token {
    EX_INLINE wait_token(Token given, timer_queue& /*timers*/) noexcept : token(std::move(given)) {}

    Token token;
};

template <class Token>
    requires detail::token_deadline<Token>::is_possible
class wait_token<Token> : detail::timer {
public:
    wait_token(const Token& given, timer_queue& timers) noexcept : timer(&fire), timers_(timers) {
        const detail::time_point due = detail::deadline_of(given);
        if constexpr (std::is_same_v<Token, inplace_stop_token>) {
            token = given;
            if (due == detail::never) return;
        }
        relay_.attach(given);
        token = relay_.token();
        if (due != detail::never) timers.add(*this, due, [] {});
    }

    /// The timer is still there if the loop never ran.
    ~wait_token() {
        if (queued) (void)timers_.withdraw(*this);
    }

    inplace_stop_token token;

private:
    static void fire(job* base) noexcept {
        auto& self = *static_cast<wait_token*>(base);
        if (!self.cancelled) self.relay_.request_stop();
    }

    timer_queue& timers_;
    detail::stop_relay<Token> relay_;
};

}  // namespace ex::kit
