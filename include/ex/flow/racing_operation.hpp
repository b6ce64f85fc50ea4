// What when_any and when_any_range share: choosing the winner among children that have been started.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include <ex/kit/child_env.hpp>
#include <ex/kit/children.hpp>
#include <ex/kit/claim.hpp>
#include <ex/kit/end_of_use.hpp>
#include <ex/kit/operation_base.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/kit/stored_completion.hpp>
#include <ex/stop/stop_relay.hpp>

namespace ex::detail {

template <class Env>
using racing_env_t = env<copied_prop<get_claim_t, claim>, kit::stoppable_env_t<Env>>;

/// `Signatures` are the algorithm's own. Each child is known by its index.
template <class Receiver, class Signatures>
class racing_operation : public kit::operation_base<Receiver>, protected race {
public:
    using inner_env = racing_env_t<env_of_t<Receiver>>;

    inner_env env_for_child(unsigned index) noexcept {
        return {{claim{this, index}}, kit::stoppable_env(stop_.token(), this->receiver)};
    }

    template <class Channel, class... Args>
    void child_completed(unsigned index, [[maybe_unused]] Channel channel, Args&&... args) noexcept {
        constexpr bool has_result = !std::is_same_v<Channel, set_stopped_t>;
        {
            waiting_rivals rivals;
            const ending how = end_child(index, has_result, rivals);
            if constexpr (has_result) keep(how, channel, std::forward<Args>(args)...);
            if (how.leaves_no_holder) stop_.request_stop();
        }
        if (remaining_.arrive()) complete();
    }

protected:
    racing_operation(Receiver&& next, std::size_t children) noexcept
        : racing_operation::operation_base(std::move(next)),
          race(detail::claim_in(ex::get_env(this->receiver)), &stop_children),
          remaining_(children) {}

    /// Call before the children are started.
    void listen_for_stop() noexcept { stop_.attach(detail::token_to_listen_to(this->receiver)); }

    kit::stored_completion<Signatures> of_holder_;

private:
    static void stop_children(race& base) noexcept {
        static_cast<racing_operation&>(base).stop_.request_stop();
    }

    template <class Channel, class... Args>
    void keep(ending how, Channel channel, Args&&... args) noexcept {
        if (!how.was_holder && !how.is_first_result) return kit::discard(std::forward<Args>(args)...);
        (how.was_holder ? of_holder_ : of_other_).store(channel, std::forward<Args>(args)...);

        // The second to store lets go of the loser's result, which another child may be waiting for.
        if (one_is_stored_.exchange(true, std::memory_order_acq_rel)) of_other_.reset();
    }

    void complete() noexcept {
        stop_.detach();
        if constexpr (kit::has_signature<Signatures, set_stopped_t()>) {
            if (of_holder_.empty() && of_other_.empty()) return ex::set_stopped(std::move(this->receiver));
        }
        (of_holder_.empty() ? of_other_ : of_holder_).send_to(this->receiver);
    }

    kit::countdown remaining_;
    stop_relay<receiver_token_t<Receiver>> stop_;
    atomic<bool> one_is_stored_{false};
    kit::stored_completion<Signatures> of_other_;  // the first, which wins unless the holder has a result too
};

}  // namespace ex::detail
