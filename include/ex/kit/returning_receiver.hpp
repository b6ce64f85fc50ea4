// The way back to the scheduler that started an operation. Tasks, affine, loops, channels and callbacks all
// take it.
//
// The trip cannot be cancelled, so it loses no result. If the scheduler fails all the same, the program ends
// with a message: to go on somewhere else would be a data race that nobody hears of.
#pragma once

#include <utility>

#include <ex/core/connect.hpp>
#include <ex/core/inline_scheduler.hpp>
#include <ex/core/receiver.hpp>
#include <ex/core/scheduler.hpp>
#include <ex/detail/exceptions.hpp>
#include <ex/detail/inline_completion.hpp>
#include <ex/detail/step_budget.hpp>
#include <ex/detail/trampoline.hpp>
#include <ex/kit/context_hold.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/timer_queue.hpp>
#include <ex/stop/token_deadline.hpp>

namespace ex::detail {

[[noreturn]] inline void terminate_for_failed_return() noexcept {
    detail::terminate_because("a scheduler that must not fail, because work returns to it, has failed");
}

/// Has the scheduler's context run `due` before its queued jobs, as it would a timer. False if it cannot.
template <class Scheduler>
[[nodiscard]] bool submit_as_due([[maybe_unused]] const Scheduler& scheduler,
                                 [[maybe_unused]] timer& due) noexcept {
    if constexpr (requires { scheduler.submit_as_due(due); }) {
        return scheduler.submit_as_due(due);
    } else {
        return false;
    }
}

/// A timer that runs another job, for submit_as_due.
struct due_job : timer {
    explicit due_job(job& to_run) noexcept
        : timer([](job* self) noexcept { static_cast<due_job*>(self)->work.run(); }), work(to_run) {}
    job& work;
};

struct make_empty_env {
    env<> operator()() const noexcept { return {}; }
};

/// The part of a return_trip that its hop completes.
class trip_end {
public:
    void arrive(bool has_succeeded) noexcept {
        inline_marker* marker = inline_.take_marker();
        if (!has_succeeded && (marker == nullptr || !was_there_)) detail::terminate_for_failed_return();
        if (marker != nullptr) {
            marker->caller_goes_on = true;
        } else {
            step_budget::renew();
            const trampoline::wake_boundary boundary;
            trampoline::run(*next_);
        }
    }

protected:
    job* next_ = nullptr;
    bool was_there_ = false;
    inline_completion inline_;
};

/// The trips return true if they have arrived already, and the caller is to go on. Otherwise `next` will be
/// run on arrival, and the caller must not touch its operation again.
template <class Scheduler, class MakeEnv = make_empty_env>
class return_trip : trip_end {
public:
    /// Whoever can still report an exception may do this ahead of start().
    void connect(Scheduler origin, MakeEnv make_env = {}) {
        hop_.emplace_from([&] { return ex::connect(ex::schedule(origin), arrival{this, make_env}); });
    }

    [[nodiscard]] bool start(job& next, bool is_there = false) noexcept {
        next_ = &next;
        was_there_ = is_there;
        return inline_.start(hop_.template get<hop_operation>());
    }

    /// Goes through the queue of the scheduler that `origin()` gives. If the caller `is_there`, that only
    /// gives other work a turn, and a refusal does no harm.
    ///
    /// The work may end, and the context be destroyed, before this returns. The destructor of a scheduler may
    /// touch its context, so the caller must hold no copy of it. That is why `origin` is a function.
    template <class Origin>
    [[nodiscard]] bool hop(Origin origin, job& next, bool is_there = false) noexcept {
        if (!detail::catch_exception([&] { connect(origin()); })) return start(next, is_there);
        if (!is_there) detail::terminate_for_failed_return();
        return true;
    }

    /// A hop that only gives other work a turn.
    template <class Origin>
    [[nodiscard]] bool yield(Origin origin, job& next) noexcept {
        const bool has_arrived = hop(origin, next, true);
        if (has_arrived) step_budget::renew();
        return has_arrived;
    }

    /// A hop for a thread that only delivers the news. `next` is run in any case. If it `is_urgent`, it goes
    /// before the queued jobs, on a context that allows that.
    template <class Origin>
    void post(Origin origin, job& next, bool is_urgent = false) noexcept {
        if (is_urgent && go_first(origin, next)) return;
        if (!hop(origin, next)) return;
        const trampoline::wake_boundary boundary;
        trampoline::run(next);
    }

