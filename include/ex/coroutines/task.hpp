// task is a coroutine that is a sender, and that can await senders.
//
//     ex::task<int> total() {
//         auto [a, b] = co_await ex::when_all(count("a"), count("b"));
//         co_return a + b;
//     }
//
// It is lazy, and stays on the scheduler that started it: after each co_await it is back there. If what it
// awaits is stopped, so is the task; its locals are destroyed and the rest of its body does not run.
#pragma once

#include <coroutine>
#include <type_traits>
#include <utility>

#include <ex/coroutines/task_promise.hpp>
#include <ex/coroutines/task_state.hpp>
#include <ex/kit/attributes.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/kit/user_code.hpp>

namespace ex {

namespace why {
struct a_task_needs_a_scheduler_so_spawn_or_connect_it_under_starts_on;
struct a_task_is_not_a_future_so_co_await_it_or_give_it_to_sync_wait;
struct a_task_cannot_run_on_this_start_scheduler;
}  // namespace why

/// A lazy coroutine that sends a `T`. `Environment` may choose its allocator_type, start_scheduler_type,
/// stop_source_type and error_types, and answer further queries.
template <class T = void, class Environment = env<>>
class [[nodiscard]] task {
    using options = detail::task_options<Environment>;
    static_assert(std::is_class_v<Environment> && !std::is_array_v<T> &&
                      std::is_same_v<T, std::remove_cv_t<T>>,
                  "task<T, Environment> needs a class as Environment, and a T that is not const or an array");
    static_assert(
        std::is_same_v<typename options::errors, kit::only_t<set_error_t, typename options::errors>>,
        "a task's error_types must be completion_signatures<set_error_t(Error)...>");

    using signatures = kit::merge_t<completion_signatures<detail::value_signature_t<T>>,
                                    typename options::errors, completion_signatures<set_stopped_t()>>;

    template <class Env>
    static constexpr bool runs_in =
        detail::built_from_answer<typename options::scheduler, get_start_scheduler_t, Env> ||
        std::is_default_constructible_v<typename options::scheduler>;

public:
    using sender_concept = sender_tag;
    using promise_type = detail::task_promise<T, Environment>;
    using value_tuple = typename detail::with_value_tuple<signatures>::value_tuple;
    using allocator_type = typename options::allocator;
    using start_scheduler_type = typename options::scheduler;
    using stop_source_type = typename options::stop_source;
    using stop_token_type = detail::token_of_source_t<stop_source_type>;
    using error_types = typename options::errors;
    static constexpr bool completes_where_started = std::is_same_v<start_scheduler_type, task_scheduler>;

    task(task&& other) noexcept
        : frame_(std::coroutine_handle<>::from_address(
              detail::loaded_alone(std::exchange(other.frame_, {}).address()))) {}

    /// The coroutine that this held, which has not begun, is destroyed. Beyond the standard.
    task& operator=(task&& other) noexcept {
        task taken(std::move(other));
        std::swap(frame_, taken.frame_);
        return *this;
    }

    ~task() {
        if (frame_) frame_.destroy();
    }

    template <class Self, class... Env>
    static consteval signatures get_completion_signatures() {
        return {};
    }

    /// What connect reports if the task has nowhere to run.
    template <class Env>
    static auto why_not_connectable() {
        if constexpr (detail::answers<Env, get_start_scheduler_t>) {
            return mistake<task, why::a_task_cannot_run_on_this_start_scheduler,
                           detail::start_scheduler_t<Env>>{};
        } else {
            return mistake<task, why::a_task_needs_a_scheduler_so_spawn_or_connect_it_under_starts_on>{};
        }
    }

    template <receiver Receiver>
        requires runs_in<env_of_t<Receiver>>
    detail::task_operation<promise_type, T, Environment, Receiver> connect(Receiver receiver) && noexcept(
        detail::nothrow_task_connect<Environment, env_of_t<Receiver>>) {
        return {own_frame(), receiver};
    }

    static constexpr kit::inline_attributes<set_value_t, set_error_t, set_stopped_t> get_env() noexcept
        requires completes_where_started
    {
        return {};
    }

    template <class Why = why::a_task_is_not_a_future_so_co_await_it_or_give_it_to_sync_wait>
    auto get() const;

private:
    template <class Result, class Options, class Derived>
    friend class detail::task_promise;
    template <class Sender, class Group>
    friend class detail::forked_task;

    explicit task(std::coroutine_handle<> frame) noexcept : frame_(frame) {}

    EX_INLINE std::coroutine_handle<>& own_frame() noexcept {
        if (!frame_) kit::terminate_because("a task was connected after it had been moved from");
        return frame_;
    }

    std::coroutine_handle<> frame_;
};

}  // namespace ex
