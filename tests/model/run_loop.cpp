#include <chrono>

#include "model/operations.hpp"

namespace {
namespace run_loop_model {

using model::expect;
using model::outcome;

MODEL("sync_wait: the result is handed over, and its stack is free at once", 3) {
    model::trigger work;
    const model::thread other([&] { work.fire(outcome::value); });
    const auto [payload] = ex::sync_wait(work.wait()).value();
    expect(payload->get() == 1);
}

/// A value whose moves the checker sees.
struct watched_value {
    watched_value() noexcept { number.add(1); }
    watched_value(watched_value&& other) noexcept { number.add(other.number.get()); }

    model::plain number;
};

// The loop's destructor acquires too, but by then the result has been moved out.
MODEL("sync_wait: the result is complete before it is moved out", 2) {
    model::trigger work;
    const model::thread other([&] { work.fire(outcome::value); });
    const auto result = ex::sync_wait(work.wait() | ex::then([](auto) noexcept { return watched_value(); }));
    expect(std::get<0>(result.value()).number.get() == 1);
}

MODEL("run_loop: jobs from two threads all run, each thread's in order", 1) {
    model::doomed<ex::run_loop> loop;
    loop.emplace();
    model::counted_job first;
    model::counted_job other;
    struct last_job : ex::detail::job {
        using job::job;
        model::counted_job* before = nullptr;
    } second([](ex::detail::job* self) noexcept {
        expect(static_cast<last_job*>(self)->before->runs.get() == 1);
    });
    second.before = &first;

    const model::thread finisher([&] {
        {
            const model::thread submitter(
                [&] { loop->get_scheduler().get_context().submit(other.prepared()); });
            loop->get_scheduler().get_context().submit(first.prepared());
            loop->get_scheduler().get_context().submit(second);
        }
        loop->finish();
    });
    loop->run();
    loop.destroy();
    expect(first.runs.get() == 1 && other.runs.get() == 1);
}

MODEL("run_loop: destroyed by what its last job allows, while the submitter returns", 3) {
    model::trigger work;
    const model::thread other([&] { work.fire(outcome::value); });
    const auto [payload] = ex::sync_wait(ex::affine(work.wait())).value();
    expect(payload->get() == 1);
}

MODEL("run_loop: cancelling a timer wakes the loop", 1) {
    ex::inplace_stop_source source;
    model::waits_time_out = model::choose(2) == 1;
    const model::thread requester([&] { source.request_stop(); });
    expect(!ex::sync_wait(ex::sleep_for(std::chrono::hours(1)), source.get_token()));
}

}  // namespace run_loop_model
}  // namespace
