// The sender that a scope's join() returns.
#pragma once

#include <tuple>
#include <utility>

#include <ex/algorithms/hop.hpp>
#include <ex/kit/child_env.hpp>
#include <ex/kit/child_receiver.hpp>
#include <ex/kit/context_hold.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/kit/storage.hpp>
#include <ex/scopes/scope_counter.hpp>

namespace ex {
namespace why {
struct join_needs_a_start_scheduler_to_complete_on_so_use_sync_wait_or_starts_on;
}  // namespace why

namespace detail {

/// Completes at once if the scope is empty. Otherwise the last piece of work could be on any thread, so it
/// goes back to the start scheduler.
template <class Receiver>
class join_operation : kit::job {
    using scheduler_type = start_scheduler_t<env_of_t<Receiver>>;
    using hop_receiver = kit::reporting_receiver<join_operation, kit::child_env_t<Receiver>>;

public:
    using operation_state_concept = operation_state_tag;

    join_operation(scope_counter* counter, Receiver& receiver)
        : kit::job(&start_hop),
          counter_(counter),
          receiver_(std::move(receiver)),
          hop_(ex::connect(ex::schedule(get_start_scheduler(ex::get_env(receiver_))), hop_receiver{this})) {}

    void start() & noexcept {
        if (observer* watcher = detail::observer_in(ex::get_env(receiver_))) watcher->pin();
        hold_ = detail::hold_context_of(get_start_scheduler(ex::get_env(receiver_)));
        if (counter_->join(*this)) child_completed(ex::set_value);
    }

private:
    friend hop_receiver;

    kit::child_env_t<Receiver> env_for_child() const noexcept { return kit::child_env(receiver_); }

    template <class Channel, class... Error>
    void child_completed(Channel pass_on, Error&&... error) noexcept {
        hold_.release();
        pass_on(std::move(receiver_), std::forward<Error>(error)...);
    }

    static void start_hop(kit::job* self) noexcept { ex::start(static_cast<join_operation*>(self)->hop_); }

    scope_counter* counter_;
    Receiver receiver_;
    context_hold hold_;
    connect_result_t<schedule_result_t<scheduler_type>, hop_receiver> hop_;
};

struct scope_join_t {};

struct [[nodiscard]] join_sender {
    using sender_concept = sender_tag;
    using value_tuple = std::tuple<>;

    EX_NO_UNIQUE_ADDRESS scope_join_t tag;
    scope_counter* counter;

    template <class Self, class... Env>
    static consteval auto get_completion_signatures() {
        if constexpr (sizeof...(Env) == 0) {
            return dependent{};
        } else if constexpr ((answers<Env, get_start_scheduler_t> && ...)) {
            return kit::merge_t<completion_signatures<set_value_t()>,
                                hop_failures_t<start_scheduler_t<Env>, Env>...>{};
        } else {
            return mistake<scope_join_t,
                           why::join_needs_a_start_scheduler_to_complete_on_so_use_sync_wait_or_starts_on>{};
        }
    }

    template <receiver Receiver>
        requires answers<env_of_t<Receiver>, get_start_scheduler_t>
    join_operation<Receiver> connect(Receiver receiver) const
        noexcept(nothrow_hop<start_scheduler_t<env_of_t<Receiver>>, env_of_t<Receiver>>) {
        return {counter, receiver};
    }
};

}  // namespace detail
}  // namespace ex
