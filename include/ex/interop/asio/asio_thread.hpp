#pragma once

#include <thread>

#include <ex/interop/asio/asio_scheduler.hpp>
#include <ex/interop/asio/flavour.hpp>

namespace ex::inline EX_ASIO_FLAVOUR {

/// An asio::io_context with one thread that runs it, so its I/O objects need no strand. They must be
/// destroyed before it is.
class asio_thread {
public:
    using executor_type = detail::asio::io_context::executor_type;

    asio_thread() = default;
    asio_thread(asio_thread&&) = delete;

    /// Does not wait for calls and timers that are pending: they complete as stopped. It does wait for a task
    /// of this thread that is awaiting something elsewhere.
    ~asio_thread() {
        closing_.close();
        context_.stop();
        thread_.join();
        keep_running_.reset();  // on Windows, the shutdown waits until no work is counted
        context_.shutdown();
        closing_.wait_for_latecomers();
    }

    [[nodiscard]] executor_type get_executor() noexcept { return context_.get_executor(); }
    [[nodiscard]] asio_scheduler<executor_type> get_scheduler() noexcept {
        return asio_scheduler(get_executor());
    }

private:
    struct context : detail::asio::io_context {
        context() : io_context(1) {}
        using io_context::shutdown;  // destroys the handlers, and leaves the context usable
    };

    /// A step that has an executor of its own can still throw past the call's catching_executor.
    void run() {
        while (!detail::asio_catcher::run([this] { context_.run(); })) {
        }
    }

    context context_;
    detail::asio_closing& closing_ =
        detail::asio::use_service<detail::asio_service>(context_).closing.emplace(context_);
    detail::asio::executor_work_guard<executor_type> keep_running_{context_.get_executor()};
    std::thread thread_{[this] { run(); }};
};

}  // namespace ex::inline EX_ASIO_FLAVOUR
