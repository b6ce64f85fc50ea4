// Getting onto an Asio context, and keeping it alive while work is away.
#pragma once

#include <atomic>
#include <exception>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

#include <ex/detail/allocated.hpp>
#include <ex/detail/block_cache.hpp>
#include <ex/detail/exceptions.hpp>
#include <ex/detail/trampoline.hpp>
#include <ex/interop/asio/flavour.hpp>
#include <ex/kit/context_hold.hpp>
#include <ex/kit/user_code.hpp>

namespace ex::detail::inline EX_ASIO_FLAVOUR {

/// A handler that calls `Step` exactly once: with true if Asio runs it, and with false if Asio destroys it
/// unrun, as a context does when it shuts down.
template <class Operation, void (Operation::*Step)(bool) noexcept>
class asio_step {
public:
    explicit asio_step(Operation* operation) noexcept : operation_(operation) {}
    asio_step(asio_step&& other) noexcept : operation_(std::exchange(other.operation_, nullptr)) {}
    ~asio_step() {
        if (operation_ != nullptr) (operation_->*Step)(false);
    }

    void operator()() noexcept {
        const trampoline::wake_boundary boundary;
        (std::exchange(operation_, nullptr)->*Step)(true);
    }

private:
    Operation* operation_;
};

/// Null if the executor does not say.
template <class Executor>
asio::execution_context* asio_context_of([[maybe_unused]] const Executor& executor) noexcept {
    if constexpr (requires { executor.context(); }) {
        return &executor.context();
    } else if constexpr (asio::can_query<Executor, asio::execution::context_t>::value) {
        return &asio::query(executor, asio::execution::context);
    } else {
        return nullptr;
    }
}

/// A handler can run, and its context's owner can go on to destroy the context, before asio::post has
/// returned on another thread. That thread has yet to signal the context, and to destroy its copies of the
/// executor. So this service makes the context's destructor wait for it.
class EX_PROCESS_WIDE asio_posts_in_progress final : public asio::execution_context::service {
public:
    static inline asio::execution_context::id id;

    explicit asio_posts_in_progress(asio::execution_context& owner) : service(owner) {}

    /// Calls `post(executor)`. The executor is moved from, so that no copy outlasts the wait.
    template <class Executor, class Post>
    static void run(Executor& executor, Post post) {
        asio::execution_context* context = detail::asio_context_of(executor);
        if (context == nullptr) return post(executor);
        std::atomic<int>& count = asio::use_service<asio_posts_in_progress>(*context).count_;
        count.fetch_add(1, std::memory_order_relaxed);  // the post publishes it
        post(Executor(std::move(executor)));
        count.fetch_sub(1, std::memory_order_release);
    }

private:
    // Asio shuts every service down before it destroys any.
    void shutdown() override {
        while (count_.load(std::memory_order_acquire) != 0) std::this_thread::yield();
    }

    std::atomic<int> count_ = 0;
};

/// Added to the context of an asio_thread. That is destroyed without waiting for its I/O, yet tasks that are
/// away must find somewhere to come back to. Once it closes they come here, and are told of the shutdown.
class EX_PROCESS_WIDE asio_closing final : public asio::execution_context::service {
public:
    static inline asio::execution_context::id id;

    explicit asio_closing(asio::execution_context& owner) : service(owner) {}

    /// Null if the executor is not an asio_thread's.
    template <class Executor>
    static asio_closing* of(const Executor& executor) noexcept {
        asio::execution_context* context = detail::asio_context_of(executor);
        const bool has_one = context != nullptr && asio::has_service<asio_closing>(*context);
        return has_one ? &asio::use_service<asio_closing>(*context) : nullptr;
    }

    template <class Executor, class Step>
    void post(const Executor& executor, Step step) {
        const std::lock_guard lock(mutex_);
        if (is_closed_) {
            asio::post(latecomers, [unrun = std::move(step)] {});
        } else {
            asio::post(executor, std::move(step));
        }
    }

    [[nodiscard]] bool runs_this_thread() noexcept {
        return static_cast<asio::io_context&>(context()).get_executor().running_in_this_thread();
    }

    void close() noexcept {
        const std::lock_guard lock(mutex_);
        is_closed_ = true;
    }

    /// Returns when no hold is left.
    void wait_for_latecomers() {
        until_closed_.reset();
        latecomers.run();
    }

    asio::io_context latecomers{1};

private:
    void shutdown() override {}

    asio::executor_work_guard<asio::io_context::executor_type> until_closed_{latecomers.get_executor()};
    std::mutex mutex_;
    bool is_closed_ = false;
};

// These two take a copy of the executor, because the operation may be gone before Asio returns.

template <class Executor, class Step>
void asio_post(Executor executor, Step step) noexcept {
    asio_posts_in_progress::run(executor, [&](const Executor& target) {
        if (asio_closing* closing = asio_closing::of(target)) return closing->post(target, std::move(step));
        asio::post(target, std::move(step));
    });
}

/// Runs the step at once if this thread is on the executor.
template <class Executor, class Step>
void asio_dispatch(Executor executor, Step step) noexcept {
    asio_posts_in_progress::run(executor, [&](const Executor& target) {
        asio_closing* closing = asio_closing::of(target);
        if (closing != nullptr && !closing->runs_this_thread()) return closing->post(target, std::move(step));
        asio::dispatch(target, std::move(step));
    });
}

/// Counts as outstanding work of the executor's context.
template <class Executor>
class asio_hold {
public:
    /// With no memory, the hold is empty.
    static context_hold on(const Executor& executor) noexcept {
        asio_hold* made = nullptr;
        (void)kit::catch_exception([&] { made = detail::new_with<asio_hold>(allocator(), executor); });
        return {made,
                [](void* held) noexcept { detail::delete_with(allocator(), static_cast<asio_hold*>(held)); }};
    }

    /// An asio_thread runs until it closes, with or without work. On Windows its shutdown would wait for
    /// this.
    explicit asio_hold(const Executor& executor) {
        if (asio_closing* closing = asio_closing::of(executor)) {
            late_work_.emplace(closing->latecomers.get_executor());
        } else {
            work_.emplace(executor);
        }
    }

private:
    using allocator = recycling_allocator<std::byte>;

    std::optional<asio::executor_work_guard<asio::io_context::executor_type>> late_work_;
    std::optional<asio::executor_work_guard<Executor>> work_;
};

}  // namespace ex::detail::inline EX_ASIO_FLAVOUR
