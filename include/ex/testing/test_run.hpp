// One call of test_context::run: what its sender sees, and how it is driven to an end.
#pragma once

#include <exception>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>

#include <ex/contexts/context_scheduler.hpp>
#include <ex/inspect/pending.hpp>
#include <ex/inspect/tracer.hpp>
#include <ex/testing/violation.hpp>
#include <ex/testing/virtual_loop.hpp>

namespace ex {

class test_context;

/// What test_context::run throws when its work has not completed and nothing can ever run again. what()
/// shows who was waiting for whom.
class deadlock_error : public std::runtime_error {
public:
    explicit deadlock_error(const std::string& pending = {})
        : std::runtime_error("deadlock: the work has not completed, and nothing can run\n" + pending) {}
};

namespace detail {

class test_run {
public:
    struct surroundings {
        test_run* run;

        template <among<get_scheduler_t, get_start_scheduler_t, get_delegation_scheduler_t> Query>
        context_scheduler<virtual_loop> query(Query /*ask*/) const noexcept {
            return context_scheduler<virtual_loop>(&run->loop_);
        }
        inplace_stop_token query(get_stop_token_t /*ask*/) const noexcept { return run->stop_.get_token(); }
    };
    using env_type = traced_env<surroundings>;

    test_run(virtual_loop& loop, const source_place& place) noexcept
        : loop_(loop), root_(nullptr, {detail::spelled<test_context>(), place}, {}, &watcher_) {}

    env_type env() noexcept { return {{this}, &root_}; }
    void request_stop() noexcept { stop_.request_stop(); }

    void complete(std::exception_ptr error) noexcept {
        loop_.expect_own_thread();
        error_ = std::move(error);
        completed_ = true;
    }

    template <class Operation>
    void drive(Operation& operation) {
        const virtual_loop::driving here(loop_);
        root_.begin();
        perhaps_stop();
        ex::start(operation);
        while (!completed_ && !violations_.sprung()) {
            perhaps_stop();
            if (!completed_ && !run_next()) break;
        }
        if (!completed_) give_up();
    }

    /// Call once the operation is destroyed, since that too can break a rule.
    void throw_if_failed() {
        if (deadlock_) detail::throw_exception(deadlock_error(*deadlock_));
        violations_.throw_if_sprung();
        if (error_) std::rethrow_exception(std::move(error_));
    }

private:
    void perhaps_stop() noexcept {
        if (!stop_.stop_requested() && loop_.chooses_to_stop()) request_stop();
    }

    bool run_next() noexcept { return loop_.run_next(never); }

    /// Unwinds what can be unwound. Work that is still stuck after this is destroyed where it stands.
    void give_up() {
        if (!violations_.sprung()) {
            deadlock_ = detail::pending_tree([this](const watcher& each) { return &each == &watcher_; });
        }
        request_stop();
        while (!completed_ && (run_next() || loop_.cancel_all_timers())) {
        }
    }

    virtual_loop& loop_;
    inplace_stop_source stop_;
    watcher watcher_;
    step root_;
    violation_trap violations_;
    bool completed_ = false;
    std::exception_ptr error_;
    std::optional<std::string> deadlock_;
};

template <class Values>
struct test_receiver {
    using receiver_concept = receiver_tag;
    test_run* run;
    std::optional<Values>* values;

    template <class... Args>
    void set_value(Args&&... args) && noexcept {
        run->complete(detail::catch_exception([&] { values->emplace(std::forward<Args>(args)...); }));
    }
    template <class Error>
    void set_error(Error&& error) && noexcept {
        run->complete(detail::as_exception_ptr(std::forward<Error>(error)));
    }
    void set_stopped() && noexcept { run->complete(nullptr); }
    test_run::env_type get_env() const noexcept { return run->env(); }
};

}  // namespace detail
}  // namespace ex
