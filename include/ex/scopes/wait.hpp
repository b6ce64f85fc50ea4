// The sender that a scope's wait() returns. Unlike join it leaves the scope open, and can be cancelled.
#pragma once

#include <ex/coroutines/waiting_awaiter.hpp>
#include <ex/kit/waiting_line.hpp>
#include <ex/scopes/scope_counter.hpp>

namespace ex::detail {

struct scope_wait_t {};

/// It takes nothing, so it needs no claim.
struct wait_request : plain_request {
    explicit wait_request(scope_counter* scope) noexcept : owner(scope) { scope->merge_counts(); }

    scope_counter* owner;

    [[nodiscard]] kit::waiting_line& line() const noexcept { return owner->line; }
    bool attempt(kit::served_waiters& /*others*/) const noexcept { return owner->is_empty_or_watch(); }
};

using wait_sender = awaitable_waiting_sender<scope_wait_t, wait_request, scope_counter*>;

}  // namespace ex::detail
