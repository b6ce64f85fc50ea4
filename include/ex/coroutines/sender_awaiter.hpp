// What a coroutine really awaits when it awaits a sender.
#pragma once

#include <coroutine>
#include <cstdint>
#include <exception>
#include <type_traits>
#include <utility>

#include <ex/core/connect.hpp>
#include <ex/core/receiver_ref.hpp>
#include <ex/detail/config.hpp>
#include <ex/detail/exceptions.hpp>
#include <ex/detail/exchange.hpp>
#include <ex/detail/slot.hpp>
#include <ex/detail/trampoline.hpp>

namespace ex::detail {

/// Marks, on the stack, an await_suspend that is in the middle of start().
///
/// If the operation completes inside that call and on this thread, resuming the coroutine there would
/// deepen the stack with every await in a loop. So it only sets `completed`, and await_suspend declines
/// to suspend. No atomic is needed, since no other thread can mistake this marker for its own.
struct EX_PROCESS_WIDE suspension_marker {
    static inline thread_local constinit suspension_marker* innermost = nullptr;

    const void* awaiter;
    bool completed = false;
};

/// The coroutine goes on wherever the sender completed.
struct resume_anywhere {
    template <class Promise>
    explicit resume_anywhere(Promise& /*promise*/) noexcept {}

    template <class Promise>
    static bool hop_first(Promise& /*promise*/, job& /*then*/) noexcept {
        return false;
    }
};

/// `WayBack` may take the coroutine somewhere else before it goes on.
template <class Sender, class Promise, class WayBack = resume_anywhere>
class sender_awaiter : job {
    using child_receiver = reporting_receiver<sender_awaiter, child_env_t<Promise&>>;
    using value_type = single_value_t<child_signatures_t<Sender, env_of_t<Promise&>>>;

public:
    EX_INLINE sender_awaiter(Sender&& sender, Promise& promise)
        : job(left_unset{}),
          promise_(promise),
          way_back_(promise),
          child_(ex::connect(std::forward<Sender>(sender), child_receiver{this})) {}

    sender_awaiter(sender_awaiter&&) = delete;
    EX_INLINE ~sender_awaiter() = default;

    static constexpr bool await_ready() noexcept { return false; }

    EX_INLINE bool await_suspend(std::coroutine_handle<Promise> /*coroutine*/) noexcept {
        suspension_marker marker{this};
        marker_address_ = address_of(&marker);
        suspension_marker* outer = detail::exchange(suspension_marker::innermost, &marker);
        ex::start(child_);  // from here on, this object may be gone
        suspension_marker::innermost = outer;
        return !marker.completed;
    }

    EX_INLINE value_type await_resume() {
        if (error_) rethrow();
        report(ending::value);
        if constexpr (!std::is_void_v<value_type>) return std::move(*value_);
    }

private:
    friend child_receiver;

    child_env_t<Promise&> env_for_child() const noexcept { return detail::child_env(promise_); }

    template <class... Values>
    void child_completed(set_value_t /*channel*/, Values&&... values) noexcept {
        if constexpr (nothrow_storable<Values...>) {
            value_.emplace(std::forward<Values>(values)...);
        } else {
            error_ = detail::catch_exception([&] { value_.emplace(std::forward<Values>(values)...); });
        }
        wake();
    }

    template <class Error>
    void child_completed(set_error_t /*channel*/, Error&& error) noexcept {
        error_ = detail::as_exception_ptr(std::forward<Error>(error));
        wake();
    }

    void child_completed(set_stopped_t /*channel*/) noexcept { go_on<&unwind>(); }

    [[noreturn]] EX_COLD void rethrow() {
        report(ending::error);
        std::rethrow_exception(std::move(error_));
    }

    void report([[maybe_unused]] ending how) noexcept {
        if constexpr (requires { promise_.await_ended(how); }) promise_.await_ended(how);
    }

    EX_INLINE void wake() noexcept {
        // Each must point at the other: a later awaiter, or a later marker, can have the same address.
        suspension_marker* marker = suspension_marker::innermost;
        if (address_of(marker) == marker_address_ && marker->awaiter == this) {
            marker->completed = true;
        } else {
            go_on<&resume>();
        }
    }

    template <function* How>
    EX_INLINE void go_on() noexcept {
        execute = How;
        if (!way_back_.hop_first(promise_, *this)) trampoline::run_as<How>(*this);
    }

    EX_INLINE static void resume(job* self) noexcept {
        Promise& promise = static_cast<sender_awaiter*>(self)->promise_;
        if constexpr (requires { promise.resume_body(); }) {
            promise.resume_body();
        } else {
            std::coroutine_handle<Promise>::from_promise(promise).resume();
        }
    }

    /// A stopped coroutine is never resumed. Its promise says what runs instead.
    static void unwind(job* self) noexcept {
        auto& awaiter = *static_cast<sender_awaiter*>(self);
        awaiter.report(ending::stopped);
        const std::coroutine_handle<> next = awaiter.promise_.unhandled_stopped();
        next.resume();
    }

    static std::uintptr_t address_of(const suspension_marker* marker) noexcept {
        return reinterpret_cast<std::uintptr_t>(marker);  // NOLINT: only ever compared
    }

    Promise& promise_;
    std::uintptr_t marker_address_ = 0;
    std::exception_ptr error_;
    EX_NO_UNIQUE_ADDRESS WayBack way_back_;
    slot<std::conditional_t<std::is_void_v<value_type>, no_data, value_type>> value_;
    connect_result_t<Sender, child_receiver> child_;
};

}  // namespace ex::detail
