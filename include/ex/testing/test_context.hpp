// test_context runs work on the calling thread, in virtual time.
//
//     ex::test_context context;
//     context.run(ex::sleep_for(24h));   // returns at once, with the clock a day later
//
// Nothing depends on a real clock or on another thread, so a test does the same on every run.
#pragma once

#include <exception>
#include <optional>
#include <stdexcept>
#include <string>
#include <tuple>
#include <utility>

#include <ex/contexts/context_scheduler.hpp>
#include <ex/sync_wait.hpp>
#include <ex/testing/virtual_loop.hpp>

namespace ex {

class test_context;

/// What test_context::run throws when its work has not completed and nothing can ever run again.
class deadlock_error : public std::runtime_error {
public:
    explicit deadlock_error(const std::string& pending = {})
        : std::runtime_error("deadlock: the work has not completed, and nothing can run\n" + pending) {}
};

namespace detail {

/// The part of one call of run() that does not depend on the sender.
struct test_run {
    virtual_loop* loop;
    inplace_stop_token token{};
    bool completed = false;
    std::exception_ptr error{};
};

struct test_env {
    const test_run* run;

    template <among<get_scheduler_t, get_start_scheduler_t, get_delegation_scheduler_t> Query>
    context_scheduler<virtual_loop> query(Query /*ask*/) const noexcept {
        return context_scheduler<virtual_loop>(run->loop);
    }
    inplace_stop_token query(get_stop_token_t /*ask*/) const noexcept { return run->token; }
};

template <class Values>
struct test_receiver {
    using receiver_concept = receiver_tag;
    test_run* run;
    std::optional<Values>* values;

    template <class... Args>
    void set_value(Args&&... args) && noexcept {
        finish(detail::catch_exception([&] { values->emplace(std::forward<Args>(args)...); }));
    }
    template <class Error>
    void set_error(Error&& error) && noexcept {
        finish(detail::as_exception_ptr(std::forward<Error>(error)));
    }
    void set_stopped() && noexcept { finish(nullptr); }
    test_env get_env() const noexcept { return {run}; }

    void finish(std::exception_ptr error) const noexcept {
        run->loop->expect_own_thread();
        run->error = std::move(error);
        run->completed = true;
    }
};

/// Tests often run work that can only fail or hang, so a sender with no value counts as sending `()`.
template <class Set>
using with_some_value_t = merge_t<Set, signatures_if<!may_send<Set, set_value_t>, set_value_t()>>;

}  // namespace detail

/// A single-threaded context whose clock starts at zero and moves only in advance() and run().
class test_context {
public:
    using scheduler_type = detail::context_scheduler<detail::virtual_loop>;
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
    [[nodiscard]] time_point now() const noexcept { return time_point(duration(loop_.current_time())); }

    /// Runs all that is ready, and all that this makes ready, without moving the clock.
    void run_ready() noexcept { advance(duration::zero()); }

    /// Moves the clock forward by `delay`. On the way it halts at each timer, and runs what is ready there.
    template <class Rep, class Period>
    void advance(std::chrono::duration<Rep, Period> delay) noexcept {
        const detail::virtual_loop::driving here(loop_);
        const detail::ticks goal =
            detail::saturating_add(loop_.current_time(), detail::saturating_ceil<duration>(delay).count());
        while (loop_.find_work(goal)) run_next();
        loop_.move_clock_to(goal);
    }

    /// Runs `sender` to completion and returns or throws as sync_wait does. Whenever nothing is ready, the
    /// clock jumps to the next timer. If there is none, it unwinds the work and throws deadlock_error.
    template <sender Sender, stoppable_token Token = never_stop_token>
    auto run(Sender&& sender, Token token = {}) {
        using signatures = detail::with_some_value_t<detail::signatures_t<Sender, detail::test_env>>;
        using verdict = decltype(detail::awaited_signature<test_context, signatures>());
        if constexpr (detail::is_mistake<verdict>) {
            return verdict::please_fix;
        } else {
            using values_t = typename detail::with_value_tuple<verdict>::value_tuple;
            std::optional<values_t> values;
            inplace_stop_source stop;
            const stop_callback_for_t<Token, stop_requester> relay(token, stop_requester{&stop});
            detail::test_run state{&loop_, stop.get_token()};
            auto operation =
                ex::connect(std::forward<Sender>(sender), detail::test_receiver<values_t>{&state, &values});
            const detail::virtual_loop::driving here(loop_);
            ex::start(operation);
            finish(state, stop);
            return values;
        }
    }

    template <class First, class... Rest,
              class Why = std::conditional_t<!sender<First> && sender<std::remove_cvref_t<First>>,
                                             why::the_argument_cannot_be_copied_use_std_move,
                                             why::expected_a_sender_and_perhaps_a_stop_token>>
        requires(!(sender<First> && sizeof...(Rest) <= 1 && (stoppable_token<Rest> && ...)))
    void run(First&& first, Rest... rest) = delete;

private:
    struct stop_requester {
        inplace_stop_source* source;
        void operator()() const noexcept { source->request_stop(); }
    };

    void run_next() noexcept { loop_.run_job(0); }

    bool run_until(const bool& done) noexcept {
        while (!done && loop_.find_work(detail::never)) run_next();
        return done;
    }

    void finish(detail::test_run& state, inplace_stop_source& stop) {
        if (!run_until(state.completed)) {
            // Work that is still stuck after this is destroyed where it stands.
            stop.request_stop();
            while (!run_until(state.completed) && loop_.cancel_all_timers()) {
            }
            detail::throw_exception(deadlock_error());
        }
        if (state.error) std::rethrow_exception(std::move(state.error));
    }

    detail::virtual_loop loop_;
};

}  // namespace ex
