// The sender behind the parallel algorithms. It runs a plan as a series of phases, each a bulk over pieces.
//
// A plan has:
//     using result = ...;           what it sends, or void
//     std::size_t begin();          checks its arguments, and returns how many pieces the first phase has
//     void run(std::size_t piece);  called for each piece of a phase, perhaps on several threads at once
//     std::size_t next_phase();     called alone after each phase; zero if that was the last
//     result finish();
//     auto arguments();             for a domain that replaces the algorithm
// Any of them may throw. The stop token is looked at before each piece.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include <ex/algorithms/bulk.hpp>
#include <ex/algorithms/execution_policy.hpp>
#include <ex/algorithms/hop.hpp>
#include <ex/core/errors/refused_sender.hpp>
#include <ex/detail/sync.hpp>
#include <ex/kit/attributes.hpp>
#include <ex/kit/consumer.hpp>
#include <ex/kit/intercepting_operation.hpp>
#include <ex/kit/sender_base.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/user_code.hpp>

namespace ex {

namespace why {
struct this_algorithm_has_no_version_for_the_schedulers_device;
}  // namespace why

namespace detail {

template <class Plan, class Scheduler, class... Env>
using phased_signatures_t =
    kit::merge_t<all_channels<value_signature_t<typename Plan::result>>, hop_failures_t<Scheduler, Env...>>;

template <class Plan, class Scheduler>
struct phased_data {
    Scheduler scheduler;
    Plan plan;

    /// A tuple of references to the arguments after the scheduler, in their order.
    auto arguments() noexcept { return plan.arguments(); }
};

template <class Plan, class Scheduler, class Receiver>
class phased_operation
    : public kit::intercepting_operation<phased_operation<Plan, Scheduler, Receiver>, Receiver,
                                         phased_data<Plan, Scheduler>, set_value_t, /*GoesOn=*/true> {
    struct run_piece {
        phased_operation* self;

        void operator()(std::size_t piece) const {
            if (detail::receiver_token(self->receiver).stop_requested()) {
                self->has_skipped_.store(true, std::memory_order_relaxed);  // the bulk's end publishes it
            } else {
                self->data.plan.run(piece);
            }
        }
    };

    using phase_sender = made_t<bulk_t, hop_sender_t<Scheduler>, parallel_policy, std::size_t, run_piece>;
    using phase_receiver = typename phased_operation::intercepting_operation::child_receiver;

public:
    using phased_operation::intercepting_operation::intercepting_operation;

    void start() & noexcept {
        if (kit::try_or_set_error<false>(this->receiver,
                                         [this] { connect_phase(this->data.plan.begin()); })) {
            ex::start(phase_.get());
        }
    }

    // On an inline scheduler the phases nest, but there are only a few times log n of them.
    void intercept() noexcept {
        if (has_skipped_.load(std::memory_order_relaxed)) return ex::set_stopped(std::move(this->receiver));
        std::size_t pieces = 0;
        const auto prepare = [&] {
            pieces = this->data.plan.next_phase();
            if (pieces != 0) connect_phase(pieces);
        };
        if (!kit::try_or_set_error<false>(this->receiver, prepare)) return;
        if (pieces != 0) return ex::start(phase_.get());
        kit::send_result_of(this->receiver, [this] { return this->data.plan.finish(); });
    }

private:
    void connect_phase(std::size_t pieces) {
        phase_.emplace_from([&] {
            return ex::connect(ex::bulk(ex::schedule(this->data.scheduler), par, pieces, run_piece{this}),
                               phase_receiver{this});
        });
    }

    atomic<bool> has_skipped_{false};
    kit::slot<connect_result_t<phase_sender, phase_receiver>> phase_;
};

template <class Tag, class Plan, class Scheduler>
struct [[nodiscard]] phased_sender : kit::sender_base<phased_sender<Tag, Plan, Scheduler>,
                                                      all_channels<value_signature_t<typename Plan::result>>,
                                                      Tag, phased_data<Plan, Scheduler>> {
    using phased_sender::sender_base::connect;

    template <class Self, class... Env>
    static consteval auto get_completion_signatures() {
        // With an environment this is asked only if the domain has not replaced the sender.
        if constexpr (sizeof...(Env) != 0 && device_domain<scheduler_domain_t<Scheduler>>) {
            return mistake<Tag, why::this_algorithm_has_no_version_for_the_schedulers_device>{};
        } else {
            return phased_signatures_t<Plan, Scheduler, Env...>{};
        }
    }

    template <class Self, class Receiver>
    static phased_operation<Plan, Scheduler, Receiver> connect(Self&& self, Receiver receiver) noexcept(
        kit::nothrow_connect<Self, Receiver>) {
        return phased_operation<Plan, Scheduler, Receiver>(std::move(receiver),
                                                           kit::forward_like<Self>(self.data));
    }

    scheduler_attributes<Scheduler, set_value_t> get_env() const noexcept { return {this->data.scheduler}; }
};

/// The sender of a plan, unless `Verdict` is a mistake. Functions for a device cannot be judged from here.
template <class Verdict, class Tag, class Plan, class Scheduler>
using phased_or_refused_t =
    std::conditional_t<kit::is_mistake<Verdict> && !device_domain<scheduler_domain_t<Scheduler>>,
                       refused_sender<Verdict>, phased_sender<Tag, Plan, Scheduler>>;

}  // namespace detail
}  // namespace ex
