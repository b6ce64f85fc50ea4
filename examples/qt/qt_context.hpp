// A scheduler with timers over Qt's event loop, built on the kit.
#pragma once

#include <QMetaObject>
#include <QObject>
#include <QTimer>

#include <algorithm>
#include <chrono>

#include <ex/kit.hpp>

/// Runs work on the thread that made it. All that work must have ended before it is destroyed.
class qt_context {
public:
    qt_context() {
        alarm_.setSingleShot(true);
        alarm_.setTimerType(Qt::PreciseTimer);
        QObject::connect(&alarm_, &QTimer::timeout, &alarm_, [this] { run_timers(); });
    }

    ex::kit::queue_scheduler<qt_context> get_scheduler() noexcept { return ex::kit::queue_scheduler(this); }

    // The scheduler uses these three members. Any thread may queue a call for a QObject's own thread.

    void submit(ex::kit::job& work) noexcept {
        QMetaObject::invokeMethod(&alarm_, [&work] { work.run(); }, Qt::QueuedConnection);
    }

    void timers_changed() noexcept {
        QMetaObject::invokeMethod(&alarm_, [this] { run_timers(); }, Qt::QueuedConnection);
    }

    ex::kit::timer_queue timers;

private:
    void run_timers() {
        ex::kit::timer_queue::round round;
        while (ex::kit::job* due = timers.take_due(round)) due->run();
        if (timers.empty()) return;

        // A QTimer counts milliseconds in an int, so a long wait takes several rounds.
        const auto left = timers.next_due() - std::chrono::steady_clock::now();
        alarm_.start(std::clamp<std::chrono::milliseconds>(std::chrono::ceil<std::chrono::milliseconds>(left),
                                                           std::chrono::milliseconds(0),
                                                           std::chrono::hours(1)));
    }

    QTimer alarm_;
};
