// The handle through which work joins a with_scope. It is a scope_token whose work may fail.
#pragma once

#include <exception>
#include <type_traits>
#include <utility>

#include <ex/algorithms/then.hpp>
#include <ex/contexts/erased/erased_env.hpp>
#include <ex/kit/first_failure.hpp>
#include <ex/kit/returning_receiver.hpp>
#include <ex/scopes/scope_counter.hpp>
#include <ex/scopes/spawn.hpp>
#include <ex/stop/either_stop_token.hpp>

namespace ex {
namespace detail {

using nursery_failures = completion_signatures<set_error_t(std::exception_ptr), set_stopped_t()>;

// A template only so that a program with no nursery does not compile it.
template <class Token = inplace_stop_token>
struct basic_nursery_state {
    template <class Env>
    explicit basic_nursery_state(const Env& env) : around(env) {}

    erased_surroundings around;
    first_failure<Token, nursery_failures> failure;  // stops the body and the children
    stop_relay<Token> children;                      // stops only the children
    scope_counter counter;
};
using nursery_state = basic_nursery_state<>;

template <class Env>
using nursery_token_t =
    decltype(detail::either_token(inplace_stop_token(), std::declval<stop_token_of_t<Env>>()));

/// A child hears both stop tokens, and has the nursery's schedulers unless its receiver has its own.
template <class Env>
using nursery_env_t = env<prop<get_stop_token_t, nursery_token_t<Env>>, forwarding_env_t<Env>, erased_env>;

template <class State, class Receiver>
struct nursery_receiver {
    using receiver_concept = receiver_tag;
    State* state;
    Receiver* receiver;

    template <class... Values>
    void set_value(Values&&... values) && noexcept {
        ex::set_value(std::move(*receiver), std::forward<Values>(values)...);
    }
    template <class Error>
    void set_error(Error&& error) && noexcept {
        state->failure.keep(ex::set_error, detail::as_exception_ptr(std::forward<Error>(error)));
        ex::set_stopped(std::move(*receiver));
    }
    void set_stopped() && noexcept {
        if (state->failure.stop_requested()) state->failure.keep(ex::set_stopped);
        ex::set_stopped(std::move(*receiver));
    }
    nursery_env_t<env_of_t<Receiver>> get_env() const noexcept {
        return {{{}, detail::either_token(state->children.token(), detail::receiver_token(*receiver))},
                detail::child_env(*receiver),
                {&state->around, {}}};
    }
};

template <class State, class Child, class Receiver>
class nursery_child_operation : job {
    using child_receiver = nursery_receiver<State, Receiver>;

public:
    using operation_state_concept = operation_state_tag;

    nursery_child_operation(State* state, Child&& child, Receiver& receiver)
        : job([](job* self) noexcept { ex::start(static_cast<nursery_child_operation*>(self)->child_); }),
          receiver_(std::move(receiver)),
          state_(state),
          child_(ex::connect(std::forward<Child>(child), child_receiver{state, &receiver_})) {}

    // Any thread may spawn, but the child has been promised a start scheduler.
    void start() & noexcept {
        const auto home = get_start_scheduler(child_receiver{state_, &receiver_}.get_env());
        if (detail::runs_this_thread(home) || way_.hop(home, *this)) ex::start(child_);
    }

private:
    Receiver receiver_;
    State* state_;
    way_home<start_scheduler_t<env_of_t<child_receiver>>> way_;
    connect_result_t<Child, child_receiver> child_;
};

struct nursery_child_t {};

template <class Child, class State = nursery_state>
struct [[nodiscard]] nursery_child_sender {
    using sender_concept = sender_tag;

    EX_NO_UNIQUE_ADDRESS nursery_child_t tag;
    State* state;
    Child child;

    template <class Self, class... Env>
    static consteval auto get_completion_signatures() {
        return merge_t<only_t<set_value_t, signatures_t<member_t<Self, Child>, nursery_env_t<Env>...>>,
                       completion_signatures<set_stopped_t()>>{};
    }

    template <receiver Receiver>
    nursery_child_operation<State, Child, Receiver> connect(Receiver receiver) && {
        return {state, std::move(child), receiver};
    }

    template <receiver Receiver>
        requires copyable<Child>
    nursery_child_operation<State, const Child&, Receiver> connect(Receiver receiver) const& {
        return {state, child, receiver};
    }
};

struct drop_values {
    template <class... Values>
    void operator()(const Values&... /*values*/) const noexcept {}
};

/// See `nursery`.
template <class State>
class basic_nursery {
public:
    explicit basic_nursery(State* state) noexcept : state_(state) {}

    /// Starts `sender` on the scheduler of the with_scope, and drops its values.
    template <sender Sender>
    auto spawn(Sender&& sender) const {
        using verdict = signatures_t<nursery_child_sender<std::decay_t<Sender>, State>, env<>>;
        if constexpr (is_mistake<verdict>) {
            return verdict::please_fix;
        } else {
            ex::spawn(then_t::make_sender(std::forward<Sender>(sender), drop_values{}), *this);
        }
    }

    template <class Other, class Mistake = refusal_t<sender<Other>, spawn_t, why::expected_one_sender, Other>>
    auto spawn(Other&& other) const;

    /// Asks all the children, present and future, to stop. That is no failure, and the body goes on.
    void request_stop() const noexcept { state_->children.request_stop(); }

    /// Itself, for code that was written for a counting_scope.
    [[nodiscard]] basic_nursery get_token() const noexcept { return *this; }

    /// An error of the wrapped sender goes to the with_scope, and its own receiver sees a stop.
    template <sender Sender>
    nursery_child_sender<std::decay_t<Sender>, State> wrap(Sender&& sender) const {
        return {{}, state_, std::forward<Sender>(sender)};
    }

    [[nodiscard]] counted_association try_associate() const noexcept {
        return counted_association::try_with(&state_->counter);
    }

private:
    State* state_;
};

}  // namespace detail

/// What with_scope gives its function: a copyable handle with `spawn(sender)` and `request_stop()`, for use
/// by the body and the children on any thread. It is also a scope_token. Beyond the standard.
using nursery = detail::basic_nursery<detail::nursery_state>;

}  // namespace ex
