// generator is a coroutine that is a stream. It may co_await as a task does, and co_yield gives an item.
//
//     ex::generator<page> pages(url next) {
//         while (next) {
//             page fetched = co_await fetch(next);
//             next = fetched.next_link;
//             co_yield std::move(fetched);
//         }
//     }
//
// The body runs only while a next() is waiting, on that call's scheduler and with its stop token. Between two
// calls it rests at a co_yield, so dropping the generator there just destroys its locals.
#pragma once

#include <coroutine>
#include <exception>
#include <optional>
#include <type_traits>
#include <utility>

#include <ex/core/errors/stream_mistakes.hpp>
#include <ex/core/stopped_error.hpp>
#include <ex/coroutines/task.hpp>
#include <ex/kit/child_env.hpp>
#include <ex/kit/child_receiver.hpp>
#include <ex/kit/claimant.hpp>
#include <ex/kit/erased_error.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/user_code.hpp>
#include <ex/stop/token_deadline.hpp>

namespace ex {

template <class Item>
class generator;

namespace why {
struct co_yield_needs_a_value_of_the_generators_type;
}  // namespace why

namespace detail {

struct generator_next_t {};
struct co_yield_expression;

struct generator_stopped_error : stopped_error {
    const char* what() const noexcept override {
        return "an earlier read of this generator was stopped, which ended its body";
    }
};

/// What a generator keeps between two calls.
struct generator_state {
    std::coroutine_handle<> frame;        // null while the body runs, and once it has ended
    std::optional<erased_error> error{};  // that left the body
    bool was_stopped = false;
    bool is_busy = false;
};

/// Each stretch of the body, up to its next co_yield, runs as a task<void> that gives its frame back.
template <class Item>
class generator_promise : public task_promise<void, env<>, generator_promise<Item>> {
    struct pause {
        generator_promise* promise;

        static constexpr bool await_ready() noexcept { return false; }
        EX_SUSPEND void await_suspend(std::coroutine_handle<> /*frame*/) const noexcept {
            auto& running = promise->running_state();
            promise->kept->frame = std::exchange(running.frame, {});
            running.finish(running, false);
        }
        static void await_resume() noexcept {}
    };

public:
    generator<Item> get_return_object() noexcept {
        return generator<Item>(std::coroutine_handle<generator_promise>::from_promise(*this));
    }

    template <class Value = Item>
        requires std::is_convertible_v<Value, Item>
    pause yield_value(Value&& value) {
        (void)item.emplace(std::forward<Value>(value));
        return {this};
    }

    template <class Other,
              class Mistake = refusal_t<std::is_convertible_v<Other, Item>, co_yield_expression,
                                        why::co_yield_needs_a_value_of_the_generators_type, Other>>
    auto yield_value(Other&& other);

    /// A generator declares no errors. So without exceptions, any that it awaits ends the body.
    template <class Error>
    std::exception_ptr await_failed(Error&& error) noexcept {
        if constexpr (has_exceptions) {
            return kit::as_exception_ptr(std::forward<Error>(error));
        } else {
            kept->error = erased_error::from(std::forward<Error>(error));
            return generator_promise::task_promise::await_failed(std::exception_ptr());
        }
    }

    generator_state* kept = nullptr;
    kit::slot<Item> item;  // that no call has delivered yet
};

template <class Item, class Receiver>
class generator_operation {
    using body_receiver = kit::reporting_receiver<generator_operation, kit::child_env_t<Receiver>>;
    using promise = generator_promise<Item>;

public:
    using operation_state_concept = operation_state_tag;

    generator_operation(generator_state* state, Receiver& receiver) noexcept
        : state_(*state), receiver_(std::move(receiver)) {}
    generator_operation(generator_operation&&) = delete;

    /// Only a test that has given up on it destroys one that is running.
    ~generator_operation() {
        if (is_running_) state_.is_busy = false;
    }

    void start() & noexcept {
        if (std::exchange(state_.is_busy, true)) {
            kit::terminate_because(
                "next() was started on a generator before the one before it had completed");
        }
        is_running_ = true;
        if (detail::is_known_to_stop(detail::receiver_token(receiver_))) return complete(ex::set_stopped);
        if (!state_.frame || body_promise().item) return deliver();

        kit::give_back_claim(receiver_);
        body_promise().kept = &state_;
        body_receiver inner{this};
        if (std::exception_ptr error = kit::catch_exception([&] { body_.emplace(state_.frame, inner); })) {
            return complete(ex::set_error, std::move(error));
        }
        body_->start();
    }

private:
    friend body_receiver;

    promise& body_promise() const noexcept {
        return std::coroutine_handle<promise>::from_address(state_.frame.address()).promise();
    }

