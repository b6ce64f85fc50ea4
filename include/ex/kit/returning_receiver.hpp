// The way back to the scheduler that started an operation, which these files call its home. Tasks, affine,
// loops, channels and callbacks all take it.
//
// The trip cannot be cancelled, so it loses no result. If the scheduler fails all the same, the program ends
// with a message: to go on somewhere else would be a data race that nobody hears of.
#pragma once

#include <utility>

#include <ex/core/connect.hpp>
#include <ex/core/inline_scheduler.hpp>
#include <ex/core/scheduler.hpp>
#include <ex/detail/exceptions.hpp>
#include <ex/detail/inline_completion.hpp>
#include <ex/detail/slot.hpp>
#include <ex/detail/trampoline.hpp>
#include <ex/kit/context_hold.hpp>

namespace ex::detail {

[[noreturn]] inline void lost_way_home() noexcept {
    detail::terminate_because("a scheduler that must not fail, because work returns to it, has failed");
}

struct make_empty_env {
    env<> operator()() const noexcept { return {}; }
};

/// The trips return true if they have arrived already, and the caller is to go on. Otherwise `next` will be
/// run on arrival, and the caller must not touch its operation again.
template <class Scheduler, class MakeEnv = make_empty_env>
class way_home {
public:
    /// Whoever can still report an exception may do this ahead of start().
    void connect(Scheduler home, MakeEnv make_env = {}) {
        hop_.emplace_from([&] { return ex::connect(ex::schedule(home), arrival{this, make_env}); });
    }

    [[nodiscard]] bool start(job& next, bool is_there = false) noexcept {
        next_ = &next;
        was_there_ = is_there;
        return inline_.start(hop_.get());
    }

    /// Goes through the scheduler's queue. If the caller `is_there`, that only gives other work a turn, and
    /// a refusal does no harm.
    [[nodiscard]] bool hop(const Scheduler& home, job& next, bool is_there = false) noexcept {
        if (!detail::catch_exception([&] { connect(home); })) return start(next, is_there);
        if (!is_there) detail::lost_way_home();
        return true;
    }

private:
    struct arrival {
        using receiver_concept = receiver_tag;

        way_home* way;
        EX_NO_UNIQUE_ADDRESS MakeEnv make_env;

        void set_value() const noexcept { way->arrive(true); }
        void set_stopped() const noexcept { way->arrive(false); }
        template <class Error>
        void set_error(Error&& /*error*/) const noexcept {
            way->arrive(false);
        }
        std::invoke_result_t<MakeEnv> get_env() const noexcept { return make_env(); }
    };

    void arrive(bool has_succeeded) noexcept {
        inline_marker* marker = inline_.take_marker();
        if (!has_succeeded && (marker == nullptr || !was_there_)) detail::lost_way_home();
        if (marker != nullptr) {
            marker->caller_goes_on = true;
        } else {
            const trampoline::wake_boundary boundary;
            trampoline::run(*next_);
        }
    }

    job* next_ = nullptr;
    bool was_there_ = false;
    inline_completion inline_;
    slot<connect_result_t<schedule_result_t<Scheduler&>, arrival>> hop_;
};

/// A loop or a task that never has to wait still gives other work on its scheduler a turn, every 256 steps.
/// Each counts its own steps, so a recursion is not interrupted, and stays depth-first.
class step_budget {
public:
    /// Counts a step. True if it is time to give others a turn.
    [[nodiscard]] EX_INLINE bool spend() noexcept { return ++steps_ == 0; }
    [[nodiscard]] EX_INLINE bool is_nearly_spent() const noexcept { return steps_ == 255; }

private:
    unsigned char steps_ = 0;
};

/// With no start scheduler, anywhere will do.
template <class Env>
auto home_in([[maybe_unused]] const Env& env) noexcept {
    if constexpr (answers<Env, get_start_scheduler_t>) {
        return get_start_scheduler(env);
    } else {
        return inline_scheduler{};
    }
}

/// An operation's own receiver, with the way back to its start scheduler. Its trips return as way_home's do.
template <class Receiver>
class returning_receiver {
public:
    using receiver_concept = receiver_tag;

    explicit returning_receiver(Receiver& receiver) noexcept : receiver_(std::move(receiver)) {}

    /// Keeps the scheduler's context from ending, until this receiver is completed.
    void hold_home() noexcept { hold_ = detail::hold_context_of(home()); }

    /// For start(): holds the context, and goes there if the operation was started somewhere else.
    [[nodiscard]] bool begin_at_home(job& next) noexcept {
        hold_home();
        return go_home(next, true);
    }

    /// `has_not_left` is for a scheduler that cannot tell: nothing has moved since start().
    [[nodiscard]] bool go_home(job& next, bool has_not_left = false) noexcept {
        const if_unknown guess{has_not_left && !detail::may_start_elsewhere(get_env())};
        return detail::runs_this_thread(home(), guess) || way_.hop(home(), next);
    }

    /// Between two steps of a loop. `is_at_home` is true if that is certain.
    [[nodiscard]] bool end_step(job& next, bool is_at_home) noexcept {
        return (is_at_home || go_home(next)) && (!budget_.spend() || way_.hop(home(), next, true));
    }

    /// For a thread that only delivers the news, and should not be the one to run what follows.
    void post(job& next) noexcept {
        if (!way_.hop(home(), next)) return;
        const trampoline::wake_boundary boundary;
        trampoline::run(next);
    }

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
    using scheduler_type = decltype(detail::home_in(std::declval<env_of_t<Receiver>>()));

    scheduler_type home() const noexcept { return detail::home_in(get_env()); }

    Receiver&& released() noexcept {
        hold_.release();
        return std::move(receiver_);
    }

    Receiver receiver_;
    context_hold hold_;
    step_budget budget_;
    way_home<scheduler_type> way_;
};

}  // namespace ex::detail
