// with_scope gives a function a nursery to spawn work into, and completes only when all of that has ended.
//
//     ex::with_scope([&](ex::nursery& scope) {
//         for (auto& peer : peers) scope.spawn(notify(peer));
//     })
//
// The function may return a sender, the body, whose values with_scope sends. The first error, be it a
// child's, the body's or an exception from the function, cancels everything else and is reported.
//
// The function lives until the end. The body does not, so children must not refer to its locals: declare
// what they share, such as a channel, before the with_scope.
#pragma once

#include <memory>
#include <type_traits>
#include <utility>

#include <ex/algorithms/just.hpp>
#include <ex/kit/algorithm.hpp>
#include <ex/kit/child_env.hpp>
#include <ex/kit/child_receiver.hpp>
#include <ex/kit/returning_receiver.hpp>
#include <ex/kit/sender_base.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/stored_completion.hpp>
#include <ex/kit/user_code.hpp>
#include <ex/scopes/nursery.hpp>

namespace ex {

struct with_scope_t;

namespace why {
struct expected_a_function_that_takes_a_nursery;
}  // namespace why

namespace detail {

/// Calls the function, and returns the body. A result that is not a sender is what the body sends.
template <class Function, class Result = invoke_result_t<Function&, nursery&>>
decltype(auto) call_for_body(Function& function, nursery& scope) {
    if constexpr (sender<Result>) {
        return kit::invoke(function, scope);
    } else if constexpr (std::is_void_v<Result>) {
        return kit::invoke(function, scope), ex::just();
    } else {
        return ex::just(kit::invoke(function, scope));
    }
}

template <class Function>
using body_sender_t = decltype(detail::call_for_body(std::declval<Function&>(), std::declval<nursery&>()));

template <class Function, class... Env>
using body_values_t = kit::stored_signatures_t<
    with_scope_t,
    kit::only_t<set_value_t, kit::signatures_t<body_sender_t<Function>, kit::stoppable_env_t<Env>...>>>;

/// All of the operation but its function and its body, so that scopes share their code.
template <class Values, class Receiver>
class with_scope_state : kit::job {
    using inner_env = kit::stoppable_env_t<env_of_t<Receiver>>;

public:
    using operation_state_concept = operation_state_tag;
    using body_receiver = kit::reporting_receiver<with_scope_state, inner_env>;
    using body_function = void(with_scope_state&) noexcept;

    with_scope_state(Receiver& receiver, body_function* start_body, body_function* destroy_body)
        : kit::job(&open),
          start_body_(start_body),
          destroy_body_(destroy_body),
          receiver_(std::move(receiver)),
          state_(ex::get_env(receiver_)) {}

    void start() & noexcept {
        if (observer* watcher = detail::observer_in(ex::get_env(receiver_))) watcher->pin();
        outer_.attach(detail::receiver_token(receiver_));
        state_.failure.attach(outer_.token(detail::receiver_token(receiver_)));
        state_.children.attach(state_.failure.token());
        if (receiver_.begin_on_scheduler(*this)) open(this);
    }

protected:
    nursery* scope() noexcept { return &scope_; }

private:
    friend body_receiver;

    static void open(kit::job* base) noexcept {
        auto& self = *static_cast<with_scope_state*>(base);
        self.start_body_(self);
    }

    inner_env env_for_child() const noexcept { return kit::stoppable_env(state_.failure.token(), receiver_); }

    template <class Channel, class... Args>
    void child_completed(Channel channel, Args&&... args) noexcept {
        if constexpr (std::is_same_v<Channel, set_value_t>) {
            values_.store(channel, std::forward<Args>(args)...);
        } else {
            state_.failure.keep(channel, erased_error::from(std::forward<Args>(args))...);
        }
        destroy_body_(*this);  // it may be associated with the scope, as spawn_future does
        execute = &return_to_scheduler;
        if (state_.counter.join(*this)) return_to_scheduler(this);
    }

    static void return_to_scheduler(kit::job* base) noexcept {
        auto& self = *static_cast<with_scope_state*>(base);
        self.execute = &complete;
        if (self.receiver_.return_to_scheduler(self)) trampoline::run(self);
    }

    static void complete(kit::job* base) noexcept {
        auto& self = *static_cast<with_scope_state*>(base);
        self.state_.children.detach();
        self.state_.failure.detach();
        self.outer_.detach();
        if (self.state_.failure.has_failed()) self.values_.reset();
        unerasing_receiver<kit::returning_receiver<Receiver>> next{std::addressof(self.receiver_)};
        if (!self.state_.failure.report_to(next)) self.values_.send_to(self.receiver_);
    }

    body_function* start_body_;
    body_function* destroy_body_;
    kit::returning_receiver<Receiver> receiver_;
    stop_token_adapter<receiver_token_t<Receiver>> outer_;
    nursery_state state_;
    nursery scope_{&state_};
    kit::stored_completion<Values> values_;
};

/// The function is in the first base, so that it is destroyed last.
template <class Function, class Receiver,
          class State = with_scope_state<body_values_t<Function, env_of_t<Receiver>>, Receiver>>
class with_scope_operation : pack_element<0, Function>, public State {
public:
    template <class Source>
    with_scope_operation(Source&& opener, Receiver& receiver)
        : pack_element<0, Function>{std::forward<Source>(opener)},
          State(receiver, &start_body, &destroy_body) {}

private:
    static void start_body(State& base) noexcept {
        auto& self = static_cast<with_scope_operation&>(base);
        typename State::body_receiver receiver{&base};
        const auto connect = [&] {
            return ex::connect(detail::call_for_body(self.value, *self.scope()), receiver);
        };
        if (kit::try_or_set_error<false>(receiver, [&] { self.body_.emplace_from(connect); }))
            ex::start(self.body_.get());
    }

    static void destroy_body(State& self) noexcept { static_cast<with_scope_operation&>(self).body_.reset(); }

    kit::slot<connect_result_t<body_sender_t<Function>, typename State::body_receiver>> body_;
};

template <class Function>
struct [[nodiscard]] with_scope_sender
    : kit::sender_base<with_scope_sender<Function>, body_values_t<Function>, with_scope_t, Function> {
    using with_scope_sender::sender_base::connect;

    static constexpr bool completes_where_started = true;

    template <class Self, class... Env>
    static consteval auto get_completion_signatures() {
        return kit::merge_t<body_values_t<Function, Env...>, with_erased_errors<>>{};
    }

    template <class Self, class Receiver>
    static with_scope_operation<Function, Receiver> connect(Self&& self, Receiver receiver) {
        return {kit::forward_like<Self>(self.data), receiver};
    }
};

}  // namespace detail

/// `with_scope(f)` calls `f(nursery&)`, runs the sender it returns if it returns one, waits for all that was
/// spawned, and completes on the start scheduler. Errors arrive as std::exception_ptr. If a stop request
/// cuts a child short, it completes as stopped. Each child is allocated. Beyond the standard.
struct with_scope_t : kit::algorithm<with_scope_t, why::expected_a_function_that_takes_a_nursery> {
    template <kit::storable Function>
        requires detail::invocable<std::decay_t<Function>&, nursery&>
    static constexpr detail::with_scope_sender<std::decay_t<Function>> make_sender(
        Function&& function) noexcept(kit::nothrow_storable<Function>) {
        return {{std::forward<Function>(function)}};
    }
};
inline constexpr with_scope_t with_scope{};

}  // namespace ex
