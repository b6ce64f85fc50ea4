#include <chrono>

#include "model/operations.hpp"

#include <ex/contexts/strand.hpp>
#include <ex/sync/share.hpp>

namespace {
namespace extras_model {

using model::expect;
using model::outcome;

MODEL("share: two waiters are cancelled while the work completes, and the last sees its end", 1) {
    model::trigger work;
    ex::inplace_stop_source first_stop, second_stop;
    const auto shared = ex::share(work.wait());
    const model::started first(shared, first_stop.get_token(), model::nothing_more);
    const model::started second(shared, second_stop.get_token(), model::nothing_more);
    const bool fires = model::choose(2) == 1;
    {
        const model::thread one([&] { first_stop.request_stop(); });
        const model::thread other([&] { second_stop.request_stop(); });
        if (fires) work.fire(outcome::value);
    }
    const model::started late(shared, {}, model::nothing_more);
    expect(first.result() != outcome::none && second.result() != outcome::none);
    expect((late.result() == outcome::value) ==
           (first.result() == outcome::value || second.result() == outcome::value));
}

MODEL("share: the work's timer moves to another waiter when the first leaves with its loop", 0) {
    model::trigger gate;
    ex::inplace_stop_source leave;
    const auto shared = ex::share(ex::when_any(ex::sleep_for(std::chrono::hours(1)),
                                               gate.wait() | ex::then([](model::plain*) noexcept {})) |
                                  ex::upon_error([](const auto&) noexcept {}));
    const model::thread first([&] { ex::sync_wait(shared, leave.get_token()); });
    const auto dismiss = ex::just() | ex::then([&]() noexcept {
                             leave.request_stop();
                             gate.fire(outcome::value);
                         });
    expect(ex::sync_wait(ex::when_all(shared, dismiss)).has_value());
}

MODEL("strand: jobs from three threads exclude each other, and each sees the one before", 2) {
    const ex::strand strand{ex::inline_scheduler{}};
    model::plain guarded;
    const auto visit = [&] {
        ex::sync_wait(ex::schedule(strand.get_scheduler()) | ex::then([&]() noexcept { guarded.add(1); }));
    };
    {
        const model::thread one([&] { visit(); });
        const model::thread other([&] { visit(); });
        visit();
    }
    expect(guarded.get() == 3);
}

MODEL("priority: a job wakes a worker that is falling asleep, and the pool may go at once", 1) {
    model::doomed<ex::thread_pool> pool;
    const auto scheduler =
        pool.emplace(1).get_scheduler(model::choose(2) == 0 ? ex::priority::high : ex::priority::low);
    model::trigger work;
    const model::thread submitter([&] { work.fire(outcome::value); });
    ex::sync_wait(work.wait() | ex::continues_on(scheduler));
    pool.destroy();
}

MODEL("poll: a job that arrives during one is run by it or announced, and the loop may go at once", 2) {
    ex::detail::parker woken;
    model::doomed<ex::run_loop> loop;
    const auto hop = ex::continues_on(loop.emplace([&] { woken.unpark(); }).get_scheduler());
    model::trigger work;
    const model::started first(ex::just() | hop, {}, model::nothing_more);
    const model::started second(work.wait() | hop, {}, model::nothing_more);
    const model::thread submitter([&] { work.fire(outcome::value); });
    for (std::size_t jobs = 0; jobs != 2; jobs += loop->poll()) woken.park();
    loop.destroy();
}

}  // namespace extras_model
}  // namespace
