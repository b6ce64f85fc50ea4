// Work is where its environment says, and a context outlasts the work that will come back to it.
#include "support/support.hpp"

#include <atomic>
#include <cstdint>
#include <memory>
#include <thread>
#include <vector>

namespace {
namespace places_test {

using namespace std::chrono_literals;
using test::start;

TEST_CASE("work that is started somewhere else goes home first") {
    test::manual_context home{"home"}, away{"away"};
    std::string places;
    const auto note = [&] { places += test::current_place; };
    const auto noted = ex::just() | ex::then(note);
    // when_all cannot say where it completes, so what follows is told that its start scheduler is `home`.
    const auto place_of = [&](auto make) {
        places.clear();
        const auto op =
            start(ex::when_all(ex::schedule(away.get_scheduler())) | ex::let_value(make), home.start_env());
        test::drain(home, away);
        return places;
    };
    const auto task = [&]() -> ex::task<> {
        note();
        co_return;
    };
    using erased = ex::any_sender<ex::set_value_t(), test::exception_signature, test::stopped_signature>;
    CHECK(place_of(task) == "home");
    CHECK(place_of([&] { return erased(task()); }) == "home");
    CHECK(place_of([&] {
              return ex::for_each(std::vector{1}, 1, [&](int) { return note(), ex::just(); });
          }) == "home");
    CHECK(place_of([&] { return ex::repeat(noted, 2); }) == "homehome");
    CHECK(place_of([&] { return ex::retry(noted); }) == "home");
    CHECK(place_of([&] { return ex::finally(ex::just(), noted); }) == "home");
    CHECK(place_of([&] { return ex::with_scope([&](ex::nursery& /*scope*/) { note(); }); }) == "home");
    CHECK(place_of([&] { return noted; }) == "away");
}

TEST_CASE("a task goes home first if its scheduler says that it is not there") {
    ex::thread_pool pool{1};
    const auto is_home = [&]() -> ex::task<bool> { co_return pool.get_scheduler().running_in_this_thread(); };
    CHECK(test::run(is_home(), ex::prop{ex::get_start_scheduler, pool.get_scheduler()}) == "value(true)");
}

TEST_CASE("a loop goes on if its scheduler refuses to give others a turn") {
    test::manual_context home;
    int rounds = 0;
    const auto loop = ex::just() | ex::then([&]() noexcept { ++rounds; }) | ex::repeat(300);
    test::operation op{loop, ex::prop{ex::get_start_scheduler, home.get_fallible_scheduler()}};
    const test::fail_at hop{1};
    op.start();
    CHECK(hop.fired());
    CHECK(op.result() == "value()");
    CHECK(rounds == 300);
}

TEST_CASE("a pool's destructor waits for work that is away and will come back") {
    auto pool = std::make_unique<ex::thread_pool>(2);
    const auto workers = pool->get_scheduler();
    test::script away{.when = test::timing::later};
    ex::channel<int> items{0};
    const auto outlasts = [&](auto work, auto finish) {
        const auto op = start(std::move(work));
        std::atomic<bool> is_destroyed{false};
        std::thread destroyer{[&] {
            pool.reset();
            is_destroyed = true;
        }};
        std::this_thread::sleep_for(10ms);
        const bool has_waited = !is_destroyed;
        test::eventually(finish);
        destroyer.join();
        return has_waited && op.done();
    };
    const auto finish = [&] { return away.finish(); };
    const auto task = [&]() -> ex::task<> { co_await test::play(away); };

    SECTION("a task") { CHECK(outlasts(ex::starts_on(workers, task()), finish)); }
    SECTION("a task on an erased scheduler") {
        CHECK(outlasts(ex::starts_on(ex::any_scheduler(workers), task()), finish));
    }
    SECTION("continues_on") { CHECK(outlasts(test::play(away) | ex::continues_on(workers), finish)); }
    SECTION("affine") { CHECK(outlasts(ex::starts_on(workers, ex::affine(test::play(away))), finish)); }
    SECTION("finally") {
        CHECK(outlasts(ex::starts_on(workers, ex::finally(test::play(away), ex::just())), finish));
    }
    SECTION("a call on a channel") {
        CHECK(outlasts(ex::starts_on(workers, items.next()), [&] { return items.close(), true; }));
    }
}

TEST_CASE("a pool may be destroyed by what follows its task, or by a worker that its task needs") {
    ex::thread_pool other{1};
    auto pool = std::make_unique<ex::thread_pool>(1);
    const auto visit = [&]() -> ex::task<> { co_await ex::schedule_after(other.get_scheduler(), 5ms); };
    const auto destroy = ex::then([&] { pool.reset(); });
    SECTION("what follows") {
        ex::sync_wait(ex::on(pool->get_scheduler(), visit() | ex::finally(ex::just())) | destroy);
    }
    SECTION("a worker") {
        ex::sync_wait(ex::when_all(ex::starts_on(pool->get_scheduler(), visit()),
                                   ex::schedule(other.get_scheduler()) | destroy));
    }
    CHECK(pool == nullptr);
}

struct alignas(64) lanes {
    float values[16];
};

template <std::size_t Ballast, class... Allocator>
ex::task<std::uintptr_t> misalignment(Allocator... /*allocator*/) {
    char ballast[Ballast]{};
    lanes local{};
    co_await ex::just();
    const void* volatile address = &local;  // or the compiler would take the alignment on trust
    co_return (reinterpret_cast<std::uintptr_t>(address) % alignof(lanes)) +
        std::uintptr_t(ballast[0]);  // NOLINT
}

TEST_CASE("a task's locals are aligned up to a cache line, whichever allocator the frame is from") {
    test::arena arena;
    std::vector<ex::task<std::uintptr_t>> tasks;
    for (int round = 0; round < 8; ++round) {
        tasks.push_back(misalignment<1>());
        tasks.push_back(misalignment<5000>());
        tasks.push_back(misalignment<1>(std::allocator_arg, test::arena_allocator<>{arena}));
    }
    const auto [offsets] = ex::sync_wait(ex::when_all_range(std::move(tasks))).value();
    CHECK(offsets == std::vector<std::uintptr_t>(24));
    CHECK((arena.made == 8 && arena.outstanding_bytes == 0));
}

TEMPLATE_TEST_CASE("wait completes when a scope is empty, and leaves it open", "", ex::counting_scope,
                   ex::simple_counting_scope) {
    TestType scope;
    test::manual_context home{"home"}, worker;
    int done = 0;
    const auto work = ex::schedule(worker.get_scheduler()) | ex::then([&]() noexcept { ++done; });
    CHECK(test::run(scope.wait()) == "value()");

    for (const int round : {1, 2}) {
        ex::spawn(work, scope.get_token());
        ex::inplace_stop_source source;
        const auto impatient = start(scope.wait(), test::stop_env(source));
        const auto patient = start(scope.wait(), home.start_env());
        source.request_stop();
        ex::spawn(work, scope.get_token());
        worker.run_one();
        home.run_all();
        CHECK(impatient.result() + patient.result() == "stoppedpending");
        test::drain(worker, home);
        CHECK(patient.result() + patient.place() == "value()home");
        CHECK(done == 2 * round);
    }

    ex::spawn(work, scope.get_token());
    const auto both = start(ex::when_all(scope.wait(), scope.join()), home.start_env());
    test::drain(worker, home);
    CHECK(both.result() + test::run(scope.wait()) == "value()value()");
}

}  // namespace places_test
}  // namespace
