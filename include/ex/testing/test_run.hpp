// One call of test_context::run: what its sender sees, and how it is driven to an end.
#pragma once

#include <cstddef>
#include <cstdlib>
#include <exception>
#include <memory>
#include <mutex>
#include <new>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>

#include <ex/inspect/pending.hpp>
#include <ex/inspect/tracer.hpp>
#include <ex/kit/queue_scheduler.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/user_code.hpp>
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

/// It is on the heap, because work that cannot be unwound may have to outlive the call.
class test_run {
public:
    struct surroundings {
        test_run* run;

        template <among<get_scheduler_t, get_start_scheduler_t, get_delegation_scheduler_t> Query>
        kit::queue_scheduler<virtual_loop> query(Query /*ask*/) const noexcept {
            return kit::queue_scheduler<virtual_loop>(&run->loop_);
        }
        inplace_stop_token query(get_stop_token_t /*ask*/) const noexcept { return run->stop_.get_token(); }
    };
    using env_type = traced_env<surroundings>;

    /// Frees a run, unless its operation has to stay. Then it frees itself, if that ever completes.
    struct release {
        void operator()(test_run* run) const noexcept {
            if (!std::exchange(run->released_, true) && run->must_stay_) return;
            void* memory = run->memory_;
            run->~test_run();
            std::free(memory);
        }
    };

    /// Uses malloc, so that a test which counts or fails its calls of operator new does not notice.
    template <class Run>
    static std::unique_ptr<Run, release> make(virtual_loop& loop, const source_line& where) {
        std::size_t room = sizeof(Run) + alignof(Run);
        void* const memory = std::malloc(room);
        if (memory == nullptr) detail::throw_exception(std::bad_alloc());
        void* aligned = memory;
        return {::new (std::align(alignof(Run), sizeof(Run), aligned, room)) Run(memory, loop, where), {}};
    }

    test_run(void* memory, virtual_loop& loop, const source_line& where) noexcept
        : memory_(memory),
          loop_(loop),
          root_(nullptr, {detail::spelled<test_context>(), where}, {}, &watcher_) {}
    virtual ~test_run() = default;

    env_type env() noexcept { return {{this}, &root_}; }
    void request_stop() noexcept { stop_.request_stop(); }

    void complete(std::exception_ptr error) noexcept {
        if (released_) return release{}(this);
        loop_.expect_own_thread();
        error_ = std::move(error);
        completed_ = true;
    }

    /// Starts the operation and sees it to its end. Throws whatever went wrong.
    void drive(const violation_trap& violations) {
        const virtual_loop::driving here(loop_);
        root_.begin();
        perhaps_stop();
        start_operation();
        while (!completed_ && !violations.sprung()) {
            perhaps_stop();
            if (!completed_ && !loop_.run_next(never)) break;
        }
        if (!completed_ && !violations.sprung()) {
            const deadlock_error deadlock(detail::pending_tree(is_mine{this}));
            const char* const outer = std::exchange(termination_prefix::text, deadlock.what());
            unwind();
            termination_prefix::text = outer;
            detail::throw_exception(deadlock);
        }
        unwind();
        violations.throw_if_sprung();
        if (error_) std::rethrow_exception(std::move(error_));
    }

private:
    struct is_mine {
        const test_run* run;
        bool operator()(const watcher& each) const noexcept { return &each == &run->watcher_; }
    };

    virtual void start_operation() noexcept = 0;
    virtual void destroy_operation() noexcept = 0;

    void perhaps_stop() noexcept {
        if (!stop_.stop_requested() && loop_.chooses_to_stop()) request_stop();
    }

    /// Work that is still stuck after a stop request is destroyed where it stands, unless it is pinned.
    void unwind() noexcept {
        if (!completed_) request_stop();
        while (!completed_ && (loop_.run_next(never) || loop_.cancel_all_timers())) {
        }
        must_stay_ = !completed_ && has_pinned_step();
        if (!must_stay_) destroy_operation();
    }

    [[nodiscard]] bool has_pinned_step() const noexcept {
        const std::lock_guard guard(step::lock);
        const step* each = step::running.front();
        while (each != nullptr && !(each->is_pinned() && each->has_watcher(is_mine{this}))) each = each->next;
        return each != nullptr;
    }

    void* memory_;
    virtual_loop& loop_;
    inplace_stop_source stop_;
    watcher watcher_;
    step root_;
    std::exception_ptr error_;
    bool completed_ = false;
    bool must_stay_ = false;
    bool released_ = false;
};

template <class Values>
struct test_receiver {
    using receiver_concept = receiver_tag;
    test_run* run;
    std::optional<Values>* values;

    template <class... Args>
    void set_value(Args&&... args) && noexcept {
        run->complete(kit::catch_exception([&] { values->emplace(std::forward<Args>(args)...); }));
    }
    template <class Error>
    void set_error(Error&& error) && noexcept {
        run->complete(kit::as_exception_ptr(std::forward<Error>(error)));
    }
    void set_stopped() && noexcept { run->complete(nullptr); }
    test_run::env_type get_env() const noexcept { return run->env(); }
};

template <class Sender, class Values>
class test_run_of final : public test_run {
public:
    using test_run::test_run;

    void connect(Sender&& sender) {
        operation_.emplace_from(
            [&] { return ex::connect(std::forward<Sender>(sender), test_receiver<Values>{this, &values}); });
    }

    std::optional<Values> values;

private:
    void start_operation() noexcept override { ex::start(*operation_); }
    void destroy_operation() noexcept override { operation_.reset(); }

    kit::slot<connect_result_t<Sender, test_receiver<Values>>> operation_;
};

}  // namespace detail
}  // namespace ex
