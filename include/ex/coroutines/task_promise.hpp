// The promise of a task: what co_await, co_yield and co_return do in its body.
#pragma once

#include <coroutine>
#include <cstddef>
#include <exception>
#include <memory>
#include <type_traits>
#include <utility>

#include <ex/algorithms/affine.hpp>
#include <ex/coroutines/as_awaitable.hpp>
#include <ex/coroutines/await_note.hpp>
#include <ex/coroutines/awaited_error.hpp>
#include <ex/coroutines/child_task_awaiter.hpp>
#include <ex/coroutines/fork_join/then_awaiter.hpp>
#include <ex/coroutines/fork_join/when_all_awaiter.hpp>
#include <ex/coroutines/frame_memory.hpp>
#include <ex/coroutines/task_state.hpp>
#include <ex/detail/config.hpp>
#include <ex/detail/job_budget.hpp>
#include <ex/detail/trampoline.hpp>
#include <ex/kit/consumer.hpp>
#include <ex/kit/sender_base.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/kit/user_code.hpp>
#include <ex/stop/token_deadline.hpp>

namespace ex {

template <class T, class Environment>
class task;

namespace why {
struct co_return_needs_a_value_of_the_tasks_type;
struct a_task_is_not_a_generator_so_co_yield_takes_only_with_error;
struct the_error_must_convert_to_exactly_one_of_the_tasks_error_types;
}  // namespace why

/// `co_yield with_error{error}` ends a task with that error, without throwing.
template <class Error>
struct with_error {
    using type = std::remove_cvref_t<Error>;

    // Not an aggregate: g++ 12 destroys the member of an aggregate temporary in co_yield twice.
    with_error(type reason) noexcept(std::is_nothrow_move_constructible_v<type>)  // NOLINT: like an aggregate
        : error(std::move(reason)) {}

    type error;
};

template <class Error>
with_error(Error) -> with_error<Error>;

namespace detail {

/// Ends the task once it is suspended, since that destroys the frame.
template <class State>
struct finish_task {
    State* state;

    static constexpr bool await_ready() noexcept { return false; }
    void await_suspend(std::coroutine_handle<> /*frame*/) const noexcept { state->finish(*state, false); }
    static void await_resume() noexcept {}
};

/// At the end of the body, a task need not suspend if whoever resumed it will take it from here.
template <class State>
struct leave_task : finish_task<State> {
    [[nodiscard]] bool await_ready() const noexcept {
        bool* ended = this->state->tell_resumer;
        if (ended != nullptr) *ended = true;
        return ended != nullptr;
    }
};

template <class Error>
struct accepting_rule {
    template <class Declared>
        requires(!std::is_convertible_v<Error, Declared>)
    static completion_signatures<> rewrite(set_error_t (*)(Declared));
};

/// False if a domain or the sender itself wants a say in the way back; then the real `affine` is used.
/// Otherwise the awaiter returns there itself, which saves storing the result twice.
template <class Sender, class Env>
concept returns_plainly =
    !requires { std::declval<Sender>().affine(); } && !has_await_adaptor<Sender> &&
    among<completion_domain_t<void, Sender, forwarding_env_t<Env>>, default_domain, parallel_domain>;

struct co_return_statement;

/// Awaiting a task of a reference gives a copy, which is left to the general awaiter.
template <class Sender>
inline constexpr bool is_plain_task = false;
template <class T>
inline constexpr bool is_plain_task<task<T, env<>>> = !std::is_reference_v<T>;

// A promise may have return_value or return_void, but not both.
template <class T, class Environment>
class task_return {
public:
    template <class Value = T>
        requires std::is_constructible_v<T, Value>
    void return_value(Value&& value) {
        state_->result.emplace(std::in_place, std::forward<Value>(value));
    }

    template <class Other, class Mistake = refusal_t<std::is_constructible_v<T, Other>, co_return_statement,
                                                     why::co_return_needs_a_value_of_the_tasks_type, Other>>
    auto return_value(Other&& other);

protected:
    task_state<T, Environment>* state_ = nullptr;
};

template <class Environment>
class task_return<void, Environment> {
public:
    void return_void() noexcept {}

protected:
    task_state<void, Environment>* state_ = nullptr;
};

/// `Derived` is void for a task. Another kind of coroutine that awaits as a task does names its own promise.
template <class T, class Environment, class Derived>
class task_promise : public task_return<T, Environment> {
    using promise = std::conditional_t<std::is_void_v<Derived>, task_promise, Derived>;
    using options = task_options<Environment>;
    using state = task_state<T, Environment>;

    template <class Sender>
    static constexpr bool needs_to_return = !std::is_same_v<typename options::scheduler, inline_scheduler> &&
                                            !kit::completes_where_started<Sender>;

    /// An lvalue is copied, as `affine` would copy it, unless it is an awaiter that needs no way back.
    template <class Sender>
    using awaited_t =
        std::conditional_t<std::is_same_v<typename options::scheduler, inline_scheduler> ||
                               (kit::completes_where_started<Sender> && awaiter_in<awaiter_t<Sender>, void>),
                           Sender, std::remove_cvref_t<Sender>>;

