// The scheduler that the work of a `share` sees. Its hops and timers wait in the work's share_group.
#pragma once

#include <tuple>
#include <utility>

#include <ex/coroutines/task_schedulers.hpp>
#include <ex/kit/claimant.hpp>
#include <ex/kit/queue_scheduler.hpp>
#include <ex/sync/share/shared_work.hpp>

namespace ex::detail {

template <class Receiver>
class shared_hop_operation : shared_job {
public:
    using operation_state_concept = operation_state_tag;

    shared_hop_operation(shared_work* work, Receiver& receiver) noexcept
        : shared_job(&complete, work), receiver_(std::move(receiver)) {}

    void start() & noexcept {
        auto& work = *static_cast<shared_work*>(owner);
        const bool is_urgent = work.stop_token().stop_requested();  // a cancelled wait is waiting for this
        work.use_group([&](share_group& all, follow_ups& /*later*/) { all.add_job(*this, is_urgent); });
    }

private:
    static void complete(job* self) noexcept {
        detail::end_hop(static_cast<shared_hop_operation*>(self)->receiver_);
    }

    Receiver receiver_;
};

template <class Scheduler, class Receiver>
class shared_timer_operation : shared_job {
public:
    using operation_state_concept = operation_state_tag;

    shared_timer_operation(shared_work* work, timer_setting setting, Receiver& receiver) noexcept
        : shared_job(&complete, work), setting_(setting), receiver_(std::move(receiver)) {}

    void start() & noexcept {
        kit::give_back_claim(receiver_);
        deadline = setting_.deadline(scheduler());
        listener_.emplace(detail::token_to_listen_to(receiver_), cancel{this});
        scheduler().work->use_group(
            [this](share_group& all, follow_ups& /*later*/) { all.add_timer(*this); });
    }

private:
    struct cancel {
        shared_timer_operation* self;

        void operator()() const noexcept {
            self->owner->group->change(
                [this](share_group& all, follow_ups& /*later*/) { all.cancel_timer(*self); });
        }
    };

    [[nodiscard]] Scheduler scheduler() const noexcept { return {static_cast<shared_work*>(owner)}; }

    static void complete(job* fired) noexcept {
        auto& self = *static_cast<shared_timer_operation*>(fired);
        self.listener_.reset();
        if (self.cancelled) return ex::set_stopped(std::move(self.receiver_));
        self.claimant_.take(self.receiver_, [&self] { return self.scheduler(); },
                            {std::addressof(self.receiver_)});
    }

    timer_setting setting_;
    Receiver receiver_;
    stop_listener<receiver_token_t<Receiver>, cancel> listener_;
    EX_NO_UNIQUE_ADDRESS plain_claimant<Receiver, Scheduler> claimant_;
};

struct EX_PROCESS_WIDE waiters_scheduler {
    using scheduler_concept = scheduler_tag;

    struct [[nodiscard]] hop_sender {
        using sender_concept = sender_tag;
        using value_tuple = std::tuple<>;

        shared_work* work;

        template <class Self, class... Env>
        static consteval infallible_signatures_t<Env...> get_completion_signatures() {
            return {};
        }

        template <receiver Receiver>
        shared_hop_operation<Receiver> connect(Receiver receiver) const noexcept {
            return {work, receiver};
        }

        scheduler_attributes<waiters_scheduler, set_value_t> get_env() const noexcept { return {{work}}; }
    };

    struct [[nodiscard]] timer_sender {
        using sender_concept = sender_tag;
        using value_tuple = std::tuple<>;
        using completion_signatures = ex::completion_signatures<set_value_t(), set_stopped_t()>;

        shared_work* work;
        timer_setting setting;

        template <receiver Receiver>
        shared_timer_operation<waiters_scheduler, Receiver> connect(Receiver receiver) const noexcept {
            return {work, setting, receiver};
        }

        scheduler_attributes<waiters_scheduler, set_value_t> get_env() const noexcept { return {{work}}; }
    };

    shared_work* work;

    hop_sender schedule() const noexcept { return {work}; }
    timer_sender schedule_at(time_point time) const noexcept { return {work, timer_setting::at(time)}; }
    timer_sender schedule_after(duration delay) const noexcept { return {work, timer_setting::after(delay)}; }
    [[nodiscard]] time_point now() const noexcept { return work->now(); }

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

/// The shared work whose scheduler this is, or null.
template <class Erased>
shared_work* work_behind(const Erased& scheduler) noexcept {
    const auto* inner = borrowed<Erased>::from(scheduler).target->template target<waiters_scheduler>();
    return inner != nullptr ? inner->work : nullptr;
}

}  // namespace ex::detail
