// A scheduler over any queue of jobs. run_loop, thread_pool and test_context all use it.
//
// The operation state is itself the job, so scheduling allocates nothing and cannot fail.
#pragma once

#include <concepts>
#include <tuple>
#include <utility>

#include <ex/core/observer.hpp>
#include <ex/core/operation_state.hpp>
#include <ex/core/receiver.hpp>
#include <ex/core/scheduler.hpp>
#include <ex/detail/clock.hpp>
#include <ex/detail/config.hpp>
#include <ex/detail/job.hpp>
#include <ex/detail/thread_state.hpp>
#include <ex/kit/claimant.hpp>
#include <ex/kit/context_hold.hpp>
#include <ex/kit/return_trip.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/timer_queue.hpp>
#include <ex/stop/stop_relay.hpp>

namespace ex::kit {
template <class Context>
class EX_PROCESS_WIDE queue_scheduler;
}  // namespace ex::kit

namespace ex::detail {

/// Completes a hop whose turn has come.
template <class Receiver>
EX_INLINE void end_hop(Receiver& receiver) noexcept {
    if constexpr (!unstoppable_token<receiver_token_t<Receiver>>) {
        if (detail::receiver_token(receiver).stop_requested()) return ex::set_stopped(std::move(receiver));
    }
    ex::set_value(std::move(receiver));
}

/// For an operation that is about to be queued as a job, and has a `receiver` and a static complete().
template <class Operation>
EX_INLINE void show_to_observer([[maybe_unused]] Operation& operation) noexcept {
    if constexpr (is_inside_a_step<decltype(Operation::receiver)>) {
        if (observer* watcher = detail::observer_of(operation.receiver)) {
            watcher->note_hand_over();
            operation.execute = [](job* self) noexcept {
                const watched_run run(detail::observer_of(static_cast<Operation*>(self)->receiver), "job");
                Operation::complete(self);
            };
        }
    }
}

template <class Context, class Receiver>
struct schedule_operation : job {
    using operation_state_concept = operation_state_tag;

    EX_INLINE schedule_operation(Context* target, Receiver& given) noexcept
        : job(&complete), context(target), receiver(std::move(given)) {}

    EX_INLINE void start() & noexcept {
        detail::show_to_observer(*this);
        context->submit(*this);
    }

    static void complete(job* self) noexcept {
        detail::end_hop(static_cast<schedule_operation*>(self)->receiver);
    }

    Context* context;
    EX_NO_UNIQUE_ADDRESS Receiver receiver;
};

/// A deadline, or a delay that counts from start().
struct timer_setting {
    static timer_setting at(time_point deadline) noexcept { return {deadline.time_since_epoch(), false}; }
    static timer_setting after(duration delay) noexcept { return {delay, true}; }

    /// `clock_owner.now()` is called only for a delay.
    template <class ClockOwner>
    [[nodiscard]] time_point deadline(const ClockOwner& clock_owner) const noexcept {
        return is_delay ? detail::saturating_add(clock_owner.now(), length) : time_point(length);
    }

    duration length;  // for a deadline, since the clock's epoch
    bool is_delay;
};

template <class Context>
concept has_now = requires(Context& context) { context.now(); };

template <class Context>
concept has_timers = requires(Context& context) { context.timers_changed(); };

/// A context whose thread can keep an urgent job for itself, which is cheaper than a timer that is due.
template <class Context>
concept can_run_next = requires(Context& context, job& work) { context.try_to_run_next(work); };

template <class Context>
void submit_trip(void* context, timer& work, [[maybe_unused]] bool is_urgent) noexcept {
    auto* const target = static_cast<Context*>(context);
    if constexpr (has_timers<Context>) {
        if constexpr (can_run_next<Context>) {
            if (is_urgent && target->try_to_run_next(work)) return;
        }
        if (is_urgent) {
            if constexpr (requires { target->check_caller(); }) target->check_caller();
            work.seat = per_thread.seat;
            return target->timers.add(work, long_ago, [target] { target->timers_changed(); });
        }
    }
    target->submit(work);
}

template <class Context, class Receiver>
class timer_operation : timer {
public:
    using operation_state_concept = operation_state_tag;

