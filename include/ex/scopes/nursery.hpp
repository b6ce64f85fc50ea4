// The handle through which work joins a with_scope. It is a scope_token whose work may fail.
#pragma once

#include <cstddef>
#include <exception>
#include <type_traits>
#include <utility>

#include <ex/algorithms/call_sender.hpp>
#include <ex/algorithms/then.hpp>
#include <ex/contexts/erased/erased_env.hpp>
#include <ex/core/errors/dropped_sender.hpp>
#include <ex/kit/child_env.hpp>
#include <ex/kit/consumer.hpp>
#include <ex/kit/erased_error.hpp>
#include <ex/kit/first_failure.hpp>
#include <ex/kit/return_trip.hpp>
#include <ex/kit/sender_base.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/user_code.hpp>
#include <ex/scopes/also_stopped_by.hpp>
#include <ex/scopes/scope_counter.hpp>
#include <ex/scopes/spawn.hpp>
#include <ex/scopes/spawn_future.hpp>
#include <ex/stop/either_stop_token.hpp>

namespace ex {
namespace detail {

using nursery_failures = completion_signatures<set_error_t(erased_error), set_stopped_t()>;

struct nursery_state {
    template <class Env>
    explicit nursery_state(const Env& env) : around(env) {}

    erased_surroundings around;
    kit::first_failure<inplace_stop_token, nursery_failures> failure;  // stops the body and the children
    kit::stop_relay<inplace_stop_token> children;                      // stops only the children
    scope_counter counter;
};

/// A child hears both stop tokens, and has the nursery's schedulers unless its receiver has its own.
template <class Env>
using nursery_env_t =
    env<copied_prop<get_stop_token_t, either_token_t<Env>>, forwarding_env_t<Env>, erased_env>;

template <class Receiver>
struct nursery_receiver {
    using receiver_concept = receiver_tag;
    nursery_state* state;
    Receiver* receiver;

    template <class... Values>
    void set_value(Values&&... values) && noexcept {
        ex::set_value(std::move(*receiver), std::forward<Values>(values)...);
    }
    template <class Error>
    void set_error(Error&& error) && noexcept {
        state->failure.keep(ex::set_error, erased_error::from(std::forward<Error>(error)));
        ex::set_stopped(std::move(*receiver));
    }
    void set_stopped() && noexcept {
        if (state->failure.stop_requested()) state->failure.keep(ex::set_stopped);
        ex::set_stopped(std::move(*receiver));
    }
    nursery_env_t<env_of_t<Receiver>> get_env() const noexcept {
        return {{detail::either_token(state->children.token(), detail::receiver_token(*receiver))},
                kit::child_env(*receiver),
                {&state->around, {}}};
    }
};

/// Takes a child to its start scheduler. It is allocated, so that a child that is spawned there does not pay
/// for the room.
template <class Scheduler>
class first_hop : kit::job {
public:
    using starter = void(void* operation) noexcept;

    first_hop(void* operation, starter* start) noexcept
        : kit::job(&arrive), operation_(operation), start_(start) {}

    template <class Origin>
    void go_to(Origin origin) noexcept {
        if (way_.hop(origin, *this)) arrive(this);
    }

private:
    static void arrive(kit::job* base) noexcept {
        auto* const self = static_cast<first_hop*>(base);
        void* const operation = self->operation_;
        starter* const start = self->start_;
        detail::delete_with(default_allocator(), self);
        start(operation);
    }

    void* operation_;
    starter* start_;
    return_trip<Scheduler> way_;
};

template <class Child, class Receiver>
class nursery_child_operation : immovable {
    using child_receiver = nursery_receiver<Receiver>;

public:
    using operation_state_concept = operation_state_tag;

    nursery_child_operation(nursery_state* state, Child&& child, Receiver& receiver)
        : receiver_(std::move(receiver)),
          state_(state),
          child_(ex::connect(std::forward<Child>(child), child_receiver{state, &receiver_})) {}

    // Any thread may spawn, but the child has been promised a start scheduler.
    void start() & noexcept {
        const bool is_there = detail::runs_this_thread(child_env().query(get_start_scheduler));
        is_there ? ex::start(child_) : hop();
    }

private:
    env_of_t<child_receiver> child_env() noexcept { return child_receiver{state_, &receiver_}.get_env(); }

    EX_COLD void hop() noexcept {
        using trip = first_hop<start_scheduler_t<env_of_t<child_receiver>>>;
        const auto start_child = [](void* self) noexcept {
            ex::start(static_cast<nursery_child_operation*>(self)->child_);
        };
        trip* made = nullptr;
        std::exception_ptr error = kit::catch_exception(
            [&] { made = detail::new_with<trip>(default_allocator(), this, start_child); });
        if (made == nullptr) return child_receiver{state_, &receiver_}.set_error(std::move(error));
        made->go_to([this] { return get_start_scheduler(child_env()); });
    }

