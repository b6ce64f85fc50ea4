#include <QApplication>

#include <chrono>
#include <thread>

#include "prime_window.hpp"
#include "support/expect.hpp"

namespace {

using namespace std::chrono_literals;
using test::expect;

template <class Condition>
void process_events_until(Condition holds) {
    while (!holds()) QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
}

void it_counts_and_shows_each_step_on_qts_thread(ex::thread_pool& pool) {
    prime_window window(pool, 10, 1000);
    int updates = 0;
    QObject::connect(&window.progress, &QProgressBar::valueChanged,
                     [&, own = std::this_thread::get_id()](int value) {
                         expect(value == ++updates && std::this_thread::get_id() == own,
                                "progress is shown in order, on Qt's thread");
                     });
    window.show();
    process_events_until([&] { return !window.is_counting(); });
    expect(updates == 10 && window.status.text() == "1229 primes", "there are 1229 primes below 10000");
}

void closing_cancels(ex::thread_pool& pool) {
    prime_window window(pool, 1'000'000, 1000);
    window.show();
    process_events_until([&] { return window.progress.value() > 0; });
    window.close();
    process_events_until([&] { return !window.is_counting(); });
    expect(window.status.text() == "Cancelled" && window.progress.value() < 1'000'000, "closing cancels");
}

void destroying_cancels(ex::thread_pool& pool) {
    const prime_window unstarted(pool, 1'000'000, 1000);
    const prime_window busy(pool, 1'000'000, 1000);
    process_events_until([&] { return busy.progress.value() > 0; });
}

ex::task<> use_timers(bool& has_timed_out) {
    const auto before = std::chrono::steady_clock::now();
    co_await ex::sleep_for(3ms);
    expect(std::chrono::steady_clock::now() - before >= 3ms, "a timer is not early");
    try {
        co_await ex::timeout(ex::sleep_for(24h * 365), 1ms);
    } catch (const ex::timeout_error&) {
        has_timed_out = true;
    }
}

void timers_fire_and_are_cancelled() {
    qt_context gui;
    ex::counting_scope scope;
    bool has_timed_out = false;
    ex::spawn(ex::starts_on(gui.get_scheduler(), use_timers(has_timed_out)) |
                  ex::upon_error([](const auto&) noexcept { expect(false, "the task does not fail"); }),
              scope.get_token());
    process_events_until([&] { return has_timed_out; });
    ex::sync_wait(scope.join());
}

}  // namespace

int main(int count, char** arguments) {
    const QApplication application(count, arguments);
    ex::thread_pool pool{2};
    it_counts_and_shows_each_step_on_qts_thread(pool);
    closing_cancels(pool);
    destroying_cancels(pool);
    timers_fire_and_are_cancelled();
}
