// Connects an awaitable to a receiver, through a small coroutine that awaits it.
#pragma once

#include <coroutine>
#include <exception>
#include <type_traits>
#include <utility>

#include <ex/core/completions.hpp>
#include <ex/core/forms/awaitable.hpp>
#include <ex/core/get_env.hpp>
#include <ex/core/operation_state.hpp>
#include <ex/detail/config.hpp>
#include <ex/detail/pack.hpp>

namespace ex::detail {

/// Completes the receiver once the coroutine is suspended, because the receiver may destroy it.
template <class Channel, class... Args>
class complete_when_suspended {
public:
    explicit complete_when_suspended(Args&&... args) noexcept : args_{{std::forward<Args>(args)}...} {}

    static bool await_ready() noexcept { return false; }
    template <class Promise>
    EX_SUSPEND void await_suspend(std::coroutine_handle<Promise> coroutine) noexcept {
        std::move(args_).apply([coroutine](Args&&... args) {
            Channel{}(std::move(coroutine.promise().receiver), std::forward<Args>(args)...);
        });
    }
    static void await_resume() noexcept {}

private:
    pack<Args&&...> args_;
};

/// What the coroutine returns: its handle, for awaitable_operation to own.
template <class Receiver>
struct awaiting_coroutine {
    struct promise_type {
        template <class Awaitable>
        promise_type(Awaitable& /*awaitable*/, Receiver& target) noexcept : receiver(target) {}

        awaiting_coroutine get_return_object() noexcept {
            return {std::coroutine_handle<promise_type>::from_promise(*this)};
        }
        static std::suspend_always initial_suspend() noexcept { return {}; }

        // The body never runs to its end, so only an exception leads to final_suspend.
        void return_void() noexcept {}
        void unhandled_exception() noexcept { error = std::current_exception(); }
        complete_when_suspended<set_error_t, std::exception_ptr> final_suspend() noexcept {
            return complete_when_suspended<set_error_t, std::exception_ptr>(std::move(error));
        }

        std::coroutine_handle<> unhandled_stopped() noexcept {
            ex::set_stopped(std::move(receiver));
            return std::noop_coroutine();
        }

        template <class T>
        decltype(auto) await_transform(T&& value) {
            if constexpr (has_as_awaitable<T, promise_type>) {
                return std::forward<T>(value).as_awaitable(*this);
            } else if constexpr (std::is_enum_v<std::remove_cvref_t<T>>) {
                return detail::awaiter_of(std::forward<T>(value));  // g++ 12 would not look for its operator.
            } else {
                return std::forward<T>(value);
            }
        }

        env_of_t<Receiver> get_env() const noexcept { return ex::get_env(receiver); }

        Receiver& receiver;
        std::exception_ptr error;
    };

    std::coroutine_handle<promise_type> handle;
};

template <class Awaitable, class Receiver>
awaiting_coroutine<Receiver> await_and_send(Awaitable& awaitable, Receiver& /*receiver*/) {
    using result = await_result_t<Awaitable, typename awaiting_coroutine<Receiver>::promise_type>;
    if constexpr (std::is_void_v<result>) {
        co_await std::move(awaitable);
        co_await complete_when_suspended<set_value_t>();
    } else {
        co_await complete_when_suspended<set_value_t, result>(co_await std::move(awaitable));
    }
}

template <class Awaitable, class Receiver>
class awaitable_operation {
public:
    using operation_state_concept = operation_state_tag;

    awaitable_operation(Awaitable awaitable, Receiver receiver)
        : receiver_(std::move(receiver)),
          awaitable_(std::move(awaitable)),
          coroutine_(detail::await_and_send(awaitable_, receiver_).handle) {}
    awaitable_operation(awaitable_operation&&) = delete;
    ~awaitable_operation() { coroutine_.destroy(); }

    void start() & noexcept { coroutine_.resume(); }

private:
    Receiver receiver_;
    Awaitable awaitable_;
    std::coroutine_handle<> coroutine_;
};

}  // namespace ex::detail
