// A `then` after a fork_join, which keeps that on the direct path.
#pragma once

#include <coroutine>
#include <exception>
#include <type_traits>
#include <utility>

#include <ex/algorithms/then.hpp>
#include <ex/coroutines/fork_join/fork_join.hpp>
#include <ex/coroutines/sender_awaiter.hpp>
#include <ex/detail/config.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/user_code.hpp>

namespace ex::detail {

/// To the child's awaiter this stands for the task's promise. So it calls the function where the last child
/// ends, as `then` would, and before the task is taken back to its scheduler.
template <class Function, class Child, class Parent>
class then_awaiter {
    using sender_type = then_sender<Function, Child>;
    using value_type = single_value_t<kit::signatures_t<sender_type>>;

public:
    EX_INLINE then_awaiter(sender_type& sender, Parent& parent)
        : parent_(parent), function_(std::move(sender.data)), child_(sender.child, *this) {}

    static constexpr bool await_ready() noexcept { return false; }
    EX_SUSPEND bool await_suspend(std::coroutine_handle<> task) noexcept {
        return child_.await_suspend(task);
    }

    EX_INLINE value_type await_resume() {
        rethrow_failure();
        if constexpr (!std::is_void_v<value_type>) return std::move(value_.get());
    }

    // These two are for a further `then`.

    EX_INLINE void rethrow_failure() {
        child_.rethrow_failure();
        if (error_) detail::rethrow(error_);
    }

    template <class Use>
    EX_INLINE void with_values(Use use) {
        if constexpr (std::is_void_v<value_type>) {
            use();
        } else {
            use(std::move(value_.get()));
        }
    }

    // The rest is for the child.

    [[nodiscard]] EX_INLINE auto& running_state() const noexcept { return parent_.running_state(); }
    [[nodiscard]] EX_INLINE auto get_env() const noexcept { return parent_.get_env(); }

    template <class Awaiter>
    EX_INLINE void begin_await(Awaiter* /*child*/) noexcept {
        parent_.begin_await(this);
    }
    [[nodiscard]] EX_HOT bool end_await(ending how) noexcept { return parent_.end_await(call(how)); }
    void end_await_and_resume(ending how, bool may_be_away, bool has_worker_to_itself) noexcept {
        parent_.end_await_and_resume(call(how), may_be_away, has_worker_to_itself);
    }

private:
    struct keeper {
        using receiver_concept = receiver_tag;
        then_awaiter* self;

        template <class... Result>
        void set_value(Result&&... result) && noexcept {
            self->error_ =
                kit::catch_exception([&] { self->value_.emplace(std::forward<Result>(result)...); });
        }
        void set_error(std::exception_ptr error) && noexcept { self->error_ = std::move(error); }
    };

    EX_HOT ending call(ending how) noexcept {
        if (how != ending::value) return how;
        keeper result{this};
        const auto use = [&]<class... Values>(Values&&... values) {
            kit::send_result_of(result, std::move(function_), std::forward<Values>(values)...);
        };
        if (std::exception_ptr error = kit::catch_exception([&] { child_.with_values(use); }))
            error_ = std::move(error);
        return error_ ? ending::error : ending::value;
    }

    Parent& parent_;
    Function function_;
    typename direct_awaiter<Child, then_awaiter>::type child_;
    std::exception_ptr error_;
    kit::slot<std::conditional_t<std::is_void_v<value_type>, no_data, value_type>> value_;
};

template <class Function, class Child, class Parent>
    requires has_direct_awaiter<Child, Parent>
struct direct_awaiter<then_sender<Function, Child>, Parent> {
    using type = then_awaiter<Function, Child, Parent>;
};

}  // namespace ex::detail
