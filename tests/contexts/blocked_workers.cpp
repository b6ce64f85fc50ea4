// A thread in sync_wait runs its own loop and nothing else, and its pool goes on without it.
#include "support/support.hpp"

#include <atomic>
#include <deque>
#include <mutex>
#include <thread>
#include <vector>

namespace {
namespace blocking_test {

using namespace std::chrono_literals;
using test::eventually;

/// Runs `work(index)` as `count` jobs of the pool, and waits for them.
void run_jobs(ex::thread_pool& pool, int count, const std::function<void(int)>& work) {
    ex::simple_counting_scope scope;
    for (int index = 0; index < count; ++index) {
        ex::spawn(ex::schedule(pool.get_scheduler()) | ex::then([&work, index]() noexcept { work(index); }),
                  scope.get_token());
    }
    ex::sync_wait(scope.join());
}

TEST_CASE("a thousand blocked jobs finish, in whatever order they depend on each other") {
    const int jobs = test::sanitized ? 300 : 1000;
    const int step = GENERATE(1, -1, 7);  // each job lets the one `step` further on go
    std::deque<ex::channel<int>> gates;
    for (int index = 0; index < jobs; ++index) gates.emplace_back(0);
    std::atomic<int> arrived{0}, finished{0};
    ex::thread_pool pool{2};
    run_jobs(pool, jobs, [&](int index) {
        if (++arrived != jobs) ex::sync_wait(gates[static_cast<std::size_t>(index)].next());
        gates[static_cast<std::size_t>((index + jobs + step) % jobs)].close();
        ++finished;
    });
    CHECK(finished == jobs);
}

TEST_CASE("a blocked worker runs no job of its pool, so it may hold a lock") {
    ex::thread_pool pool{GENERATE(1, 2)};
    std::mutex lock;
    int total = 0, on_blocked_thread = 0;
    run_jobs(pool, 60, [&](int) {
        const std::lock_guard guard{lock};
        const auto add =
            ex::schedule(pool.get_scheduler()) | ex::then([] { return std::this_thread::get_id(); });
        const auto [first, second] = ex::sync_wait(ex::when_all(add, add)).value();
        on_blocked_thread += first == std::this_thread::get_id() || second == std::this_thread::get_id();
        ++total;
    });
    CHECK(total == 60);
    CHECK(on_blocked_thread == 0);
}

TEST_CASE("a task that is woken from inside a sync_wait does not run there") {
    ex::thread_pool pool{1};
    test::script gate{.when = test::timing::later};
    static thread_local bool is_blocked = false;
    const auto sleeper = [](test::script& plan) -> ex::task<bool> {
        co_await test::play(plan);
        co_return is_blocked;
    };
    const auto waker = [&] {
        is_blocked = true;
        ex::sync_wait(ex::just() | ex::then([&] { gate.finish(); }));
        is_blocked = false;
    };
    const auto both = [&] { return ex::when_all(sleeper(gate), ex::just() | ex::then(waker)); };
    CHECK(ex::sync_wait(both()) == std::tuple(false));
    CHECK(ex::sync_wait(ex::starts_on(pool.get_scheduler(), both())) == std::tuple(false));
}

TEST_CASE("sync_wait runs no step that the flat stack has deferred, apart from its own") {
    struct siblings {
        static ex::task<> nap() { co_await ex::sleep_for(100us); }
        static ex::task<> note(std::string& events, const char* what) {
            events += what;
            ex::sync_wait(nap());
            events += what;
            co_return;
        }
        static ex::task<> at(int depth, std::string& events) {
            if (depth != 0) co_return co_await at(depth - 1, events);
            co_await ex::when_all(note(events, "a"), note(events, "b"));
        }
    };
    std::string events;
    ex::sync_wait(siblings::at(GENERATE(0, 100), events));
    CHECK(events == "aabb");
}

TEST_CASE("one blocked job adds one thread at most, however often it wakes") {
    ex::thread_pool pool{2};
    std::atomic<bool> is_over{false};
    std::atomic<int> running{0}, most{0};
    run_jobs(pool, 12, [&](int index) {
        if (index == 0) {
            ex::sync_wait(ex::sleep_for(200us) | ex::repeat(100));
            is_over = true;
            return;
        }
        const int now = ++running;
        for (int seen = most; seen < now && !most.compare_exchange_weak(seen, now);) {
        }
        eventually([&] { return is_over.load(); });
        --running;
    });
    CHECK(most <= 3);
}

TEST_CASE("a wait that never sleeps still lets the jobs that it queued run") {
    ex::thread_pool pool{1};
    const auto race = ex::when_any(ex::schedule(pool.get_scheduler()), ex::just() | ex::repeat());
    bool has_value = false;
    run_jobs(pool, 1, [&](int) { has_value = ex::sync_wait(race).has_value(); });
    CHECK(has_value);
}

TEST_CASE("parallel bulk waits for no job that has not begun") {
    ex::thread_pool pool{GENERATE(2, 3)};
    const auto hop = ex::schedule(pool.get_scheduler());
    // All the other workers are held until the loop has completed, so nobody takes up its invitation.
    std::atomic<bool> has_completed{false};
    std::atomic<std::size_t> held{0};
    std::vector<int> cells(100);
    const auto fill =
        ex::bulk(ex::par, 100, [](int index, auto& all) { all[static_cast<std::size_t>(index)] = 1; });
    const auto count = ex::then([&](const auto& all) {
        has_completed = true;
        return std::count(all.begin(), all.end(), 1);
    });
    const auto beside_held_workers = [&](auto source) {
        std::ptrdiff_t filled = 0;
        run_jobs(pool, static_cast<int>(pool.size()), [&](int) {
            if (++held != pool.size()) {
                eventually([&] { return has_completed.load(); });
            } else {
                filled = std::get<0>(ex::sync_wait(hop | source | fill | count).value());
            }
        });
        return filled;
    };
    SECTION("by reference") {
        CHECK(beside_held_workers(ex::then([&]() -> auto& { return cells; })) == 100);
    }
    SECTION("by value") {
        CHECK(beside_held_workers(ex::then([&] { return cells; })) == 100);
    }
    SECTION("with a move that may throw") {
        CHECK(beside_held_workers(ex::then([] { return std::deque<int>(100); })) == 100);
    }
}

TEST_CASE("parallel bulk over a reference is still parallel, and nests") {
    ex::thread_pool pool{3};
    test::meeting all{3};
    std::atomic<int> calls{0};
    const auto drop = ex::then([](auto& /*calls*/) {});
    const auto lend = ex::schedule(pool.get_scheduler()) | ex::then([&]() -> auto& { return calls; });
    ex::sync_wait(lend |
                  ex::bulk(ex::par, 3,
                           [&](int, auto& /*outer*/) {
                               all.attend();
                               ex::sync_wait(lend | ex::bulk(ex::par, 50, [](int, auto& inner) { ++inner; }) |
                                             drop);
                           }) |
                  drop);
    CHECK(all.took_place());
    CHECK(calls == 150);
}

/// A backend whose one thread is whichever calls run_all().
struct queued_backend : ex::parallel_scheduler_replacement::parallel_scheduler_backend {
    using proxy = ex::parallel_scheduler_replacement::receiver_proxy;
    using bulk_proxy = ex::parallel_scheduler_replacement::bulk_item_receiver_proxy;

