// Getting onto an Asio context, and keeping it alive while work is away.
#pragma once

#include <atomic>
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

/// A handler that calls `Call` exactly once: with true if Asio runs it, and with false if Asio destroys it
/// unrun, as a context does when it shuts down.
template <class Operation, void (Operation::*Call)(bool) noexcept>
class asio_job {
public:
    explicit asio_job(Operation* operation) noexcept : operation_(operation) {}
    asio_job(asio_job&& other) noexcept : operation_(std::exchange(other.operation_, nullptr)) {}
    ~asio_job() {
        if (operation_ != nullptr) (operation_->*Call)(false);
    }

    void operator()() noexcept {
        const trampoline::wake_boundary boundary;
        (std::exchange(operation_, nullptr)->*Call)(true);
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

/// For the context of an asio_thread. That is destroyed without waiting for its I/O, yet tasks that are
/// away must find somewhere to come back to. Once it closes they come here, and are told of the shutdown.
class asio_closing {
public:
    explicit asio_closing(asio::io_context& owner) : owner_(owner) {}

    template <class Executor, class Call>
    void post(const Executor& executor, Call handler) {
        const std::lock_guard lock(mutex_);
        if (is_closed_) {
            asio::post(latecomers, [unrun = std::move(handler)] {});
        } else {
            asio::post(executor, std::move(handler));
        }
    }

    [[nodiscard]] bool runs_this_thread() noexcept { return owner_.get_executor().running_in_this_thread(); }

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
    asio::io_context& owner_;
    asio::executor_work_guard<asio::io_context::executor_type> until_closed_{latecomers.get_executor()};
    std::mutex mutex_;
    bool is_closed_ = false;
};

/// What the library adds to each context that it uses.
///
/// A handler can run, and its context's owner can go on to destroy the context, before asio::post has
/// returned on another thread. That thread has yet to signal the context, and to destroy its copies of the
/// executor. So this service makes the context's destructor wait for it.
class EX_PROCESS_WIDE asio_service final : public asio::execution_context::service {
public:
    static inline asio::execution_context::id id;

    explicit asio_service(asio::execution_context& owner) : service(owner) {}

    /// Adds the service if the context has none yet. Null if the executor does not name its context.
    template <class Executor>
    static asio_service* of(const Executor& executor) {
        asio::execution_context* context = detail::asio_context_of(executor);
        return context != nullptr ? &asio::use_service<asio_service>(*context) : nullptr;
    }

    /// Posts the handler, or if it `MayRunNow` and this thread is on the executor, runs it. The executor is
    /// moved from, so that no copy outlasts the wait.
    template <bool MayRunNow, class Executor, class Call>
    static void submit(Executor& executor, Call& handler) {
        asio_service* const self = of(executor);
        if (self != nullptr) self->posts_.fetch_add(1, std::memory_order_relaxed);  // the post publishes it
        if (const Executor target(std::move(executor));
            self != nullptr && self->closing && !(MayRunNow && self->closing->runs_this_thread())) {
            self->closing->post(target, std::move(handler));
        } else if constexpr (MayRunNow) {
            asio::dispatch(target, std::move(handler));
        } else {
            asio::post(target, std::move(handler));
        }
        if (self != nullptr) self->posts_.fetch_sub(1, std::memory_order_release);
    }

    std::optional<asio_closing> closing;  ///< only for an asio_thread, which sets it before any use

private:
    // Asio shuts every service down before it destroys any.
    void shutdown() override {
        while (posts_.load(std::memory_order_acquire) != 0) std::this_thread::yield();
    }

    std::atomic<int> posts_ = 0;
};

// These two take a copy of the executor, because the operation may be gone before Asio returns.

template <class Executor, class Call>
void asio_post(Executor executor, Call handler) noexcept {
    asio_service::submit<false>(executor, handler);
}

/// Runs the handler at once if this thread is on the executor.
template <class Executor, class Call>
void asio_dispatch(Executor executor, Call handler) noexcept {
    asio_service::submit<true>(executor, handler);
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
        if (asio_service* service = asio_service::of(executor); service != nullptr && service->closing) {
            late_work_.emplace(service->closing->latecomers.get_executor());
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
