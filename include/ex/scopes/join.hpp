// The sender that a scope's join() returns.
#pragma once

#include <memory>
#include <tuple>
#include <utility>

#include <ex/algorithms/hop.hpp>
#include <ex/kit/child_receiver.hpp>
#include <ex/kit/return_trip.hpp>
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
public:
    using operation_state_concept = operation_state_tag;

    join_operation(scope_counter* counter, Receiver& receiver)
        : kit::job(&go_back), counter_(counter), receiver_(std::move(receiver)) {
        way_.connect(origin(), {std::addressof(receiver_)});
    }

    void start() & noexcept {
        if (observer* watcher = detail::observer_in(ex::get_env(receiver_))) watcher->pin();
        way_.hold(origin());
        if (counter_->join(*this)) complete(this);
    }

private:
    using scheduler_type = start_scheduler_t<env_of_t<Receiver>>;

    scheduler_type origin() const noexcept { return get_start_scheduler(ex::get_env(receiver_)); }

    static void go_back(kit::job* base) noexcept {
        auto& self = *static_cast<join_operation*>(base);
        self.execute = &complete;
        if (self.way_.hop([&self] { return self.origin(); }, self)) complete(base);
    }

    static void complete(kit::job* base) noexcept {
        auto& self = *static_cast<join_operation*>(base);
        self.way_.release();
        ex::set_value(std::move(self.receiver_));
    }

    scope_counter* counter_;
    Receiver receiver_;
    return_trip<scheduler_type, kit::receiver_ref<Receiver>> way_;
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
