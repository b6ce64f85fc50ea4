#pragma once

#include <type_traits>
#include <utility>

#include <ex/detail/sync.hpp>
#include <ex/kit/stored_completion.hpp>
#include <ex/stop/stop_relay.hpp>

namespace ex::detail {

/// when_all's rule, for any number of children: a failure asks the others to stop, the first error is the
/// one reported, and an error beats a stop. `Failures` are stored signatures, with no values among them.
template <class OuterToken, class Failures>
class first_failure : public stop_relay<OuterToken> {
public:
    /// Returns true for the first failure of either kind. The flags only pick a winner, so they can be
    /// relaxed: the owner's count publishes the result.
    template <class Channel, class... Error>
    bool keep([[maybe_unused]] Channel channel, Error&&... error) noexcept {
        constexpr unsigned kind = std::is_same_v<Channel, set_error_t> ? has_error : has_stop;
        const unsigned before = seen_.fetch_or(kind, std::memory_order_relaxed);
        if constexpr (kind == has_error) {
            if ((before & has_error) == 0) kept_.store(channel, std::forward<Error>(error)...);
        }
        this->request_stop();
        return before == 0;
    }

    [[nodiscard]] bool has_failed() const noexcept { return seen_.load(std::memory_order_relaxed) != 0; }

    /// For when all the children have ended. If one failed, completes `receiver` and returns true.
    template <class Receiver>
    [[nodiscard]] bool report_to(Receiver& receiver) noexcept {
        this->detach();
        if constexpr (has_signature<Failures, set_stopped_t()>) {
            if (kept_.empty() && has_failed()) kept_.store(ex::set_stopped);
        }
        if (kept_.empty()) return false;
        kept_.send_to(receiver);
        return true;
    }

private:
    static constexpr unsigned has_error = 1;
    static constexpr unsigned has_stop = 2;

    atomic<unsigned> seen_{0};
    stored_completion<Failures> kept_;
};

}  // namespace ex::detail
