// The way back to a scheduler. Tasks, affine, loops, joins, channels and callbacks all take it.
//
// The trip cannot be cancelled, so it loses no result. If the scheduler fails all the same, the program ends
// with a message: to go on somewhere else would be a data race that nobody hears of.
#pragma once

#include <type_traits>
#include <utility>

#include <ex/core/connect.hpp>
#include <ex/core/inline_scheduler.hpp>
#include <ex/core/receiver.hpp>
#include <ex/core/scheduler.hpp>
#include <ex/detail/exceptions.hpp>
#include <ex/detail/inline_completion.hpp>
#include <ex/detail/job_budget.hpp>
#include <ex/detail/trampoline.hpp>
#include <ex/kit/context_hold.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/timer_queue.hpp>

namespace ex::detail {

[[noreturn]] inline void terminate_for_failed_return() noexcept {
    detail::terminate_because("a scheduler that must not fail, because work returns to it, has failed");
}

/// The queue of a context whose scheduler does nothing but queue a job. A trip goes straight there, and
/// connects no sender. An urgent job goes before the others, as a timer that is due does.
struct context_queue {
    void* context = nullptr;
    void (*submit)(void* context, timer& work, bool is_urgent) noexcept = nullptr;

    /// Null unless the context runs each job from its own loop, so that the next step itself can be the job.
    void (*submit_woken)(void* context, job& next) noexcept = nullptr;
};

/// Empty if the scheduler has none. Its function takes only its own type, since a scheduler that derives from
/// it may do more than queue a job.
template <class Scheduler>
context_queue queue_behind([[maybe_unused]] const Scheduler& scheduler) noexcept {
    if constexpr (requires { Scheduler::queue_behind(scheduler); }) {
        return Scheduler::queue_behind(scheduler);
    } else {
        return {};
    }
}

template <class Scheduler>
inline constexpr bool always_has_queue = false;

/// The part of a return_trip that does not depend on the scheduler's type.
class trip_end {
public:
    /// Keeps the scheduler's context from ending, until release().
    template <class Scheduler>
    EX_INLINE void hold(const Scheduler& scheduler) noexcept {
        if constexpr (can_be_held<const Scheduler>) hold_ = scheduler.hold();
    }
    EX_INLINE void release() noexcept { hold_.release(); }

    void arrive(bool has_succeeded) noexcept {
        inline_marker* marker = inline_.take_marker();
        if (!has_succeeded && (marker == nullptr || !was_there_)) detail::terminate_for_failed_return();
        if (marker != nullptr) {
            marker->caller_goes_on = true;
        } else {
            job_budget::renew();
            const trampoline::wake_boundary boundary;
            trampoline::run(*next_);
        }
    }

protected:
    /// What a context_queue is given.
    struct queued_trip : timer {
        explicit queued_trip(trip_end& trip) noexcept
            : timer([](job* self) noexcept { static_cast<queued_trip*>(self)->way.arrive(true); }),
              way(trip) {}

        trip_end& way;
    };

    EX_COLD bool submit(queued_trip& trip, context_queue queue, bool is_urgent) noexcept {
        struct {
            void start() noexcept { queue.submit(queue.context, trip, is_urgent); }
            queued_trip& trip;
            const context_queue& queue;
            bool is_urgent;
        } submission{trip, queue, is_urgent};
        return inline_.start(submission);
    }

    job* next_ = nullptr;
    bool was_there_ = false;
    inline_completion inline_;
    context_hold hold_;
};

/// The receiver of a trip that connects a sender.
template <class Caller>
struct trip_receiver {
    using receiver_concept = receiver_tag;

    trip_end* way;
    EX_NO_UNIQUE_ADDRESS Caller caller;

    void set_value() noexcept { way->arrive(true); }
    void set_stopped() noexcept { fail(ex::set_stopped); }
    template <class Error>
    void set_error(Error&& error) noexcept {
        fail(ex::set_error, std::forward<Error>(error));
    }
    env_of_t<Caller> get_env() const noexcept { return ex::get_env(caller); }

