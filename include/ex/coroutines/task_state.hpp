// What a running task knows of the world, and the operation that tells it.
//
// A coroutine's body is compiled before its receiver is known. So the operation has two layers: task_state,
// which the body sees, and task_operation, which adds the receiver.
#pragma once

#include <coroutine>
#include <cstddef>
#include <memory>
#include <type_traits>
#include <utility>

#include <ex/core/observer.hpp>
#include <ex/coroutines/task_schedulers.hpp>
#include <ex/coroutines/yield_queue.hpp>
#include <ex/detail/trampoline.hpp>
#include <ex/kit/claim.hpp>
#include <ex/kit/return_trip.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/stored_completion.hpp>
#include <ex/kit/user_code.hpp>
#include <ex/stop/stop_relay.hpp>

namespace ex::detail {

template <class Default, template <class> class Member, class Environment>
struct member_or {
    using type = Default;
};
template <class Default, template <class> class Member, class Environment>
    requires requires { typename Member<Environment>; }
struct member_or<Default, Member, Environment> {
    using type = Member<Environment>;
};

/// The choices that a task's `Environment` may make, with their defaults.
template <class Environment>
struct task_options {
    template <class Options>
    using allocator_in = typename Options::allocator_type;
    template <class Options>
    using scheduler_in = typename Options::start_scheduler_type;
    template <class Options>
    using stop_source_in = typename Options::stop_source_type;
    template <class Options>
    using errors_in = typename Options::error_types;

    using allocator = typename member_or<std::allocator<std::byte>, allocator_in, Environment>::type;
    using scheduler = typename member_or<task_scheduler, scheduler_in, Environment>::type;
    using stop_source = typename member_or<inplace_stop_source, stop_source_in, Environment>::type;
    using errors = typename member_or<kit::exception_unless<false>, errors_in, Environment>::type;
};

/// What `co_return` gave. `T` may be a reference.
template <class T>
struct task_result {
    template <class Value>
    task_result(std::in_place_t /*tag*/, Value&& source) : value(std::forward<Value>(source)) {}
    T value;
};
template <>
struct task_result<void> {};

/// Points to the task's `Environment` object, unless that is the default, which answers nothing.
template <class Environment>
struct custom_environment {
    explicit custom_environment(Environment& target) noexcept : object(std::addressof(target)) {}
    Environment* object;
};
template <>
struct custom_environment<env<>> {
    explicit custom_environment(const env<>& /*target*/) noexcept {}
};

/// What a task needs only if it has to wait. A child task shares its parent's, since only one of them runs at
/// a time.
template <class Scheduler>
struct waiting_parts {
    template <class Token>
    EX_INLINE explicit waiting_parts(const Token& token, stop_slot* outer = nullptr) noexcept
        : listeners(own_listeners.choose_for(token, outer)) {}

    /// Call before the task's completion is reported.
    EX_INLINE void release() noexcept {
        own_listeners.detach();
        way.release();
    }

    stop_slot own_listeners;
    stop_slot* listeners;
    return_trip<Scheduler> way;
};

/// What a task seldom looks at. A child task copies only the pointer to its parent's.
struct task_context {
    borrowed<any_scheduler> clock;
    yield_queue* yields;          // may be null
    const local_binding* locals;  // likewise
};

template <class T, class Environment>
struct task_state : kit::job {
    using options = task_options<Environment>;
    using held_scheduler = held_scheduler_t<typename options::scheduler>;
    using finisher = void(task_state&, bool stopped) noexcept;

    template <class Surroundings, class Env>
    EX_INLINE task_state(std::coroutine_handle<>& owned, finisher* on_finish, Surroundings& around,
                         const Env& env)
        : kit::job(left_unset{}),
          finish(on_finish),
          environment(around.custom),
          scheduler(around.schedulers.scheduler(env)),
          context(&around.own_context),
          waiting(&around.own_waiting),
          allocator(detail::answer_or_default<typename options::allocator, get_allocator_t>(env)),
          stop_token(around.stop.token(get_stop_token(env))),
          frame(std::exchange(owned, {})) {}

    /// A child that shares its surroundings with the task that awaits it, but for the stop token.
    template <class Other>
    EX_INLINE task_state(const task_state<Other, Environment>& parent, inplace_stop_token token,
                         std::coroutine_handle<>& owned, finisher* on_finish) noexcept
        : kit::job(left_unset{}),
          finish(on_finish),
          environment(parent.environment),
          scheduler(parent.scheduler),
          context(parent.context),
          waiting(parent.waiting),
          stop_token(token),
          frame(std::exchange(owned, {})),
          watcher(parent.watcher) {}