    void schedule(proxy& hop, std::span<std::byte> /*scratch*/) noexcept override {
        jobs.emplace_back([&hop] { hop.set_value(); });
    }
    void schedule_bulk_chunked(std::size_t count, bulk_proxy& loop, std::span<std::byte>) noexcept override {
        ++loops;
        jobs.emplace_back([&loop, count] {
            loop.execute(0, count);
            loop.set_value();
        });
    }
    void schedule_bulk_unchunked(std::size_t, bulk_proxy& loop, std::span<std::byte>) noexcept override {
        loop.set_stopped();
    }
    void run_all() {
        for (; !jobs.empty(); jobs.pop_front()) jobs.front()();
    }

    std::deque<std::function<void()>> jobs;
    int loops = 0;
};

TEST_CASE("parallel bulk works on a backend of one thread, whatever its values are") {
    const auto backend = std::make_shared<queued_backend>();
    ex::parallel_scheduler_replacement::set_parallel_scheduler_backend(backend);
    const auto hop = ex::schedule(ex::get_parallel_scheduler());
    ex::parallel_scheduler_replacement::set_parallel_scheduler_backend(nullptr);

    const auto fill =
        ex::bulk(ex::par, 3, [](int index, auto& all) { all[static_cast<std::size_t>(index)] = index; });
    const auto last = ex::then([](const auto& all) { return all.back(); });
    std::vector<int> cells(3);
    const auto moved = test::start(hop | ex::then([] { return std::deque<int>(3); }) | fill | last);
    const auto lent = test::start(hop | ex::then([&]() -> auto& { return cells; }) | fill | last);
    backend->run_all();
    CHECK(moved.result() + lent.result() == "value(2)value(2)");
    CHECK(backend->loops == 1);
    CHECK(cells.back() == 2);
}

}  // namespace blocking_test
}  // namespace
