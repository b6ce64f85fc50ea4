// How an operation that goes on after a wait gets back to the scheduler that started it.
//
// Its next child is promised that scheduler as get_start_scheduler, and a task relies on the promise. The
// trip cannot be cancelled. If there is no such scheduler, or it fails, the work goes on where it is.
#pragma once

#include <ex/core/connect.hpp>
#include <ex/core/scheduler.hpp>
#include <ex/detail/exceptions.hpp>
#include <ex/detail/slot.hpp>
#include <ex/detail/trampoline.hpp>

namespace ex::detail {

struct job_receiver {
    using receiver_concept = receiver_tag;
    job* work;

    // The scheduler may be one that completes inline, so the stack still has to be kept flat.
    void set_value() const noexcept { trampoline::run(*work); }
    void set_stopped() const noexcept { set_value(); }
    template <class Error>
    void set_error(Error&& /*error*/) const noexcept {
        set_value();
    }
};

template <class Receiver>
class way_home {
public:
    /// Queues `work` on the receiver's start scheduler.
    void post(const Receiver& /*receiver*/, job& work) noexcept { trampoline::run(work); }

    /// Whether the next step has to be posted. `at_home` is true if the types show that we never left.
    bool must_post(const Receiver& /*receiver*/, bool /*at_home*/) noexcept { return false; }

    /// Runs `work` on the start scheduler, on a flat stack, and without a hop if none is needed.
    void resume(const Receiver& /*receiver*/, job& work, bool /*at_home*/) noexcept { trampoline::run(work); }
};

template <class Receiver>
    requires answers<env_of_t<Receiver>, get_start_scheduler_t>
class way_home<Receiver> {
public:
    void post(const Receiver& receiver, job& work) noexcept {
        const auto connect_hop = [&] {
            return ex::connect(ex::schedule(get_start_scheduler(ex::get_env(receiver))), job_receiver{&work});
        };
        if (detail::catch_exception([&] { hop_.emplace_from(connect_hop); })) {
            trampoline::run(work);
        } else {
            ex::start(*hop_);
        }
    }

    bool must_post(const Receiver& receiver, bool at_home) noexcept {
        // A loop that never waits still gives up its turn now and then, or a timer on this same thread
        // could not stop it. The counter wraps every 256 steps.
        return ++steps_ == 0 ||
               !(at_home || detail::runs_this_thread(get_start_scheduler(ex::get_env(receiver))));
    }

    void resume(const Receiver& receiver, job& work, bool at_home) noexcept {
        if (must_post(receiver, at_home)) {
            post(receiver, work);
        } else {
            trampoline::run(work);
        }
    }

private:
    slot<connect_result_t<schedule_result_t<start_scheduler_t<env_of_t<Receiver>>>, job_receiver>> hop_;
    unsigned char steps_ = 0;
};

}  // namespace ex::detail
