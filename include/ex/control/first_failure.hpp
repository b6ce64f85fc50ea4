#pragma once

#include <utility>

#include <ex/core/stored_completion.hpp>
#include <ex/detail/sync.hpp>
#include <ex/stop/stop_relay.hpp>

namespace ex::detail {

/// when_all's rule, for any number of children: a failure asks the others to stop, the first error is the
/// one reported, and an error beats a stop. `Failures` are stored signatures, with no values among them.
template <class OuterToken, class Failures>
class first_failure : public stop_relay<OuterToken> {
public:
    // The flags only pick a winner, so they can be relaxed: the owner's count publishes the result.
    template <class Error>
    void keep(set_error_t channel, Error&& error) noexcept {
        if (failed_.exchange(true, std::memory_order_relaxed)) return;
        kept_.store(channel, std::forward<Error>(error));
        this->request_stop();
    }

    void keep(set_stopped_t /*channel*/) noexcept {
        stopped_.store(true, std::memory_order_relaxed);
        this->request_stop();
    }

    /// For when all the children have ended. If one failed, completes `receiver` and returns true.
    template <class Receiver>
    [[nodiscard]] bool report_to(Receiver& receiver) noexcept {
        this->detach();
        if constexpr (has_signature<Failures, set_stopped_t()>) {
            if (kept_.empty() && stopped_.load(std::memory_order_relaxed)) kept_.store(ex::set_stopped);
        }
        if (kept_.empty()) return false;
        kept_.send_to(receiver);
        return true;
    }

private:
    atomic<bool> failed_{false};
    atomic<bool> stopped_{false};
    stored_completion<Failures> kept_;
};

}  // namespace ex::detail
