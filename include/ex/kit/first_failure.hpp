// What an algorithm with several children does when one of them fails or is stopped.
#pragma once

#include <type_traits>
#include <utility>

#include <ex/core/get_env.hpp>
#include <ex/detail/sync.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/kit/stored_completion.hpp>
#include <ex/stop/stop_relay.hpp>

namespace ex::kit {

/// `stop_relay<OuterToken>` is a stop source that also hears an outer token. Call `attach(token)` in start(),
/// give the children its `token()`, and call `detach()` before completing.
using detail::stop_relay;

/// A stop_relay with when_all's rule: a failure asks the other children to stop, the first error is the one
/// reported, and an error takes precedence over a stop. `Signatures` come from stored_signatures_t.
template <class OuterToken, class Signatures>
class first_failure : public stop_relay<OuterToken> {
public:
    /// attach() with the receiver's stop token.
    template <class Receiver>
    EX_INLINE void attach_to(const Receiver& receiver) noexcept {
        this->attach(detail::token_to_listen_to(receiver));
    }

    /// Notes an error or a stop, and returns true if it is the first of either kind. The flags only pick a
    /// winner, so they can be relaxed: the owner's count of children publishes the result.
    template <class Channel, class... Error>
    bool keep([[maybe_unused]] Channel channel, Error&&... error) noexcept {
        constexpr unsigned kind = std::is_same_v<Channel, set_error_t> ? saw_error : saw_stop;
        const unsigned before = seen_.fetch_or(kind, std::memory_order_relaxed);
        this->request_stop();
        if constexpr (kind == saw_error) {
            if ((before & saw_error) == 0) error_.store(channel, std::forward<Error>(error)...);
        }
        return before == 0;
    }

    [[nodiscard]] bool has_failed() const noexcept { return seen_.load(std::memory_order_relaxed) != 0; }

    /// For when all the children have ended.
    [[nodiscard]] bool has_error() const noexcept { return !error_.empty(); }

    /// Call when all the children have ended. It detaches, and if one has failed completes `receiver` and
    /// returns true.
    template <class Receiver>
    [[nodiscard]] bool report_to(Receiver& receiver) noexcept {
        this->detach();
        if (!has_failed()) return false;
        if (has_error()) {
            error_.send_to(receiver);
        } else if constexpr (has_signature<Signatures, set_stopped_t()>) {
            ex::set_stopped(std::move(receiver));
        }
        return true;
    }

private:
    static constexpr unsigned saw_error = 1;
    static constexpr unsigned saw_stop = 2;

    detail::atomic<unsigned> seen_{0};
    stored_completion<only_t<set_error_t, Signatures>> error_;
};

}  // namespace ex::kit
