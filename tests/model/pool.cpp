#include <chrono>
#include <ex/extras.hpp>
#include <memory>
#include <optional>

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
            intrusive_list<job> stolen;
            if (queue.has_jobs()) queue.take_oldest(stolen, 2, false);
            if (queue.has_jobs()) queue.take_oldest(stolen, 2, true);
            run_all(stolen);
        });
        for (model::counted_job& each : jobs) queue.push(&each.prepared());
        while (job* next = queue.pop()) next->run();
    }
    for (const model::counted_job& each : jobs) expect(each.runs.get() == 1);
    expect(!queue.has_jobs());
}

MODEL("mailbox: each job of two submitters is taken once", 2) {
    ex::kit::mailbox box;
    model::counted_job jobs[2];
    const auto take = [&] {
        intrusive_list<job> taken;
        box.take_posted(taken);
        run_all(taken);
    };
    {
        const model::thread first([&] { box.post(jobs[0].prepared()); });
        const model::thread second([&] { box.post(jobs[1].prepared()); });
        take();
    }
    take();
    for (const model::counted_job& each : jobs) expect(each.runs.get() == 1);
}

MODEL("job_queue: a worker that is falling asleep sees a new job, or is woken for it", 2) {
    ex::detail::job_queue queue;
    ex::detail::idle_workers idle;
    ex::detail::sleeper rest;
    model::counted_job work;
    idle.begin_search();
    const model::thread thief([&] {
        idle.sleep(rest, [&] { return queue.has_jobs() ? ex::detail::long_ago : ex::detail::never; });
        expect(queue.has_jobs());
    });
    queue.push(&work.prepared());
    idle.notify();
}

MODEL("job_queue: a worker that is falling asleep watches a woken job, or is woken for it", 2) {
    ex::detail::job_queue queue;
    ex::detail::idle_workers idle;
    ex::detail::sleeper rest;
    model::counted_job work;
    idle.begin_search();
    const model::thread thief([&] {
        const auto has_seen_job = [&] {
            return queue.look_at_woken(ex::detail::current_time()) != ex::detail::woken_work::none;
        };
        idle.sleep(rest, [&] { return has_seen_job() ? ex::detail::long_ago : ex::detail::never; });
        expect(has_seen_job());
    });
    queue.push_woken(work.prepared());
    if (idle.lacks_watcher()) idle.notify();
}

