// A coroutine type of your own. Deriving its promise from `with_awaitable_senders` lets it await senders,
// and being awaitable makes it a sender.

#include <coroutine>
#include <exception>
#include <iostream>
#include <optional>
#include <stdexcept>
#include <utility>

#include <ex/execution.hpp>

/// A lazy coroutine that returns a T. Unlike ex::task it has no scheduler to return to and no stop token,
/// and a long chain of them keeps the stack flat only in an optimised build.
template <class T>
class [[nodiscard]] lazy {
public:
    struct promise_type;
    using handle = std::coroutine_handle<promise_type>;

    struct resume_caller : std::suspend_always {
        std::coroutine_handle<> await_suspend(handle self) noexcept { return self.promise().continuation(); }
    };

    struct promise_type : ex::with_awaitable_senders<promise_type> {
        lazy get_return_object() noexcept { return lazy(handle::from_promise(*this)); }
        std::suspend_always initial_suspend() noexcept { return {}; }
        resume_caller final_suspend() noexcept { return {}; }
        void return_value(T result) { value.emplace(std::move(result)); }
        void unhandled_exception() noexcept { error = std::current_exception(); }

        std::optional<T> value;
        std::exception_ptr error;
    };

    lazy(lazy&& other) noexcept : frame_(std::exchange(other.frame_, {})) {}
    ~lazy() {
        if (frame_) frame_.destroy();
    }

    bool await_ready() const noexcept { return false; }

    template <class Promise>
    handle await_suspend(std::coroutine_handle<Promise> caller) noexcept {
        frame_.promise().set_continuation(caller);  // also where `stopped` goes
        return frame_;
    }

    T await_resume() {
        if (frame_.promise().error) std::rethrow_exception(frame_.promise().error);
        return std::move(*frame_.promise().value);
    }

private:
    explicit lazy(handle frame) noexcept : frame_(frame) {}

    handle frame_;
};

struct lamp {
    ~lamp() { std::cout << "lamp off\n"; }
};

lazy<int> weigh(int grams) {
    const lamp lit;
    if (grams < 0) co_await ex::just_error(std::domain_error("lighter than air"));
    if (grams == 0) co_await ex::just_stopped();
    co_return co_await ex::just(grams);
}

lazy<int> weigh_with_box(int grams) {
    const int content = co_await weigh(grams);
    co_return content + 20;
}

int main() {
    for (const int grams : {500, -1, 0}) {
        try {
            if (const auto result = ex::sync_wait(weigh_with_box(grams))) {
                std::cout << "value: " << std::get<0>(*result) << '\n';
            } else {
                std::cout << "stopped\n";
            }
        } catch (const std::domain_error& error) {
            std::cout << "error: " << error.what() << '\n';
        }
    }
}
