// test_context runs work on the calling thread, in virtual time.
//
//     ex::test_context context;
//     context.run(ex::sleep_for(24h));   // returns at once, with the clock a day later
//
// Nothing depends on a real clock or on another thread, so a test does the same on every run.
#pragma once

#include <utility>

#include <ex/kit/consumer.hpp>
#include <ex/kit/queue_scheduler.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/sync_wait.hpp>
#include <ex/testing/test_run.hpp>
#include <ex/testing/virtual_loop.hpp>

namespace ex {
namespace detail {

/// Tests often run work that can only fail or hang, so a sender with no value counts as sending `()`.
template <class Set>
using with_some_value_t = kit::merge_t<Set, signatures_if<!may_send<Set, set_value_t>, set_value_t()>>;

}  // namespace detail

/// A single-threaded context whose clock starts at zero and moves only in advance() and run().
class test_context {
    template <class Signature>
    using receiver_t = detail::test_receiver<typename detail::with_value_tuple<Signature>::value_tuple>;

public:
    using scheduler_type = kit::queue_scheduler<detail::virtual_loop>;
    using time_point = detail::clock::time_point;
    using duration = detail::clock::duration;

    test_context() noexcept = default;
    test_context(test_context&&) = delete;

    /// Runs what is ready. Pending timers complete as stopped.
    ~test_context() {
        do {
            run_ready();
        } while (loop_.cancel_all_timers());
    }

    [[nodiscard]] scheduler_type get_scheduler() noexcept { return scheduler_type(&loop_); }
    [[nodiscard]] time_point now() const noexcept { return loop_.now(); }

    /// Runs all that is ready, and all that this makes ready, without moving the clock.
    void run_ready() noexcept { advance(duration::zero()); }

    /// Moves the clock forward by `delay`. On the way it halts at each timer, and runs what is ready there.
    template <class Rep, class Period>
    void advance(std::chrono::duration<Rep, Period> delay) noexcept {
        const detail::virtual_loop::driving here(loop_);
        const time_point goal = detail::saturating_add(loop_.now(), detail::saturating_ceil<duration>(delay));
        while (loop_.run_next(goal)) {
        }
        loop_.move_clock_to(goal);
    }

    /// Runs `sender` to completion and returns or throws as sync_wait does. Whenever nothing is ready, the
    /// clock jumps to the next timer. If there is none, it unwinds the work and throws deadlock_error.
    template <sender Sender, stoppable_token Token = never_stop_token>
    auto run(Sender&& sender, Token token = {}, detail::source_line where = detail::source_line::here()) {
        using signatures = detail::with_some_value_t<kit::signatures_t<Sender, detail::test_run::env_type>>;
        using verdict = decltype(ex::sync_wait_signature<test_context, signatures>());
        if constexpr (kit::is_mistake<verdict>) {
            return verdict::please_fix;
        } else if constexpr (kit::is_mistake<kit::connect_verdict_t<Sender, receiver_t<verdict>>>) {
            return detail::report<kit::connect_verdict_t<Sender, receiver_t<verdict>>>();
        } else {
            using values_t = typename detail::with_value_tuple<verdict>::value_tuple;
            const detail::violation_trap violations;
            const auto state = detail::test_run::make<detail::test_run_of<Sender, values_t>>(loop_, where);
            const stop_callback_for_t<Token, stop_requester> relay(token, stop_requester{state.get()});
            state->connect(std::forward<Sender>(sender));
            state->drive(violations);
            return std::move(state->values);
        }
    }

    template <
        class First, class... Rest,
        class Mistake = detail::refusal_t<detail::consumes<sync_wait_t, First, Rest...>, test_context,
                                          why::expected_a_sender_and_perhaps_a_stop_token, First, Rest...>>
    auto run(First&& first, Rest&&... rest);

private:
    struct stop_requester {
        detail::test_run* state;
        void operator()() const noexcept { state->request_stop(); }
    };

    detail::virtual_loop loop_;
};

}  // namespace ex
