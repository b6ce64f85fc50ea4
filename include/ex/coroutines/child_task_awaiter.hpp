// How a task awaits another task. The child shares its parent's scheduler, clock and stop token, and its
// result can stay where co_return put it. So there is nothing to connect, and no receiver.
#pragma once

#include <coroutine>
#include <exception>
#include <type_traits>
#include <utility>

#include <ex/coroutines/task_state.hpp>
#include <ex/detail/config.hpp>
#include <ex/detail/exceptions.hpp>
#include <ex/detail/trampoline.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/user_code.hpp>

namespace ex::detail {

template <class T, class Environment, class Derived = void>
class task_promise;

struct error_taker {
    using receiver_concept = receiver_tag;
    std::exception_ptr* taken;
    void set_error(std::exception_ptr&& error) && noexcept {
        *taken = detail::exception_to_send(std::move(error));
    }
};

/// The exception that a task has ended with.
inline std::exception_ptr take_error(kit::stored_completion<kit::exception_unless<false>>& error) noexcept {
    std::exception_ptr taken;
    error_taker taker{&taken};
    error.send_to(taker);
    return taken;
}

[[noreturn]] EX_COLD inline void rethrow(kit::stored_completion<kit::exception_unless<false>>& error) {
    std::rethrow_exception(detail::take_error(error));
}

/// Both tasks have the default environment. `Parent` is the promise of the one that awaits.
template <class T, class Parent>
class child_task_awaiter : task_state<T, env<>> {
    using state = task_state<T, env<>>;

public:
    EX_INLINE child_task_awaiter(std::coroutine_handle<>& child, Parent& parent) noexcept
        : state(parent.running_state(), parent.running_state().stop_token, child, &finished_later),
          parent_(parent) {}
    EX_INLINE ~child_task_awaiter() = default;

    static constexpr bool await_ready() noexcept { return false; }

    /// Declines to suspend if the child ends at once. Otherwise this object may be gone on return.
    EX_SUSPEND bool await_suspend(std::coroutine_handle<Parent> /*parent*/) noexcept {
        parent_.begin_await(this);
        this->template introduce_to<task_promise<T, env<>>>();
        if (trampoline::is_deep()) {
            trampoline::run_as<&begin_later>(*this);
            return true;
        }
        const trampoline::level deeper;
        return !this->run_to_end(parent_.running_state().has_worker) || !parent_.end_await(end());
    }

    EX_INLINE T await_resume() {
        if (!this->error.empty()) [[unlikely]]
            detail::rethrow(this->error);
        if constexpr (!std::is_void_v<T>) return this->take_result();
    }

private:
    /// How the child ended, if it was not stopped.
    EX_HOT ending end() noexcept {
        this->end_watched_await(ending::error);
        if (this->error.empty()) return ending::value;
        if constexpr (!has_exceptions) (void)parent_.await_failed(detail::take_error(this->error));
        return ending::error;
    }

    static void begin_later(kit::job* deferred) noexcept {
        auto& self = *static_cast<child_task_awaiter*>(deferred);
        if (self.run_to_end()) finished_later(self, false);
    }

    EX_NAMES_A_TYPE static void finished_later(state& finished, bool stopped) noexcept {
        auto& self = static_cast<child_task_awaiter&>(finished);
        self.destroy_frame();
        self.parent_.end_await_and_resume(stopped ? ending::stopped : self.end(), false);
    }

    Parent& parent_;
};

}  // namespace ex::detail
