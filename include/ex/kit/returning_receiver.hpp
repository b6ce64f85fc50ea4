// A receiver with a return_trip to its start scheduler.
#pragma once

#include <utility>

#include <ex/core/receiver.hpp>
#include <ex/detail/job_budget.hpp>
#include <ex/kit/return_trip.hpp>
#include <ex/kit/storage.hpp>
#include <ex/stop/token_deadline.hpp>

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
    void hold_context() noexcept { way_.hold(own_origin{this}()); }

    /// For start(): holds the context, and goes there if the operation was started somewhere else.
    [[nodiscard]] bool begin_on_scheduler(job& next) noexcept {
        detail::job_budget::renew_if_outermost();
        hold_context();
        return return_to_scheduler(next, true);
    }

    /// `has_not_left` is for a scheduler that cannot tell: nothing has moved since start().
    [[nodiscard]] bool return_to_scheduler(job& next, bool has_not_left = false) noexcept {
        const detail::if_unknown guess{has_not_left && !detail::may_start_elsewhere(get_env())};
        return way_.go_to(own_origin{this}, next, guess, is_urgent());
    }

    /// Between two steps of a loop. `is_on_scheduler` is true if that is certain.
    [[nodiscard]] bool end_step(job& next, bool is_on_scheduler) noexcept {
        return (is_on_scheduler || return_to_scheduler(next)) &&
               (!detail::job_budget::spend() || yield(next));
    }

    /// For a thread that only delivers the news, and should not be the one to run what follows.
    EX_HOT void post(job& next) noexcept { way_.post(own_origin{this}, next, is_urgent()); }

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
    struct own_origin {
        const returning_receiver* self;

        /// A task's answer is a pointer to its scheduler, which is quicker than a copy and needs no hold.
        EX_HOT auto operator()() const noexcept {
            if constexpr (detail::borrows_start_scheduler<env_of_t<Receiver>>) {
                return self->get_env().query(get_start_scheduler);
            } else {
                return self->start_scheduler();
            }
        }
    };

    /// Work that has been asked to stop goes before the queued jobs of a pool or a loop.
    bool is_urgent() const noexcept { return detail::is_known_to_stop(detail::receiver_token(receiver_)); }

    bool yield(job& next) noexcept {
        if constexpr (detail::answers<env_of_t<Receiver>, detail::get_yield_queue_t>) {
            auto* const queue = get_env().query(detail::get_yield_queue_t{});
            if (queue != nullptr && queue->runs_on(start_scheduler())) return queue->yield(next);
        }
        return way_.yield(own_origin{this}, next);
    }

    Receiver&& released() noexcept {
        way_.release();
        return std::move(receiver_);
    }

    Receiver receiver_;

    detail::return_trip<scheduler_type> way_;
};

}  // namespace ex::kit
