#pragma once

#include <exception>  // first, because Asio 1.22 uses it without including it

#include <asio/executor_work_guard.hpp>
#include <asio/io_context.hpp>

#include <thread>

#include <ex/asio/asio_scheduler.hpp>

namespace ex {

/// An asio::io_context with one thread that runs it, so its I/O objects need no strand. They must be
/// destroyed before it is.
class asio_thread {
public:
    using executor_type = asio::io_context::executor_type;

    asio_thread() = default;
    asio_thread(asio_thread&&) = delete;

    /// Does not wait for calls and timers that are pending: they complete as stopped.
    ~asio_thread() {
        context_.stop();
        thread_.join();
    }

    [[nodiscard]] executor_type get_executor() noexcept { return context_.get_executor(); }
    [[nodiscard]] asio_scheduler<executor_type> get_scheduler() noexcept { return asio_scheduler(context_); }

private:
    asio::io_context context_{1};
    asio::executor_work_guard<executor_type> keep_running_{context_.get_executor()};
    std::thread thread_{[this] { context_.run(); }};
};

}  // namespace ex
