// A base for the promise of your own coroutine type, which lets that coroutine await senders.
//
//     struct promise_type : ex::with_awaitable_senders<promise_type> { ... };
#pragma once

#include <coroutine>
#include <type_traits>
#include <utility>

#include <ex/coroutines/as_awaitable.hpp>
#include <ex/detail/exceptions.hpp>
#include <ex/kit/user_code.hpp>

namespace ex {

/// Gives `Promise` an await_transform for senders, and passes a stop on to the coroutine that awaits this
/// one.
template <class Promise>
    requires std::is_class_v<Promise>
class with_awaitable_senders {
public:
    /// Call this when another coroutine awaits this one.
    template <class Caller>
        requires(!std::is_void_v<Caller>)
    void set_continuation(std::coroutine_handle<Caller> caller) noexcept {
        continuation_ = caller;
        if constexpr (detail::handles_stopped<Caller>) {
            on_stopped_ = [](void* frame) noexcept -> std::coroutine_handle<> {
                return std::coroutine_handle<Caller>::from_address(frame).promise().unhandled_stopped();
            };
        } else {
            on_stopped_ = &nobody_to_tell;
        }
    }

    [[nodiscard]] std::coroutine_handle<> continuation() const noexcept { return continuation_; }

    /// Terminates if the caller's promise has no unhandled_stopped, or there is no caller.
    std::coroutine_handle<> unhandled_stopped() noexcept { return on_stopped_(continuation_.address()); }

    template <class Value>
    decltype(auto) await_transform(Value&& value) {
        if constexpr (sender<Value> && !detail::awaitable_in<Value, Promise> &&
                      !detail::awaitable_sender<Value, Promise>) {
            return detail::await_verdict_t<Value, env_of_t<Promise&>>::please_fix;
        } else {
            return ex::as_awaitable(std::forward<Value>(value), static_cast<Promise&>(*this));
        }
    }

private:
    [[noreturn]] static std::coroutine_handle<> nobody_to_tell(void* /*frame*/) noexcept {
        kit::terminate_because(
            "an awaited sender was stopped, and no coroutine above it has unhandled_stopped");
    }

    std::coroutine_handle<> continuation_;
    std::coroutine_handle<> (*on_stopped_)(void*) noexcept = &nobody_to_tell;
};

}  // namespace ex
