// A window that counts primes on a pool, shows how far it has come, and cancels the count when it is closed.
#pragma once

#include <QCloseEvent>
#include <QCoreApplication>
#include <QLabel>
#include <QProgressBar>
#include <QVBoxLayout>
#include <QWidget>

#include <cstdint>
#include <exception>
#include <functional>
#include <ranges>

#include <ex/extras.hpp>

#include "qt_context.hpp"

inline bool is_prime(std::int64_t number) {
    for (std::int64_t divisor = 2; divisor * divisor <= number; ++divisor) {
        if (number % divisor == 0) return false;
    }
    return number >= 2;
}

class prime_window : public QWidget {
public:
    /// Counts the primes below `steps` times `step_size`, which must fit in an int.
    prime_window(ex::thread_pool& pool, int steps, int step_size) {
        layout_.addWidget(&status);
        layout_.addWidget(&progress);
        progress.setRange(0, steps);

        auto work = ex::starts_on(gui_.get_scheduler(), count(pool.get_scheduler(), steps, step_size)) |
                    ex::upon_error([this](const std::exception_ptr&) noexcept { status.setText("Failed"); }) |
                    ex::upon_stopped([this]() noexcept { status.setText("Cancelled"); }) |
                    ex::then([this]() noexcept { is_counting_ = false; });
        ex::spawn(std::move(work), scope_.get_token());
    }

    /// The task uses the widgets, so it must end first. It needs Qt's events for that, so they go on
    /// meanwhile.
    ~prime_window() override {
        scope_.request_stop();
        while (is_counting_) QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
        ex::sync_wait(scope_.join());
    }

    [[nodiscard]] bool is_counting() const { return is_counting_; }

    QLabel status;
    QProgressBar progress;

protected:
    void closeEvent(QCloseEvent* event) override {
        scope_.request_stop();
        event->accept();
    }

private:
    ex::task<> count(ex::thread_pool::scheduler_type workers, int steps, int step_size) {
        std::int64_t primes = 0;
        for (int step = 0; step != steps; ++step) {
            const auto numbers = std::views::iota(step * step_size, (step + 1) * step_size);
            primes = co_await ex::transform_reduce(workers, numbers, primes, std::plus(), is_prime);

            // After each co_await the task is back on Qt's thread, so it may touch the widgets.
            progress.setValue(step + 1);
            status.setText(QString("%1 primes").arg(primes));
        }
    }

    QVBoxLayout layout_{this};
    qt_context gui_;
    ex::counting_scope scope_;
    bool is_counting_ = true;
};
