// Cancelling a call to someone else's asynchronous API, which may be completing at that very moment.
//
// Three parties can be using the operation at once: start(), the API's callback, and a stop request. Each
// holds a share of it, and whoever gives up the last share completes the receiver. So none of them waits for
// another, and the API is never asked to cancel through an operation that is gone.
#pragma once

#include <ex/detail/sync.hpp>
#include <ex/stop/stop_relay.hpp>

namespace ex::kit {

/// A member of the operation. At a stop request it calls `operation->cancel()`, at most once, and with a
/// share that the operation must release when it has passed the request on.
template <class Operation, class Token>
class cancellable_call {
public:
    /// Call at the end of start(), after the API has been called. It gives up start's share, and returns as
    /// release().
    template <class Given = Token>
    [[nodiscard]] bool listen(Operation* operation, const Given& token) noexcept {
        if (is_pending()) listener_.emplace(token, on_stop{this, operation});
        return release();
    }

    /// Takes one more share, for someone who knows that another is still held.
    void retain() noexcept { shares_.fetch_add(1, std::memory_order_relaxed); }

    /// Gives up a share. If this returns true the caller completes the receiver, and sees all that the others
    /// wrote. If it returns false the operation may be gone.
    [[nodiscard]] bool release() noexcept {
        if (shares_.fetch_sub(1, std::memory_order_acq_rel) != 1) return false;
        listener_.reset();
        return true;
    }

    /// For someone who holds a share: false if the API's callback is known to have given up its own.
    [[nodiscard]] bool is_pending() const noexcept { return shares_.load(std::memory_order_relaxed) > 1; }

private:
    struct on_stop {
        cancellable_call* self;
        Operation* operation;

        void operator()() const noexcept {
            unsigned shares = self->shares_.load(std::memory_order_relaxed);
            do {
                if (shares == 0) return;
            } while (!self->shares_.compare_exchange_weak(shares, shares + 1, std::memory_order_relaxed));
            operation->cancel();
        }
    };

    detail::atomic<unsigned> shares_{2};
    detail::stop_listener<Token, on_stop> listener_;
};

}  // namespace ex::kit
