// How every operation inside a watched one gets a step.
//
// The watched operation's child sees a `tracer` in its environment. connect finds it there and lets it wrap
// the child, whose own children then see a tracer in turn. No algorithm knows about any of this.
#pragma once

#include <string>
#include <type_traits>
#include <utility>

#include <ex/algorithms/affine.hpp>
#include <ex/algorithms/schedule_from.hpp>
#include <ex/core/connect.hpp>
#include <ex/core/observer.hpp>
#include <ex/inspect/step.hpp>

namespace ex::detail {

struct tracer {
    using wraps_operations = void;
    observer* parent;

    operator observer*() const noexcept { return parent; }  // NOLINT: it is one, with more in its type

    template <class Sender, class Receiver>
    static auto connect(Sender&& sender, Receiver&& receiver);
};

/// All of `Env`, and a tracer.
template <class Env>
struct traced_env {
    Env inner;
    observer* parent;

    tracer query(get_observer_t /*ask*/) const noexcept { return {parent}; }

    template <class Query, class... Args>
        requires(!std::is_same_v<Query, get_observer_t>) && answers<Env, Query, Args...>
    constexpr decltype(auto) query(Query query, Args&&... args) const
        noexcept(answers_without_throwing<Env, Query, Args...>) {
        return std::as_const(inner).query(query, std::forward<Args>(args)...);
    }
};

// An environment that has a tracer keeps its type, or every level would compute signatures afresh.
template <class Env>
struct with_tracer {
    using type = traced_env<Env>;
};
template <class Env>
struct with_tracer<traced_env<Env>> {
    using type = traced_env<Env>;
    static observer*& parent_in(type& env) noexcept { return env.parent; }
};
template <class Env>
struct with_tracer<forwarding_env<traced_env<Env>>> {
    using type = forwarding_env<traced_env<Env>>;
    static observer*& parent_in(type& env) noexcept { return env.inner.parent; }
};

template <class Env>
using traced_env_t = typename with_tracer<Env>::type;

template <class Receiver>
struct traced_state {
    Receiver receiver;
    listening_step<receiver_token_t<Receiver>> record;

    traced_state(Receiver& target, const step_origin& origin, std::string& label, watcher* own) noexcept
        : receiver(std::move(target)),
          record(detail::observer_in(ex::get_env(receiver)), origin, std::move(label), own) {}

    Receiver&& end(ending how) noexcept {
        record.end_with(how, [this] { return detail::receiver_token(receiver); });
        return std::move(receiver);
    }
};

template <class Receiver>
struct traced_receiver {
    using receiver_concept = receiver_tag;
    using outer_env = env_of_t<Receiver>;
    traced_state<Receiver>* state;

    template <class... Values>
    void set_value(Values&&... values) && noexcept {
        const watched_run run(state->record.begin_parents_run());
        ex::set_value(state->end(ending::value), std::forward<Values>(values)...);
    }
    template <class Error>
    void set_error(Error&& error) && noexcept {
        const watched_run run(state->record.begin_parents_run());
        ex::set_error(state->end(ending::error), std::forward<Error>(error));
    }
    void set_stopped() && noexcept {
        const watched_run run(state->record.begin_parents_run());
        ex::set_stopped(state->end(ending::stopped));
    }

    traced_env_t<outer_env> get_env() const noexcept {
        if constexpr (std::is_same_v<traced_env_t<outer_env>, outer_env>) {
            outer_env env = ex::get_env(state->receiver);
            with_tracer<outer_env>::parent_in(env) = &state->record;
            return env;
        } else {
            return {ex::get_env(state->receiver), &state->record};
        }
    }
};

/// A step around `Connect{}(sender, receiver)`.
template <class Connect, class Sender, class Receiver>
class traced_operation {
public:
    using operation_state_concept = operation_state_tag;

    traced_operation(Sender&& sender, Receiver receiver, const step_origin& origin, std::string label = {},
                     watcher* own = nullptr)
        : state_(receiver, origin, label, own),
          child_(Connect{}(std::forward<Sender>(sender), traced_receiver<Receiver>{&state_})) {}
    traced_operation(traced_operation&&) = delete;

    void start() & noexcept {
        const watched_run run(&state_.record, nullptr);
        state_.record.begin_with(detail::receiver_token(state_.receiver));
        ex::start(child_);
    }

private:
    traced_state<Receiver> state_;
    decltype(Connect{}(std::declval<Sender>(), std::declval<traced_receiver<Receiver>>())) child_;
};

template <class Sender, class Tag>
concept made_by = std::is_same_v<decltype(std::remove_cvref_t<Sender>::tag), Tag>;

/// Senders that make their own step, and one that the user did not write.
template <class Sender>
concept needs_no_step = made_by<Sender, schedule_from_t> ||
                        requires { typename std::remove_cvref_t<Sender>::makes_its_own_step; };

template <class Sender, class Receiver>
auto tracer::connect(Sender&& sender, Receiver&& receiver) {
    if constexpr (made_by<Sender, affine_t>) {
        // It may turn out to be just its child, which should keep its own name.
        decltype(auto) replacement =
            ex::transform_sender(std::forward<Sender>(sender), ex::get_env(receiver));
        return tracer::connect(std::forward<decltype(replacement)>(replacement),
                               std::forward<Receiver>(receiver));
    } else if constexpr (needs_no_step<Sender>) {
        return plain_connect{}(std::forward<Sender>(sender), std::forward<Receiver>(receiver));
    } else {
        return traced_operation<plain_connect, Sender, std::remove_cvref_t<Receiver>>(
            std::forward<Sender>(sender), std::forward<Receiver>(receiver),
            {detail::spelling_of<std::remove_cvref_t<Sender>>()});
    }
}

}  // namespace ex::detail