    kit::child_env_t<Receiver> env_for_child() const noexcept { return kit::child_env(receiver_); }

    void child_completed(set_value_t /*channel*/) noexcept { deliver(); }

    void child_completed(set_stopped_t /*channel*/) noexcept {
        state_.was_stopped = true;
        complete(ex::set_stopped);
    }

    void child_completed(set_error_t /*channel*/, std::exception_ptr&& error) noexcept {
        if (!state_.error) state_.error = erased_error::from(std::move(error));
        deliver();
    }

    /// If another child of a when_any wins, the result is left for the next call.
    void deliver() noexcept {
        claimant_.take(receiver_, [this] { return get_start_scheduler(ex::get_env(receiver_)); }, {this});
    }

    struct after_claim {
        generator_operation* self;
        void operator()(bool has_claim) const noexcept {
            has_claim ? self->send_result() : self->complete(ex::set_stopped);
        }
    };

    void send_result() noexcept {
        if (state_.was_stopped)
            return complete(ex::set_error, detail::new_exception<generator_stopped_error>());
        if (state_.error) {
            state_.is_busy = is_running_ = false;
            return erased_error(*state_.error).send_to(receiver_);
        }

        const auto take_item = [this] {
            if (!state_.frame) return;
            (void)item_.emplace(std::move(body_promise().item.get()));
            body_promise().item.reset();
        };
        if (std::exception_ptr error = kit::catch_exception(take_item))
            return complete(ex::set_error, std::move(error));
        complete(ex::set_value, std::move(item_));
    }

    template <class Channel, class... Args>
    void complete(Channel channel, Args&&... args) noexcept {
        state_.is_busy = is_running_ = false;
        channel(std::move(receiver_), std::forward<Args>(args)...);
    }

    generator_state& state_;
    Receiver receiver_;
    bool is_running_ = false;
    std::optional<Item> item_;
    EX_NO_UNIQUE_ADDRESS
    claimant<env_of_t<Receiver>, start_scheduler_or_inline_t<env_of_t<Receiver>>, after_claim> claimant_;
    kit::slot<task_operation<promise, void, env<>, body_receiver>> body_;
};

template <class Item>
struct [[nodiscard]] generator_sender {
    using sender_concept = sender_tag;
    using value_tuple = std::tuple<std::optional<Item>>;
    using completion_signatures = with_erased_errors<set_value_t(std::optional<Item>)>;
    static constexpr bool completes_where_started = true;

    EX_NO_UNIQUE_ADDRESS generator_next_t tag;
    generator_state* state;

    template <class Env>
    static auto why_not_connectable() {
        return mistake<generator<Item>,
                       why::a_task_needs_a_scheduler_so_spawn_or_connect_it_under_starts_on>{};
    }

    template <receiver Receiver>
        requires built_from_answer<task_scheduler, get_start_scheduler_t, env_of_t<Receiver>>
    generator_operation<Item, Receiver> connect(Receiver receiver) const noexcept {
        return {state, receiver};
    }
};

}  // namespace detail

/// A lazy coroutine that yields `Item`s, and is a stream of them. An exception from the body is the error of
/// that next() and of every later one. After a stop inside the body, every later one fails with
/// stopped_error. Only its frame is allocated. Beyond the standard.
template <class Item>
class [[nodiscard]] generator : public detail::refuses_for_loop {
public:
    using promise_type = detail::generator_promise<Item>;

    generator(generator&& other) noexcept : state_(std::exchange(other.idle_state(), {})) {}

    generator& operator=(generator other) noexcept {
        std::swap(idle_state(), other.state_);
        return *this;
    }

    ~generator() {
        if (idle_state().frame) state_.frame.destroy();
    }

    /// A sender that runs the body up to its next item, or sends an empty optional if there is none.
    detail::generator_sender<Item> next() noexcept { return {{}, &state_}; }

private:
    friend promise_type;
    explicit generator(std::coroutine_handle<> frame) noexcept : state_{frame} {}

    detail::generator_state& idle_state() noexcept {
        if (state_.is_busy)
            kit::terminate_because("a generator was moved or destroyed while its next() was running");
        return state_;
    }

    detail::generator_state state_;
};

/// It stands in for a generator of a type that will do, so that no second error follows.
template <class Other>
    requires(!detail::is_item<Other>)
class generator<Other> : public generator<detail::item_or_int_t<Other>> {
public:
    generator(generator<detail::item_or_int_t<Other>>&& other) noexcept  // NOLINT: the promise returns that
        : generator<detail::item_or_int_t<Other>>(std::move(other)) {
        static_assert(detail::is_item<Other>,
                      "generator<T> needs a T that can be moved, and that is not a reference, const or void");
    }
};

}  // namespace ex