    EX_INLINE ~task_state() {
        if (frame) abandon();
    }

    EX_COLD void abandon() noexcept {
        frame.destroy();
        end_watched_await(ending::abandoned);
    }

    // For <ex/inspect.hpp>. When nobody watches, each costs one predictable branch.
    EX_COLD void begin_watched_await(const char* spelling, const char* file, const char* in_function,
                                     unsigned line) noexcept {
        inplace_stop_token token;
        if constexpr (std::is_same_v<typename options::stop_source, inplace_stop_source>) token = stop_token;
        end_watched_await(ending::error);  // an await whose connect threw is still open
        watcher = watcher->begin_await(this, {spelling, {file, in_function, line}, true}, token);
    }
    void end_watched_await(ending how) noexcept {
        if (watcher != nullptr) [[unlikely]]
            watcher = watcher->end_await(this, how);
    }

    // These three return true if the task may go on at once. Otherwise `on_arrival` is called on its
    // scheduler, with this object as the job.

    /// For a task that is about to begin beside others. While the budget is spent it waits, as they do.
    [[nodiscard]] EX_INLINE bool may_begin(function* on_arrival) noexcept {
        return !job_budget::is_spent() || context->yields == nullptr || yield(on_arrival);
    }

    [[nodiscard]] EX_COLD bool yield(function* on_arrival) noexcept {
        if (watcher != nullptr) watcher->note_visit();
        execute = on_arrival;
        return context->yields != nullptr ? context->yields->yield(*this)
                                          : trip().yield(origin_of<held_scheduler>{&scheduler}, *this);
    }

    [[nodiscard]] EX_COLD bool hop(function* on_arrival, bool is_urgent = false) noexcept {
        if (watcher != nullptr) watcher->note_visit();
        execute = on_arrival;
        return trip().hop(origin_of<held_scheduler>{&scheduler}, *this, is_urgent);
    }

    /// `on_arrival` is called in any case. Work that has been asked to stop goes before the queued jobs.
    EX_HOT void post(function* on_arrival) noexcept {
        execute = on_arrival;
        trip().post(origin_of<held_scheduler>{&scheduler}, *this, detail::is_known_to_stop(stop_token));
    }

    /// Most forked tasks never wait, so their parts are built when one is about to.
    EX_HOT waiting_parts<typename options::scheduler>& prepare_to_wait() noexcept {
        return *waiting ? waiting->get() : waiting->emplace(stop_token);
    }
    EX_HOT return_trip<typename options::scheduler>& trip() noexcept { return prepare_to_wait().way; }

    /// Runs the body until it suspends or ends. If it suspended, this object may be gone. If it ended, the
    /// frame has destroyed itself, which is cheaper than suspending once more to be destroyed.
    [[nodiscard]] EX_INLINE bool run_to_end(bool has_worker_to_itself = false) noexcept {
        has_worker = has_worker_to_itself;
        bool ended = false;
        tell_resumer = &ended;
        watcher == nullptr ? frame.resume() : resume_watched();
        if (ended) frame = {};
        return ended;
    }

    EX_COLD void resume_watched() noexcept {
        const watched_run run(watcher, "task", this);
        end_watched_await(last_await);
        frame.resume();
    }

    template <class Promise>
    EX_INLINE void introduce_to() noexcept {
        std::coroutine_handle<Promise>::from_address(frame.address()).promise().state_ = this;
    }

    EX_INLINE void destroy_frame() noexcept {
        if (frame) std::exchange(frame, {}).destroy();
    }

    EX_INLINE std::add_rvalue_reference_t<T> take_result() noexcept {
        if (!result) kit::terminate_because("a task ran off its end without co_return");
        return static_cast<T&&>(result->value);
    }

    finisher* finish;
    bool* tell_resumer;  // NOLINT: set at each resumption; null if that is not through run_to_end()
    EX_NO_UNIQUE_ADDRESS custom_environment<Environment> environment;
    held_scheduler scheduler;
    const task_context* context;
    kit::slot<waiting_parts<typename options::scheduler>>* waiting;
    /// Set at each resumption: no caller on this stack has anything left to do that another worker could not
    /// take.
    bool has_worker;                    // NOLINT
    ending last_await = ending::value;  // of a task that is about to be resumed
    EX_NO_UNIQUE_ADDRESS typename options::allocator allocator;
    token_of_source_t<typename options::stop_source> stop_token;
    std::coroutine_handle<> frame;
    observer* watcher = nullptr;