    timer_operation(Context* context, timer_setting setting, Receiver& receiver) noexcept
        : timer(&complete), context_(context), setting_(setting), receiver_(std::move(receiver)) {}

    void start() & noexcept {
        kit::give_back_claim(receiver_);
        seat = per_thread.seat;

        // Listen first: once the timer is added, it may fire and be destroyed at any moment.
        listener_.emplace(detail::token_to_listen_to(receiver_), cancel{this});
        if constexpr (requires { context_->check_caller(); }) context_->check_caller();
        context_->timers.add(*this, setting_.deadline(kit::queue_scheduler<Context>(context_)),
                             wake{context_});
    }

private:
    struct wake {
        Context* context;
        void operator()() const noexcept { context->timers_changed(); }
    };

    struct cancel {
        timer_operation* self;
        void operator()() const noexcept {
            Context* const context = self->context_;
            const bool stops_here = detail::may_stop_here(ex::get_env(self->receiver_));
            bool stays_here = stops_here;
            if constexpr (can_run_next<Context>) stays_here = stops_here || context->running_in_this_thread();
            if (!stays_here || !context->timers.withdraw(*self))
                return context->timers.cancel(*self, wake{context});
            self->cancelled = true;
            stops_here ? complete(self) : detail::submit_trip<Context>(context, *self, true);
        }
    };

    static void complete(job* fired) noexcept {
        auto& self = *static_cast<timer_operation*>(fired);
        self.listener_.reset();
        if (self.cancelled) {
            ex::set_stopped(std::move(self.receiver_));
        } else {
            const auto place = [&self] { return kit::queue_scheduler<Context>(self.context_); };
            self.claimant_.take(self.receiver_, place, {std::addressof(self.receiver_)});
        }
    }

    Context* context_;
    timer_setting setting_;
    Receiver receiver_;
    stop_listener<receiver_token_t<Receiver>, cancel> listener_;
    EX_NO_UNIQUE_ADDRESS plain_claimant<Receiver, kit::queue_scheduler<Context>> claimant_;
};

template <class Context, class Receiver>
inline constexpr child_kind kind_of_child<timer_operation<Context, Receiver>> = child_kind::skippable;

/// What the scheduler and its senders say about where they complete.
template <class Context>
struct context_attributes {
    Context* context;

    template <among<set_value_t, set_stopped_t> Channel>
    kit::queue_scheduler<Context> query(get_completion_scheduler_t<Channel> /*ask*/) const noexcept {
        return kit::queue_scheduler<Context>(context);
    }

    template <among<set_value_t, set_stopped_t> Channel>
    static constexpr auto query(get_completion_domain_t<Channel> /*ask*/) noexcept {
        if constexpr (requires { typename Context::domain; }) {
            return typename Context::domain();
        } else {
            return default_domain();
        }
    }
};

/// The signatures of a hop that cannot fail. It can be stopped only if the environment can ask for that.
template <class... Env>
using infallible_signatures_t =
    std::conditional_t<sizeof...(Env) != 0 && (unstoppable_token<stop_token_of_t<Env>> && ...),
                       completion_signatures<set_value_t()>,
                       completion_signatures<set_value_t(), set_stopped_t()>>;

template <class Context>
struct [[nodiscard]] schedule_sender {
    using sender_concept = sender_tag;
    using value_tuple = std::tuple<>;
    Context* context;

    template <class Self, class... Env>
    static consteval infallible_signatures_t<Env...> get_completion_signatures() {
        return {};
    }

    template <receiver Receiver>
    EX_INLINE schedule_operation<Context, Receiver> connect(Receiver receiver) const noexcept {
        return {context, receiver};
    }

    context_attributes<Context> get_env() const noexcept { return {context}; }
};

/// Stopped even with no stop token, if its context is destroyed first.
template <class Context>
struct [[nodiscard]] timer_sender {
    using sender_concept = sender_tag;
    using value_tuple = std::tuple<>;
    Context* context;
    timer_setting setting;

