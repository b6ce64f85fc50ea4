// The scheduler that the work of a `share` sees. Each hop and each timer goes to that of a present waiter.
#pragma once

#include <type_traits>
#include <utility>

#include <ex/contexts/erased/any_scheduler.hpp>
#include <ex/contexts/parallel/parallel_bulk.hpp>
#include <ex/coroutines/task_schedulers.hpp>
#include <ex/kit/attributes.hpp>
#include <ex/kit/child_receiver.hpp>
#include <ex/kit/claim.hpp>
#include <ex/kit/queue_scheduler.hpp>
#include <ex/kit/storage.hpp>
#include <ex/scopes/also_stopped_by.hpp>
#include <ex/stop/either_stop_token.hpp>
#include <ex/sync/share/shared_work.hpp>

namespace ex::detail {

// A `Step` makes the sender to run for a lender, and says whether a recall cancels that.

struct borrowed_hop {
    static constexpr bool is_timer = false;
    static auto on(const share_waiter& lender) noexcept { return lender.scheduler.schedule(); }
};

struct borrowed_timer {
    static constexpr bool is_timer = true;
    timer_setting setting;

    /// A delay becomes a deadline at first use, so that moving to another clock does not restart it.
    auto on(const share_waiter& lender) noexcept {
        const time_point deadline = setting.deadline(lender.clock);
        setting = timer_setting::at(deadline);
        return lender.clock.schedule_at(deadline);
    }
};

template <class Step, class Receiver>
class borrowing_operation {
    using token_type =
        std::conditional_t<Step::is_timer, either_token_t<env_of_t<Receiver>>, receiver_token_t<Receiver>>;
    using inner_env = copied_prop<get_stop_token_t, token_type>;
    using inner_receiver = kit::reporting_receiver<borrowing_operation, inner_env>;

public:
    using operation_state_concept = operation_state_tag;

    borrowing_operation(shared_work* work, Step step, Receiver& receiver) noexcept
        : work_(work), step_(step), receiver_(std::move(receiver)) {}

    void start() & noexcept {
        lender_ = &work_->borrow();
        ex::start(
            inner_.emplace_from([this] { return ex::connect(step_.on(*lender_), inner_receiver{this}); }));
    }

private:
    friend inner_receiver;

    inner_env env_for_child() const noexcept {
        if constexpr (Step::is_timer) {
            return {detail::either_token(lender_->recall_token(), detail::receiver_token(receiver_))};
        } else {
            return {detail::receiver_token(receiver_)};
        }
    }

    template <class Channel, class... Args>
    void child_completed([[maybe_unused]] Channel channel, Args&&... args) noexcept {
        const bool was_recalled = Step::is_timer && std::is_same_v<Channel, set_stopped_t> &&
                                  lender_->recall_token().stop_requested() &&
                                  !detail::receiver_token(receiver_).stop_requested();
        lender_->give_back();
        if (was_recalled) {
            start();
        } else if constexpr (Step::is_timer && std::is_same_v<Channel, set_value_t>) {
            detail::fire_timer(receiver_);
        } else {
            channel(std::move(receiver_), std::forward<Args>(args)...);
        }
    }

    shared_work* work_;
    Step step_;
    Receiver receiver_;
    share_waiter* lender_ = nullptr;
    kit::slot<
        connect_result_t<decltype(std::declval<Step&>().on(std::declval<share_waiter&>())), inner_receiver>>
        inner_;
};

struct EX_PROCESS_WIDE waiters_scheduler {
    using scheduler_concept = scheduler_tag;

    template <class Step>
    struct [[nodiscard]] sender {
        using sender_concept = sender_tag;
        using value_tuple = std::tuple<>;

        shared_work* work;
        Step step;

        template <class Self, class... Env>
        static consteval std::conditional_t<Step::is_timer, all_channels<set_value_t()>,
                                            infallible_signatures_t<Env...>>
        get_completion_signatures() {
            return {};
        }

        template <receiver Receiver>
        borrowing_operation<Step, Receiver> connect(Receiver receiver) const noexcept {
            return {work, step, receiver};
        }

        scheduler_attributes<waiters_scheduler, set_value_t> get_env() const noexcept { return {{work}}; }
    };

    shared_work* work;

    sender<borrowed_hop> schedule() const noexcept { return {work, {}}; }
    sender<borrowed_timer> schedule_at(time_point time) const noexcept {
        return {work, {timer_setting::at(time)}};
    }
    sender<borrowed_timer> schedule_after(duration delay) const noexcept {
        return {work, {timer_setting::after(delay)}};
    }

    [[nodiscard]] time_point now() const noexcept {
        share_waiter& lender = work->borrow();
        const time_point reading = lender.clock.now();
        lender.give_back();
        return reading;
    }

    [[nodiscard]] waiters_scheduler query(get_completion_scheduler_t<set_value_t> /*ask*/) const noexcept {
        return *this;
    }

    /// A bulk then spreads over the pool that it finds itself on, if any.
    static constexpr parallel_domain query(get_completion_domain_t<set_value_t> /*ask*/) noexcept {
        return {};
    }

    static constexpr forward_progress_guarantee query(get_forward_progress_guarantee_t /*ask*/) noexcept {
        return forward_progress_guarantee::weakly_parallel;
    }

    bool operator==(const waiters_scheduler&) const = default;
};

/// All that the work knows of the world.
struct shared_work_env {
    shared_work* work;

    template <among<get_scheduler_t, get_start_scheduler_t> Query>
    waiters_scheduler query(Query /*ask*/) const noexcept {
        return {work};
    }
    inplace_stop_token query(get_stop_token_t /*ask*/) const noexcept { return work->stop_token(); }
    bool query(may_start_elsewhere_t /*ask*/) const noexcept { return work->may_start_elsewhere; }
};

/// The shared work that a waiter with this start scheduler is part of, or null.
inline shared_work* work_behind(const task_scheduler& scheduler) noexcept {
    const auto* inner = borrowed<task_scheduler>::from(scheduler).target->target<waiters_scheduler>();
    return inner != nullptr ? inner->work : nullptr;
}

}  // namespace ex::detail