    template <class Sender, class Self = task_promise>
    using awaiter_verdict_t =
        nested_mistake_t<decltype(std::declval<Self&>().await_and_come_back(std::declval<Sender>())), Sender,
                         task_env<T, Environment>>;

public:
    /// Whether it has other error_types than the default.
    static constexpr bool has_own_errors =
        !std::is_same_v<typename options::errors, kit::exception_unless<false>>;

    // Unless these are inlined, g++ warns that they do not match operator delete.
    EX_INLINE static void* operator new(std::size_t size) {
        return frame_memory::allocate(size, typename options::allocator());
    }

    template <class Allocator, class... Args>
    EX_INLINE static void* operator new(std::size_t size, std::allocator_arg_t /*tag*/,
                                        const Allocator& allocator, const Args&... /*args*/) {
        return frame_memory::allocate(size, allocator);
    }

    template <class Object, class Allocator, class... Args>
    EX_INLINE static void* operator new(std::size_t size, const Object& /*self*/,
                                        std::allocator_arg_t /*tag*/, const Allocator& allocator,
                                        const Args&... /*args*/) {
        return frame_memory::allocate(size, allocator);
    }

    EX_INLINE static void operator delete(void* frame, std::size_t size) noexcept {
        frame_memory::deallocate(frame, size);
    }

    task<T, Environment> get_return_object() noexcept {
        return task<T, Environment>(std::coroutine_handle<task_promise>::from_promise(*this));
    }

    static constexpr std::suspend_always initial_suspend() noexcept { return {}; }
    leave_task<state> final_suspend() const noexcept { return {{this->state_}}; }

    void unhandled_exception() noexcept {
        if constexpr (has_own_errors) {
            if (awaited_error_.pass_up(std::current_exception(), this->state_->error)) return;
        }
        if constexpr (kit::has_signature<typename options::errors, set_error_t(std::exception_ptr)>) {
            this->state_->error.store(set_error, std::current_exception());
        } else {
            kit::terminate_because("an exception left a task whose error_types has no std::exception_ptr");
        }
    }

    std::coroutine_handle<> unhandled_stopped() noexcept {
        this->state_->finish(*this->state_, true);
        return std::noop_coroutine();
    }

    template <class Error>
    auto yield_value(with_error<Error> ending) {
        using given = typename with_error<Error>::type;
        using matches = kit::rewrite_t<typename options::errors, accepting_rule<given>>;
        if constexpr (kit::count_of<set_error_t, matches> != 1) {
            return mistake<task<T, Environment>,
                           why::the_error_must_convert_to_exactly_one_of_the_tasks_error_types, given,
                           typename options::errors>::please_fix;
        } else {
            front_t<front_t<argument_lists_t<set_error_t, matches>>> converted = std::move(ending.error);
            this->state_->error.store(set_error, std::move(converted));
            return finish_task<state>{this->state_};
        }
    }

    template <class Other, class Why = why::a_task_is_not_a_generator_so_co_yield_takes_only_with_error>
    auto yield_value(const Other& other);

    // The line of the source comes as scalars: g++ would write a struct into the frame at every await.
    template <sender Sender>
    EX_INLINE decltype(auto) await_transform(Sender&& sender, const char* file = __builtin_FILE(),
                                             const char* in_function = __builtin_FUNCTION(),
                                             unsigned line = __builtin_LINE()) {
        note.set_line(line);
        if (this->state_->watcher != nullptr) {
            this->state_->begin_watched_await(detail::spelling_of<std::remove_cvref_t<Sender>>(), file,
                                              in_function, line);
        }
        using verdict = await_verdict_t<awaited_t<Sender>, task_env<T, Environment>>;
        if constexpr (kit::is_mistake<verdict>) {
            return verdict::please_fix;
        } else if constexpr (kit::is_mistake<awaiter_verdict_t<awaited_t<Sender>>>) {
            return detail::report<awaiter_verdict_t<awaited_t<Sender>>>();
        } else if constexpr (std::is_same_v<awaited_t<Sender>, Sender>) {
            return await_and_come_back(std::forward<Sender>(sender));
        } else {
            return await_and_come_back(awaited_t<Sender>(sender));
        }
    }

    template <class Other,
              class Mistake = refusal_t<
                  sender<Other>, co_await_expression,
                  why::co_await_needs_a_sender_such_as_schedule_or_sleep_for_or_an_awaitable, Other>>
    auto await_transform(Other&& other);

    /// Each of the library's awaiters calls this when it is about to suspend the task, and one of the next
    /// three when its work has ended.
    template <class Awaiter>
    EX_INLINE void begin_await(Awaiter* awaiter) noexcept {
        note.begin(awaiter);
    }

    /// For work that has failed, before its await ends. It gives the exception to throw. Without exceptions
    /// the task cannot catch, so it ends with the error if it has declared that.
    template <class Error>
    std::exception_ptr await_failed(Error&& error) noexcept {
        constexpr bool is_declared =
            kit::has_signature<typename options::errors, set_error_t(std::decay_t<Error>)>;
        if constexpr (is_declared && !has_exceptions) {
            this->state_->error.store(set_error, std::forward<Error>(error));
            return nullptr;
        } else if constexpr (is_declared && !decays_to<Error, std::exception_ptr>) {
            return awaited_error_.keep(std::forward<Error>(error));
        } else {
            return kit::as_exception_ptr(std::forward<Error>(error));
        }
    }

