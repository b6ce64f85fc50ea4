// What the standard library alone offers.
#include <coroutine>
#include <exception>
#include <future>
#include <utility>

#include "workloads.hpp"

namespace bench {
namespace {

/// A lazy coroutine with nothing but a result: no errors, cancellation or scheduler.
class minimal_task {
public:
    struct promise_type {
        int result = 0;
        std::coroutine_handle<> awaiting = std::noop_coroutine();

        minimal_task get_return_object() { return minimal_task(*this); }
        static std::suspend_always initial_suspend() noexcept { return {}; }
        void return_value(int value) { result = value; }
        static void unhandled_exception() { std::terminate(); }

        struct hand_back {
            std::coroutine_handle<> target;
            static bool await_ready() noexcept { return false; }
            [[nodiscard]] std::coroutine_handle<> await_suspend(
                std::coroutine_handle<> /*self*/) const noexcept {
                return target;
            }
            static void await_resume() noexcept {}
        };
        [[nodiscard]] hand_back final_suspend() const noexcept { return {awaiting}; }
    };

    explicit minimal_task(promise_type& promise) : promise_(&promise) {}
    minimal_task(minimal_task&& other) noexcept : promise_(std::exchange(other.promise_, nullptr)) {}
    ~minimal_task() {
        if (promise_ != nullptr) handle().destroy();
    }

    static bool await_ready() noexcept { return false; }
    [[nodiscard]] std::coroutine_handle<> await_suspend(std::coroutine_handle<> parent) const noexcept {
        promise_->awaiting = parent;
        return handle();
    }
    [[nodiscard]] int await_resume() const noexcept { return promise_->result; }

    [[nodiscard]] std::coroutine_handle<> handle() const noexcept {
        return std::coroutine_handle<promise_type>::from_promise(*promise_);
    }

private:
    promise_type* promise_;
};

minimal_task successor(int value) { co_return value + 1; }

minimal_task count_by_awaiting() {
    int count = 0;
    while (count < awaits_per_task) count = co_await successor(count);
    co_return count;
}

}  // namespace

void add_standard_peers() {
    add("ready pipeline/std::future", [](benchmark::State& state) {
        measure(state, 1, [] {
            std::promise<int> promise;
            promise.set_value(42);
            return promise.get_future().get() == 42;
        });
    });
    add("round trip/std::async", [](benchmark::State& state) {
        measure(state, 1, [] { return std::async(std::launch::async, [] { return 1; }).get() == 1; });
    });
    add("await a task/minimal coroutine", [](benchmark::State& state) {
        measure(state, awaits_per_task, [] {
            const minimal_task counting = count_by_awaiting();
            counting.handle().resume();
            return counting.await_resume() == awaits_per_task;
        });
    });
}

}  // namespace bench