    template <class Channel, class... Error>
    void fail([[maybe_unused]] Channel pass_on, [[maybe_unused]] Error&&... error) noexcept {
        if constexpr (receiver<Caller>) {
            way->release();
            pass_on(std::move(caller), std::forward<Error>(error)...);
        } else {
            way->arrive(false);
        }
    }
};

/// The trips return true if they have arrived already, and the caller is to go on. Otherwise `next` will be
/// run on arrival, and the caller must not touch its operation again.
///
/// By then the context may have been destroyed. The destructor of a scheduler may touch its context, so the
/// caller must hold no copy of it. That is why each `origin` is a function that returns the scheduler.
///
/// The standard has affine and join connect their hop beforehand, in an environment of their own. They call
/// connect() with a `Caller` whose get_env() gives that. If it is a receiver, it is told if the hop fails.
template <class Scheduler, class Caller = no_data>
class return_trip : public trip_end {
public:
    // NOLINTNEXTLINE(modernize-use-equals-default): then it could be zeroed whole
    EX_INLINE return_trip() noexcept {}

    void connect(Scheduler origin, Caller caller = {}) {
        hop_.emplace_from([&] { return ex::connect(ex::schedule(origin), arrival{this, caller}); });
    }

    /// Goes through the scheduler's queue. If it `is_urgent`, it goes first on a context that allows that.
    template <class Origin>
    [[nodiscard]] EX_HOT bool hop(Origin origin, job& next, bool is_urgent = false,
                                  bool is_there = false) noexcept {
        const context_queue queue =
            is_urgent || !is_connected ? detail::queue_behind(origin()) : context_queue();
        if (queue.submit_woken != nullptr && !is_urgent)
            return queue.submit_woken(queue.context, next), false;
        next_ = &next;
        was_there_ = is_there;
        if constexpr (may_schedule) {
            if (queue.submit == nullptr) return schedule(origin);
        }
        return submit(hop_.emplace_from([this] { return queued_trip(*this); }), queue, is_urgent);
    }

    /// Hops, unless this thread is on the scheduler already.
    template <class Origin>
    [[nodiscard]] bool go_to(Origin origin, job& next, if_unknown guess = {},
                             bool is_urgent = false) noexcept {
        if (detail::runs_this_thread(origin(), guess)) return true;  // a statement of its own ends the copy
        return hop(origin, next, is_urgent);
    }

    /// A hop that only gives other work a turn, so that a refusal does no harm.
    template <class Origin>
    [[nodiscard]] bool yield(Origin origin, job& next) noexcept {
        const bool has_arrived = hop(origin, next, false, true);
        if (has_arrived) job_budget::renew();
        return has_arrived;
    }

    /// A hop for a thread that only delivers the news. `next` is run in any case.
    template <class Origin>
    EX_HOT void post(Origin origin, job& next, bool is_urgent = false) noexcept {
        if (!hop(origin, next, is_urgent)) return;
        const trampoline::wake_boundary boundary;
        trampoline::run(next);
    }

private:
    static constexpr bool is_connected = !std::is_same_v<Caller, no_data>;
    static constexpr bool may_schedule = is_connected || !always_has_queue<Scheduler>;

    template <class Origin>
    EX_COLD bool schedule([[maybe_unused]] Origin origin) noexcept {
        if constexpr (!is_connected) {
            if (detail::catch_exception([&] { connect(origin()); })) {
                if (!was_there_) detail::terminate_for_failed_return();
                return true;
            }
        }
        return inline_.start(hop_.template get<hop_operation>());
    }

    using arrival = trip_receiver<Caller>;
    using hop_sender = std::conditional_t<may_schedule, schedule_result_t<Scheduler&>, inline_sender>;
    using hop_operation = connect_result_t<hop_sender, arrival>;

    one_of<hop_operation, queued_trip> hop_;
};

/// The origin of a trip whose caller keeps the scheduler.
template <class Scheduler>
struct origin_of {
    const Scheduler* kept;

    Scheduler operator()() const noexcept { return *kept; }
};

template <class Env>
concept borrows_start_scheduler =
    requires { typename std::remove_cvref_t<answer_t<Env, get_start_scheduler_t>>::borrowed_type; };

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