    /// For work that ended inside await_suspend. If this is false, the task stays suspended and may be gone.
    [[nodiscard]] EX_HOT bool end_await(ending how) noexcept {
        if (!may_go_on(how, false)) return false;
        leave_await();
        this->state_->end_watched_await(how);
        return true;
    }

    /// For work that ended later. It resumes the task, after taking it back to its scheduler if it
    /// `may_be_away`.
    void end_await_and_resume(ending how, bool may_be_away, bool has_worker_to_itself = false) noexcept {
        state& running = *this->state_;
        if (!may_go_on(how, may_be_away)) return;
        running.last_await = how;
        running.has_worker = has_worker_to_itself && !trampoline::is_deep();
        trampoline::run_as<&resume>(running);
    }

    /// For a thread that only delivers the news, and should not be the one to run the task.
    EX_HOT void end_await_and_post(ending how) noexcept {
        state& running = *this->state_;
        running.last_await = how;
        running.has_worker = false;
        running.post(&resume);
    }

    [[nodiscard]] EX_INLINE state& running_state() const noexcept { return *this->state_; }

    [[nodiscard]] task_env<T, Environment> get_env() const noexcept { return {this->state_}; }

    await_note note;

private:
    friend state;

    EX_INLINE promise& self() noexcept { return static_cast<promise&>(*this); }

    EX_HOT void leave_await() noexcept {
        note.end();
        detail::notice_deadline(this->state_->stop_token);
    }

    /// Whether the task ends at this await, instead of going on.
    EX_INLINE static bool ends_task([[maybe_unused]] const state& running, ending how) noexcept {
        if constexpr (has_exceptions) {
            return how == ending::stopped;
        } else {
            return how == ending::stopped || !running.error.empty();
        }
    }

    /// Counts the await against the budget. If this is false, resume() is called when it is the task's turn.
    EX_HOT bool may_go_on(ending how, bool may_be_away) noexcept {
        const bool is_away = may_be_away && !detail::runs_this_thread(this->state_->scheduler);
        if (is_away || ends_task(*this->state_, how) || job_budget::spend()) [[unlikely]]
            return wait_for_turn(how, is_away);
        return true;
    }

    /// A task that is to end goes before the queued jobs, and takes nothing from the budget.
    EX_COLD bool wait_for_turn(ending how, bool is_away) noexcept {
        state& running = *this->state_;
        const bool is_over = ends_task(running, how);
        running.last_await = how;
        running.has_worker = false;
        if (is_away ? !running.hop(&resume, is_over) : !is_over && !running.yield(&resume)) return false;
        if (is_over) trampoline::run_as<&resume>(running);
        return !is_over;
    }

    static void resume(kit::job* base) noexcept {
        state& running = *static_cast<state*>(base);
        std::coroutine_handle<promise>::from_address(running.frame.address()).promise().leave_await();
        const ending how = running.last_await;
        const bool is_over = ends_task(running, how);
        if (is_over) running.end_watched_await(how);
        if (is_over || running.run_to_end(running.has_worker))
            running.finish(running, how == ending::stopped);
    }

    template <class Sender>
    EX_INLINE decltype(auto) await_and_come_back(Sender&& sender) {
        if constexpr (is_plain_task<Sender> && std::is_same_v<Environment, env<>>) {
            return awaiter_for_child(sender);
        } else if constexpr (has_direct_awaiter<Sender, promise> && std::is_same_v<Environment, env<>>) {
            return typename direct_awaiter<Sender, promise>::type(sender, self());
        } else if constexpr (!needs_to_return<Sender>) {
            return awaiter_for(std::forward<Sender>(sender));
        } else if constexpr (std::is_same_v<typename options::scheduler, task_scheduler> &&
                             returns_plainly<Sender, task_env<T, Environment>>) {
            return sender_awaiter<Sender, promise, true>(std::forward<Sender>(sender), self());
        } else {
            return awaiter_for(ex::affine(std::forward<Sender>(sender)));
        }
    }

    template <class Result>
    EX_INLINE child_task_awaiter<Result, promise> awaiter_for_child(task<Result, env<>>& child) noexcept {
        return {child.own_frame(), self()};
    }

    template <class Sender>
    EX_INLINE decltype(auto) awaiter_for(Sender&& sender) {
        using awaiter = decltype(ex::as_awaitable(std::forward<Sender>(sender), self()));
        if constexpr (!resumes_through_promise<awaiter, promise>) {
            this->state_->tell_resumer = nullptr;
            this->state_->has_worker = false;
        }
        return ex::as_awaitable(std::forward<Sender>(sender), self());
    }

    EX_NO_UNIQUE_ADDRESS awaited_error<typename options::errors> awaited_error_;
};

}  // namespace detail

}  // namespace ex