MODEL("pool_timers: a timer that is added while the bound is renewed is not left behind it", 3) {
    const ex::detail::time_point soon = ex::detail::current_time() + std::chrono::hours(1);
    const auto no_wake = [] {};
    ex::detail::pool_timers timers(2);
    ex::detail::timer cancelled(nullptr), added(nullptr);
    timers.add(cancelled, ex::detail::long_ago, no_wake);
    expect(timers.withdraw(cancelled));
    added.seat = 1;
    {
        const model::thread other([&] { timers.add(added, soon, no_wake); });
        ex::detail::pool_timers::round round;
        expect(timers.take_due(0, round, no_wake) == nullptr);
    }
    expect(timers.earliest() == soon);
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

MODEL("pool: a worker that wakes work and then blocks has it stolen", 0) {
    model::waits_time_out = true;  // a watcher wakes by itself
    ex::thread_pool pool(2);
    ex::channel<int> items{1};
    ex::detail::parker meeting;
    const auto reader =
        items.next() | ex::then([&](std::optional<int> /*item*/) noexcept { meeting.unpark(); });
    const auto waker = items.send(1) | ex::then([&]() noexcept { meeting.park(); });
    const auto workers = pool.get_scheduler();
    if (model::choose(4) == 0) {
        ex::sync_wait(ex::starts_on(workers, ex::when_all(reader, waker)));
    } else {
        // The fork rouses the other worker, which may be falling asleep again when the reader is woken.
        ex::sync_wait(ex::starts_on(workers, ex::when_all(reader, ex::starts_on(workers, waker))));
    }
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

MODEL("pool: a worker that comes late for one loop may join the next", 0) {
    ex::thread_pool pool(2);
    model::plain items[2];
    const auto add = ex::bulk(ex::par, 2, [&](int index) noexcept { items[index].add(1); });
    ex::sync_wait(ex::schedule(pool.get_scheduler()) | add | add);
    for (const model::plain& each : items) expect(each.get() == 2);
}

MODEL("pool: two loops want the room, and a worker may leave one to start the other", 0) {
    ex::thread_pool pool(2);
    model::plain items[2][2];
    const auto loop_over = [&](model::plain* row) {
        return ex::schedule(pool.get_scheduler()) |
               ex::bulk(ex::par, 2, [row](int index) noexcept { row[index].add(1); });
    };
    ex::sync_wait(ex::when_all(loop_over(items[0]), loop_over(items[1])));
    for (const auto& row : items) expect(row[0].get() == 1 && row[1].get() == 1);
}

MODEL("loop_room: it is vacant only after the last use of its parts", 2) {
    struct counted_items final : ex::detail::bulk_item_receiver_proxy {
        void execute(std::size_t /*begin*/, std::size_t /*end*/) noexcept override { chunks.add(1); }
        void set_value() noexcept override {}
        void set_error(std::exception_ptr /*error*/) noexcept override {}
        void set_stopped() noexcept override {}
        model::plain chunks;  // stands for the parts, which the checker does not see
    } items;
    ex::detail::loop_room room(2);
    ex::detail::parallel_loop loop({items, 2, false, {}}, 2, 2);
    room.occupy(loop);
    const model::thread worker([&] {
        expect(room.take_place()->run_chunks(0, [] { return false; }));
        room.vacate();
    });
    if (room.is_vacant()) expect(items.chunks.get() == 2);
}

MODEL("seat: a worker that blocks hands it over, with its queue", 0) {
    ex::thread_pool pool(1);
    model::trigger work;
    model::plain in_seat;  // only a job that has the seat touches it
    const auto hop = ex::schedule(pool.get_scheduler());
    const auto waiter = hop | ex::then([&] {
                            in_seat.add(1);
                            ex::sync_wait(work.wait());
                        });
    const auto waker = hop | ex::then([&]() noexcept {
                           in_seat.add(1);
                           work.fire(model::outcome::value);
                       });
    expect(ex::sync_wait(ex::when_all(waiter, waker)).has_value());
}

MODEL("seat: it goes to a spare thread, which may be about to expire", 0) {
    model::waits_time_out = model::choose(2) == 1;
    ex::thread_pool pool(1);
    model::plain runs;
    const auto inner = ex::schedule(pool.get_scheduler()) | ex::then([&]() noexcept { runs.add(1); });
    const auto blocker = ex::schedule(pool.get_scheduler()) | ex::then([&] { ex::sync_wait(inner); });
    ex::sync_wait(blocker);
    ex::sync_wait(blocker);
    expect(runs.get() == 2);
}

MODEL("seat: a thread that the system refused is asked for again", 0) {
    model::waits_time_out = true;
    ex::thread_pool pool(1);
    model::threads_to_refuse = 1;
    const auto hop = ex::schedule(pool.get_scheduler());
    if (model::choose(2) == 0) {
        ex::sync_wait(hop | ex::then([&] { ex::sync_wait(hop); }));
    } else {
        // The job that it waits for is not of its own making, so the worker asks only as it goes to sleep.
        model::trigger work;
        const auto waker = hop | ex::then([&]() noexcept { work.fire(model::outcome::value); });
        const auto waiter = ex::just() | ex::then([&] { ex::sync_wait(work.wait()); });
        ex::sync_wait(ex::starts_on(pool.get_scheduler(), ex::when_all(waker, waiter)));
    }
    expect(model::threads_to_refuse == 0);
}

MODEL("seat: the destructor waits for a job that has given its seat up, and for what that queues", 0) {
    model::doomed<ex::thread_pool> pool;
    const auto hop = ex::schedule(pool.emplace(1).get_scheduler());
    const auto blocker = hop | ex::then([&]() noexcept { ex::sync_wait(hop); });
    const model::started op(blocker | ex::let_value([&]() noexcept { return hop; }), {}, model::nothing_more);
    pool.destroy();
    expect(op.result() == model::outcome::value);
}

MODEL("pool: the destructor waits for a hold, wherever that is taken and released", 0) {
    model::doomed<ex::thread_pool> pool;
    const auto scheduler = pool.emplace(1).get_scheduler();
    model::trigger work;
    const model::started op(work.wait() | ex::continues_on(scheduler), {}, model::nothing_more);
    ex::detail::context_hold hold = scheduler.hold();
    const model::thread other([&] {
        work.fire(model::outcome::value);
        hold.release();
    });
    pool.destroy();
    expect(op.result() == model::outcome::value);
}

MODEL("job_queue: a job that its owner takes back is not stolen too", 2) {
    ex::detail::job_queue queue;
    model::counted_job jobs[2];
    {
        const model::thread thief([&] {
            intrusive_list<job> stolen;
            if (queue.has_jobs()) queue.take_oldest(stolen, 1, true);
            if (queue.has_jobs()) queue.take_oldest(stolen, 1, false);
            run_all(stolen);
        });
        for (model::counted_job& each : jobs) queue.push(&each.prepared());
        if (queue.take_back(jobs[1])) jobs[1].run();
        if (queue.take_back(jobs[0])) jobs[0].run();
    }
    for (const model::counted_job& each : jobs) expect(each.runs.get() == 1);
}

/// Keeps frames out of the library's cache, which would carry memory from one run of a model into the next.
template <class T>
struct uncached : std::allocator<T> {
    uncached() = default;
    template <class Other>
    explicit uncached(const uncached<Other>& /*other*/) noexcept {}
};

ex::task<> add_one(std::allocator_arg_t /*tag*/, uncached<char> /*frames*/, model::plain& count) {
    count.add(1);
    co_return;
}

ex::task<> fork_and_join(std::allocator_arg_t tag, uncached<char> frames,
                         ex::thread_pool::scheduler_type workers) {
    model::plain counts[2];
    co_await ex::when_all(ex::starts_on(workers, add_one(tag, frames, counts[0])),
                          ex::starts_on(workers, add_one(tag, frames, counts[1])));
    expect(counts[0].get() == 1 && counts[1].get() == 1);
}

MODEL("fork_join: a task sees what its children did, whether they were stolen or taken back", 1) {
    ex::thread_pool pool(2);
    expect(ex::sync_wait(ex::starts_on(pool.get_scheduler(),
                                       fork_and_join(std::allocator_arg, {}, pool.get_scheduler())))
               .has_value());
}

}  // namespace pool_model
}  // namespace