    template <class Self, class... Env>
    static consteval completion_signatures<set_value_t(), set_stopped_t()> get_completion_signatures() {
        return {};
    }

    template <receiver Receiver>
    timer_operation<Context, Receiver> connect(Receiver receiver) const noexcept {
        return {context, setting, receiver};
    }

    context_attributes<Context> get_env() const noexcept { return {context}; }
};

template <class Context>
inline constexpr decltype(context_queue::submit_woken) woken_submitter = nullptr;
template <class Context>
    requires requires(Context& context, job& work) { context.submit_woken(work); }
inline constexpr auto woken_submitter<Context> =
    +[](void* context, job& work) noexcept { static_cast<Context*>(context)->submit_woken(work); };

template <class Context>
inline constexpr bool always_has_queue<kit::queue_scheduler<Context>> = true;

}  // namespace ex::detail

namespace ex::kit {

/// The scheduler of a `Context` that has `void submit(job&) noexcept`. These members are optional:
/// - `timer_queue timers` and `void timers_changed() noexcept` give it timers. The function is called under a
///   lock, when the earliest deadline has moved closer, and should only wake the context.
/// - `now()` replaces std::chrono::steady_clock::now().
/// - `running_in_this_thread()` lets work that is on the context already skip the queue.
/// - `check_caller()` is called before a timer is added.
/// - The type `domain` lets the context replace algorithms.
/// - The type `schedule_sender`, which is made from a pointer to the context, is what schedule() returns.
template <class Context>
class EX_PROCESS_WIDE queue_scheduler : detail::context_attributes<Context> {
public:
    using scheduler_concept = scheduler_tag;
    using detail::context_attributes<Context>::query;

    EX_INLINE explicit queue_scheduler(Context* target) noexcept
        : detail::context_attributes<Context>{target} {}

    EX_INLINE auto schedule() const noexcept {
        if constexpr (requires { typename Context::schedule_sender; }) {
            return typename Context::schedule_sender{this->context};
        } else {
            return detail::schedule_sender<Context>{this->context};
        }
    }

    /// For the library's deadlines: whether now() is steady_clock's.
    template <std::same_as<queue_scheduler> Self>
    static constexpr bool has_real_clock(const Self& /*self*/) noexcept {
        return !detail::has_now<Context>;
    }

    [[nodiscard]] std::chrono::steady_clock::time_point now() const noexcept {
        if constexpr (detail::has_now<Context>) {
            return this->context->now();
        } else {
            return detail::current_time();
        }
    }

    detail::timer_sender<Context> schedule_at(std::chrono::steady_clock::time_point time) const noexcept
        requires detail::has_timers<Context>
    {
        return {this->context, detail::timer_setting::at(time)};
    }

    detail::timer_sender<Context> schedule_after(std::chrono::steady_clock::duration delay) const noexcept
        requires detail::has_timers<Context>
    {
        return {this->context, detail::timer_setting::after(delay)};
    }

    /// For the library's way back to a scheduler.
    template <std::same_as<queue_scheduler> Self>
    static detail::context_queue queue_behind(const Self& self) noexcept {
        return {self.context, &detail::submit_trip<Context>, detail::woken_submitter<Context>};
    }

    [[nodiscard]] bool running_in_this_thread() const noexcept
        requires requires(const Context& target) { target.running_in_this_thread(); }
    {
        return this->context->running_in_this_thread();
    }

    EX_INLINE detail::context_hold hold() const noexcept
        requires detail::can_be_held<Context>
    {
        return this->context->hold();
    }

    [[nodiscard]] Context& get_context() const noexcept { return *this->context; }

    static constexpr forward_progress_guarantee query(get_forward_progress_guarantee_t /*ask*/) noexcept {
        return forward_progress_guarantee::parallel;
    }

    bool operator==(const queue_scheduler& other) const noexcept { return this->context == other.context; }
};

}  // namespace ex::kit