    /// Hops, unless this thread is on the scheduler already.
    template <class Origin>
    [[nodiscard]] bool go_to(Origin origin, job& next, if_unknown guess = {},
                             bool is_urgent = false) noexcept {
        if (detail::runs_this_thread(origin(), guess)) return true;
        return !(is_urgent && go_first(origin, next)) && hop(origin, next);
    }

private:
    template <class Origin>
    bool go_first(Origin origin, job& next) noexcept {
        return detail::submit_as_due(origin(), hop_.emplace_from([&] { return due_job(next); }));
    }

    struct arrival {
        using receiver_concept = receiver_tag;

        trip_end* way;
        EX_NO_UNIQUE_ADDRESS MakeEnv make_env;

        void set_value() const noexcept { way->arrive(true); }
        void set_stopped() const noexcept { way->arrive(false); }
        template <class Error>
        void set_error(Error&& /*error*/) const noexcept {
            way->arrive(false);
        }
        std::invoke_result_t<MakeEnv> get_env() const noexcept { return make_env(); }
    };

    using hop_operation = connect_result_t<schedule_result_t<Scheduler&>, arrival>;

    one_of<hop_operation, due_job> hop_;
};

/// With no start scheduler, anywhere will do.
template <class Env>
auto start_scheduler_or_inline([[maybe_unused]] const Env& env) noexcept {
    if constexpr (answers<Env, get_start_scheduler_t>) {
        return get_start_scheduler(env);
    } else {
        return inline_scheduler{};
    }
}

template <class Env>
using start_scheduler_or_inline_t = decltype(detail::start_scheduler_or_inline(std::declval<Env>()));

}  // namespace ex::detail

namespace ex::kit {

/// An operation's own receiver, with the way back to its start scheduler. A function that returns bool
/// returns true if the caller is there and is to go on. Otherwise `next` is run on arrival, and the operation
/// may be gone.
template <class Receiver>
class returning_receiver {
public:
    using receiver_concept = receiver_tag;

    explicit returning_receiver(Receiver&& receiver) noexcept : receiver_(std::move(receiver)) {}

    /// Keeps the scheduler's context from ending, until this receiver is completed.
    void hold_context() noexcept { hold_ = detail::hold_context_of(start_scheduler()); }

    /// For start(): holds the context, and goes there if the operation was started somewhere else.
    [[nodiscard]] bool begin_on_scheduler(job& next) noexcept {
        detail::step_budget::renew_if_outermost();
        hold_context();
        return return_to_scheduler(next, true);
    }

    /// `has_not_left` is for a scheduler that cannot tell: nothing has moved since start().
    [[nodiscard]] bool return_to_scheduler(job& next, bool has_not_left = false) noexcept {
        const detail::if_unknown guess{has_not_left && !detail::may_start_elsewhere(get_env())};
        return way_.go_to(origin_of{this}, next, guess, is_urgent());
    }

    /// Between two steps of a loop. `is_on_scheduler` is true if that is certain.
    [[nodiscard]] bool end_step(job& next, bool is_on_scheduler) noexcept {
        return (is_on_scheduler || return_to_scheduler(next)) &&
               (!detail::step_budget::spend() || yield(next));
    }

    /// For a thread that only delivers the news, and should not be the one to run what follows.
    void post(job& next) noexcept { way_.post(origin_of{this}, next, is_urgent()); }

    template <class... Values>
    void set_value(Values&&... values) && noexcept {
        ex::set_value(released(), std::forward<Values>(values)...);
    }
    template <class Error>
    void set_error(Error&& error) && noexcept {
        ex::set_error(released(), std::forward<Error>(error));
    }
    void set_stopped() && noexcept { ex::set_stopped(released()); }

    env_of_t<Receiver> get_env() const noexcept { return ex::get_env(receiver_); }

private:
    using scheduler_type = detail::start_scheduler_or_inline_t<env_of_t<Receiver>>;

    scheduler_type start_scheduler() const noexcept { return detail::start_scheduler_or_inline(get_env()); }

    /// One type for every trip, so that they share their code.
    struct origin_of {
        const returning_receiver* self;
        scheduler_type operator()() const noexcept { return self->start_scheduler(); }
    };

    /// Work that has been asked to stop goes before the queued jobs of a pool or a loop.
    bool is_urgent() const noexcept { return detail::is_known_to_stop(detail::receiver_token(receiver_)); }

    bool yield(job& next) noexcept {
        if constexpr (detail::answers<env_of_t<Receiver>, detail::get_yield_queue_t>) {
            auto* const queue = get_env().query(detail::get_yield_queue_t{});
            if (queue != nullptr && queue->runs_on(start_scheduler())) return queue->yield(next);
        }
        return way_.yield(origin_of{this}, next);
    }

    Receiver&& released() noexcept {
        hold_.release();
        return std::move(receiver_);
    }

    Receiver receiver_;
    detail::context_hold hold_;

    detail::return_trip<scheduler_type> way_;
};

}  // namespace ex::kit