    Receiver receiver_;
    nursery_state* state_;
    connect_result_t<Child, child_receiver> child_;
};

struct nursery_child_t {};

template <class Child>
struct [[nodiscard]] nursery_child_sender
    : kit::sender_base<nursery_child_sender<Child>, dependent, nursery_child_t, nursery_state*, Child> {
    using nursery_child_sender::sender_base::connect;

    template <class Self, class... Env>
    static consteval auto get_completion_signatures() {
        return kit::merge_t<
            kit::only_t<set_value_t, kit::signatures_t<kit::like_t<Self, Child>, nursery_env_t<Env>...>>,
            completion_signatures<set_stopped_t()>>{};
    }

    template <class Self, class Receiver>
    static nursery_child_operation<kit::like_t<Self, Child>, Receiver> connect(Self&& self,
                                                                               Receiver receiver) {
        return {self.data, kit::forward_like<Self>(self.child), receiver};
    }
};

template <class Sender>
using spawned_signatures_t = kit::signatures_t<nursery_child_sender<std::decay_t<Sender>>, env<>>;

template <class Function>
concept child_function = (!sender<Function>) && storable<Function> && invocable<std::decay_t<Function>>;

/// Its operation keeps the function, and with that the captures of a lambda that is a task.
template <class Function>
call_sender_t<spawn_t, std::decay_t<Function>> child_from(Function&& function) {
    return {{std::forward<Function>(function), ex::just()}};
}

struct drop_values {
    template <class... Values>
    void operator()(const Values&... /*values*/) const noexcept {}
};

}  // namespace detail

/// What with_scope gives its function: a copyable handle with `spawn`, `spawn_future` and `request_stop`, for
/// use by the body and the children on any thread. It is also a scope_token. Beyond the standard.
class nursery {
public:
    explicit nursery(detail::nursery_state* state) noexcept : state_(state) {}

    /// Starts `sender` on the scheduler of the with_scope, and drops its values.
    template <sender Sender>
    auto spawn(Sender&& sender) const {
        using verdict = detail::errors_without_values_t<spawn_t, detail::spawned_signatures_t<Sender>>;
        if constexpr (kit::is_mistake<verdict>) {
            return verdict::please_fix;
        } else {
            ex::spawn(then_t::make_sender(std::forward<Sender>(sender), detail::drop_values{}), *this);
        }
    }

    /// Calls `function` there, and runs the sender that it returns, if any. The function lives until that has
    /// completed, so it may be a lambda that is a task and has captures.
    template <detail::child_function Function>
    auto spawn(Function&& function) const {
        return spawn(detail::child_from(std::forward<Function>(function)));
    }

    template <class... Args,
              class Mistake = detail::refusal_t<sizeof...(Args) == 1 &&
                                                    ((sender<Args> || detail::child_function<Args>) && ...),
                                                spawn_t, why::expected_one_sender, Args...>>
    auto spawn(Args&&... args) const;

    /// Starts `sender` as spawn does, and returns a sender of its values. Dropping that asks the child to
    /// stop. An error ends the whole with_scope, as any child's does, and the future then sends stopped.
    template <sender Sender>
    [[nodiscard]] auto spawn_future(Sender&& sender) const {
        using verdict = detail::spawned_signatures_t<Sender>;
        if constexpr (kit::is_mistake<verdict>) {
            return verdict::please_fix;
        } else {
            return ex::spawn_future(std::forward<Sender>(sender), *this);
        }
    }

    /// The same for a function, as in spawn.
    template <detail::child_function Function>
    [[nodiscard]] auto spawn_future(Function&& function) const {
        return spawn_future(detail::child_from(std::forward<Function>(function)));
    }

    template <class Other, class Mistake = detail::refusal_t<sender<Other> || detail::child_function<Other>,
                                                             spawn_future_t, why::expected_one_sender, Other>>
    auto spawn_future(Other&& other) const;

    /// Asks all the children, present and future, to stop. That is no failure, and the body goes on.
    void request_stop() const noexcept { state_->children.request_stop(); }

    /// How many children have been spawned and have not ended, at this moment.
    [[nodiscard]] std::size_t size() const noexcept { return state_->counter.size(); }

    /// Itself, for code that was written for a counting_scope.
    [[nodiscard]] nursery get_token() const noexcept { return *this; }

    /// An error of the wrapped sender goes to the with_scope, and its own receiver sees a stop.
    template <sender Sender>
    detail::nursery_child_sender<std::decay_t<Sender>> wrap(Sender&& sender) const {
        return {{state_, std::forward<Sender>(sender)}};
    }

    [[nodiscard]] detail::counted_association try_associate() const noexcept {
        return detail::counted_association::try_with(&state_->counter);
    }

private:
    detail::nursery_state* state_;
};

}  // namespace ex