    // The result lives here and not in the frame, which is destroyed before the receiver hears of it.
    kit::slot<task_result<T>> result;
    kit::stored_completion<typename options::errors> error;
};

/// The environment of whatever a task awaits.
template <class T, class Environment>
struct task_env {
    const task_state<T, Environment>* state;

    const auto& query(get_start_scheduler_t /*ask*/) const noexcept { return state->scheduler; }
    borrowed<any_scheduler> query(get_time_scheduler_t /*ask*/) const noexcept {
        return state->context->clock;
    }
    typename task_options<Environment>::allocator query(get_allocator_t /*ask*/) const noexcept {
        return state->allocator;
    }
    EX_INLINE token_of_source_t<typename task_options<Environment>::stop_source> query(
        get_stop_token_t /*ask*/) const noexcept {
        return state->stop_token;
    }
    EX_INLINE stop_slot* query(get_stop_slot_t /*ask*/) const noexcept {
        return *state->waiting ? state->waiting->get().listeners : nullptr;
    }
    observer* query(get_observer_t /*ask*/) const noexcept { return state->watcher; }
    yield_queue* query(get_yield_queue_t /*ask*/) const noexcept { return state->context->yields; }
    const local_binding* query(get_task_locals_t /*ask*/) const noexcept { return state->context->locals; }

    template <forwarded Query, class... Args, class Object = Environment>
    auto query(Query ask, Args&&... args) const
        noexcept(noexcept(std::declval<Object&>().query(ask, std::declval<Args>()...)))
            -> decltype(std::declval<Object&>().query(ask, std::declval<Args>()...)) {
        return state->environment.object->query(ask, std::forward<Args>(args)...);
    }
};

template <class Env, class Environment>
concept declares_env_type_for = requires { typename Environment::template env_type<Env>; };

template <class Environment, class Env>
struct own_env {
    using type = env<>;
};
template <class Environment, declares_env_type_for<Environment> Env>
struct own_env<Environment, Env> {
    using type = typename Environment::template env_type<Env>;
};

/// A `Target` made from the first of the sources that it takes, or else from nothing.
template <class Target>
Target build_from() {
    return Target();
}
template <class Target, class First, class... Rest>
Target build_from([[maybe_unused]] First&& first, [[maybe_unused]] Rest&&... rest) {
    if constexpr (std::is_constructible_v<Target, First>) {
        return Target(std::forward<First>(first));
    } else {
        return detail::build_from<Target>(std::forward<Rest>(rest)...);
    }
}

template <class Target, class... Sources>
inline constexpr bool nothrow_build_from = std::is_nothrow_default_constructible_v<Target>;
template <class Target, class First, class... Rest>
inline constexpr bool nothrow_build_from<Target, First, Rest...> =
    std::is_constructible_v<Target, First> ? std::is_nothrow_constructible_v<Target, First>
                                           : nothrow_build_from<Target, Rest...>;

/// An `Environment` that has not asked for an environment of its own is offered the receiver's first. A
/// constructor that takes anything would otherwise get an empty one.
template <class Environment, class Own, class Env>
Environment build_environment(Own& own, Env&& outer) {
    if constexpr (declares_env_type_for<Env, Environment>) {
        return detail::build_from<Environment>(own, std::forward<Env>(outer));
    } else {
        return detail::build_from<Environment>(std::forward<Env>(outer), own);
    }
}

/// Connecting can throw only if a scheduler is too large to store in place, or in a custom environment.
template <class Environment, class Env, class Options = task_options<Environment>,
          class Own = typename own_env<Environment, Env>::type>
concept nothrow_task_connect =
    nothrow_build_from<Own, Env> &&
    (declares_env_type_for<Env, Environment> ? nothrow_build_from<Environment, Own&, Env>
                                             : nothrow_build_from<Environment, Env, Own&>) &&
    std::is_nothrow_default_constructible_v<typename Options::stop_source> &&
    task_schedulers<typename Options::scheduler, std::remove_cvref_t<Env>>::nothrow;

/// A base of the operation, because the state is built from these.
template <class Environment, class Receiver>
struct task_surroundings {
    using own_env_type = typename own_env<Environment, env_of_t<Receiver>>::type;

