#include <chrono>

#include "model/operations.hpp"

namespace {
namespace pool_model {

using ex::detail::intrusive_list;
using ex::detail::job;
using model::expect;

void run_all(intrusive_list<job>& jobs) noexcept {
    while (job* next = jobs.pop_front()) next->run();
}

MODEL("job_queue: each job is taken once, by its owner or by a thief", 2) {
    ex::detail::job_queue queue;
    model::counted_job jobs[3];
    {
        const model::thread thief([&] {
            intrusive_list<job> loot;
            queue.steal(loot);
            queue.steal(loot);
            run_all(loot);
        });
        for (model::counted_job& each : jobs) queue.push(each.prepared());
        while (job* next = queue.pop()) next->run();
    }
    for (const model::counted_job& each : jobs) expect(each.runs.get() == 1);
    expect(!queue.has_jobs());
}

MODEL("job_inbox: each job of two submitters is taken once", 2) {
    ex::detail::job_inbox box;
    model::counted_job jobs[2];
    const auto take = [&] {
        intrusive_list<job> taken;
        box.take_all(taken);
        run_all(taken);
    };
    {
        const model::thread first([&] { box.push(jobs[0].prepared()); });
        const model::thread second([&] { box.push(jobs[1].prepared()); });
        take();
    }
    take();
    for (const model::counted_job& each : jobs) expect(each.runs.get() == 1);
}

// The rest run the whole pool, with its own threads.

MODEL("pool: a job wakes a worker that is falling asleep", 1) {
    ex::thread_pool pool(1);
    model::plain data;
    data.set(1);
    ex::sync_wait(ex::schedule(pool.get_scheduler()) | ex::then([&]() noexcept { data.add(1); }));
    expect(data.get() == 2);
}

MODEL("pool: a job never waits behind a busy worker while another sleeps", 0) {
    ex::thread_pool pool(2);
    ex::detail::parker meeting;
    const auto waiter = ex::schedule(pool.get_scheduler()) | ex::then([&]() noexcept { meeting.park(); });
    const auto waker = ex::schedule(pool.get_scheduler()) | ex::then([&]() noexcept { meeting.unpark(); });
    if (model::choose(2) == 0) {
        ex::sync_wait(ex::when_all(waiter, waker));
    } else {
        ex::sync_wait(ex::starts_on(pool.get_scheduler(), ex::when_all(waker, waiter)));
    }
}

MODEL("pool: a worker that queues a job and then blocks has it stolen", 0) {
    ex::thread_pool pool(2);
    ex::detail::parker meeting;
    const auto waker = ex::schedule(pool.get_scheduler()) | ex::then([&]() noexcept { meeting.unpark(); });
    const auto waiter = ex::just() | ex::then([&]() noexcept { meeting.park(); });
    ex::sync_wait(ex::starts_on(pool.get_scheduler(), ex::when_all(waker, waiter)));
}

MODEL("pool: destroyed while the submitter of its last job is still returning", 1) {
    model::doomed<ex::thread_pool> pool;
    pool.emplace(1);
    model::trigger work;
    const model::thread submitter([&] { work.fire(model::outcome::value); });
    ex::sync_wait(work.wait() | ex::continues_on(pool->get_scheduler()));
    pool.destroy();
}

MODEL("pool: its destructor runs queued jobs and stops timers", 0) {
    model::doomed<ex::thread_pool> pool;
    const auto scheduler = pool.emplace(2).get_scheduler();
    const model::started queued(ex::schedule(scheduler) | ex::continues_on(scheduler), {},
                                model::nothing_more);
    const model::started timer(ex::schedule_after(scheduler, std::chrono::hours(1)), {}, model::nothing_more);
    pool.destroy();
    expect(queued.result() == model::outcome::value && timer.result() == model::outcome::stopped);
}

MODEL("pool: cancelling a timer wakes the worker that keeps time", 0) {
    model::waits_time_out = model::choose(2) == 1;
    ex::thread_pool pool(2);
    ex::inplace_stop_source source;
    const model::thread requester([&] { source.request_stop(); });
    expect(
        !ex::sync_wait(ex::schedule_after(pool.get_scheduler(), std::chrono::hours(1)), source.get_token()));
}

MODEL("pool: bulk runs each item once, and its completion sees them all", 0) {
    ex::thread_pool pool(2);
    model::plain items[3];
    ex::sync_wait(ex::schedule(pool.get_scheduler()) |
                  ex::bulk(ex::par, 3, [&](int index) noexcept { items[index].add(1); }));
    for (const model::plain& each : items) expect(each.get() == 1);
}

MODEL("pool: a worker that blocks in sync_wait gets a stand-in", 0) {
    ex::thread_pool pool(1);
    model::trigger work;
    const auto waiter = ex::schedule(pool.get_scheduler()) | ex::then([&] { ex::sync_wait(work.wait()); });
    const auto waker =
        ex::schedule(pool.get_scheduler()) | ex::then([&]() noexcept { work.fire(model::outcome::value); });
    expect(ex::sync_wait(ex::when_all(waiter, waker)).has_value());
}

}  // namespace pool_model
}  // namespace