    explicit task_surroundings(Receiver& target)
        : receiver(std::move(target)),
          own(detail::build_from<own_env_type>(ex::get_env(receiver))),
          custom(detail::build_environment<Environment>(own, ex::get_env(receiver))),
          schedulers(ex::get_env(receiver)),
          yield_choice(schedulers.scheduler(ex::get_env(receiver)),
                       own_waiting
                           .emplace(stop.token(detail::receiver_token(receiver)),
                                    detail::stop_slot_in(ex::get_env(receiver)))
                           .way),
          own_context{schedulers.clock(ex::get_env(receiver)), yield_choice.choose(ex::get_env(receiver)),
                      detail::task_locals_in(ex::get_env(receiver))} {}

    Receiver receiver;
    own_env_type own;
    Environment custom;
    task_schedulers<typename task_options<Environment>::scheduler, std::remove_cvref_t<env_of_t<Receiver>>>
        schedulers;
    stop_token_adapter<receiver_token_t<Receiver>, typename task_options<Environment>::stop_source> stop;
    kit::slot<waiting_parts<typename task_options<Environment>::scheduler>> own_waiting;
    EX_NO_UNIQUE_ADDRESS yield_queue_choice<typename task_options<Environment>::scheduler,
                                            std::remove_cvref_t<env_of_t<Receiver>>>
        yield_choice;
    task_context own_context;
};

template <class Promise, class T, class Environment, class Receiver>
class task_operation : task_surroundings<Environment, Receiver>, task_state<T, Environment> {
    using surroundings = task_surroundings<Environment, Receiver>;
    using state = task_state<T, Environment>;

public:
    using operation_state_concept = operation_state_tag;

    EX_INLINE task_operation(std::coroutine_handle<>& owned, Receiver& target)
        : surroundings(target),
          state(owned, &complete, static_cast<surroundings&>(*this), ex::get_env(this->receiver)) {}

    EX_INLINE void start() & noexcept {
        if (!this->frame) kit::terminate_because("the operation of a task was started a second time");
        kit::give_back_claim(this->receiver);
        this->stop.attach(detail::receiver_token(this->receiver));
        this->watcher = detail::observer_of(this->receiver);
        this->template introduce_to<Promise>();
        job_budget::renew_if_outermost();
        if (hold_context_and_check() || this->hop(&begin)) trampoline::run_as<&begin>(*this);
    }

private:
    /// True if this thread is on the task's scheduler. It asks the environment's own answer, which is quicker
    /// than the erased copy. An answer that is borrowed cannot be held, and need not be: its lender does so.
    EX_INLINE bool hold_context_and_check() noexcept {
        using scheduler_type = typename task_options<Environment>::scheduler;
        if constexpr (built_from_answer<scheduler_type, get_start_scheduler_t, env_of_t<Receiver>>) {
            const auto& outer = ex::get_env(this->receiver);
            const auto& origin = outer.query(get_start_scheduler);
            this->own_waiting->way.hold(origin);
            return detail::runs_this_thread(origin, {!detail::may_start_elsewhere(outer)});
        } else {
            this->scheduler = scheduler_type();  // Its default may be "wherever this is being started".
            this->own_waiting->way.hold(this->scheduler);
            return true;
        }
    }
    EX_INLINE static void begin(kit::job* started) noexcept {
        auto& self = *static_cast<task_operation*>(started);
        if (!self.yield_choice.is_own(self.own_context.yields) && !self.may_begin(&begin)) return;
        if (self.run_to_end()) send_result(self, false);
    }

    EX_NAMES_A_TYPE static void complete(state& finished, bool stopped) noexcept {
        auto& self = static_cast<task_operation&>(finished);
        self.destroy_frame();
        send_result(self, stopped);
    }

    EX_INLINE static void send_result(task_operation& self, bool stopped) noexcept {
        self.end_watched_await(ending::error);
        self.own_waiting->release();
        self.stop.detach();
        if (stopped) {
            ex::set_stopped(std::move(self.receiver));
        } else if (!self.error.empty()) {
            self.error.send_to(self.receiver);
        } else if constexpr (std::is_void_v<T>) {
            ex::set_value(std::move(self.receiver));
        } else {
            ex::set_value(std::move(self.receiver), self.take_result());
        }
    }
};

}  // namespace ex::detail
