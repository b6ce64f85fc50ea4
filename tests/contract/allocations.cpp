// Pipelines allocate nothing. suite.cpp, in the same program, replaces operator new.
#include "support/support.hpp"

#include <ex/extras.hpp>

#include <chrono>
#include <memory>
#include <system_error>

namespace {
namespace allocations_test {

template <class Work>
long allocations_of(Work work) {
    const test::allocation_count count;
    work();
    return count.made();
}

constexpr auto add_one = [](int n) { return n + 1; };

TEST_CASE("the count sees an allocation on any thread", "[allocations]") {
    ex::thread_pool pool{1};
    std::unique_ptr<int> kept;
    CHECK(allocations_of([&] {
              ex::sync_wait(ex::schedule(pool.get_scheduler()) |
                            ex::then([&] { kept = std::make_unique<int>(); }));
          }) == 1);
}

TEST_CASE("no pipeline allocates, on the pool either", "[allocations]") {
    ex::thread_pool pool{2};
    const auto workers = pool.get_scheduler();
    ex::inplace_stop_source source;
    ex::counting_scope scope;
    std::optional<std::tuple<int, int, std::optional<int>, int>> values;

    CHECK(
        allocations_of([&] {
            test::script waits{.when = test::timing::later};
            const auto touch = [](int, int&) {};
            values = ex::sync_wait(
                ex::when_all(
                    ex::starts_on(workers, ex::just(1) | ex::then(add_one) | ex::bulk(ex::par, 1000, touch)),
                    ex::just(2) | ex::on(workers, ex::bulk_unchunked(ex::par, 10, touch)) |
                        ex::associate(scope.get_token()),
                    ex::when_all(test::play(waits), ex::just_stopped()) |
                        ex::let_stopped([&] { return test::play(waits); }) | ex::stopped_as_optional,
                    ex::just_error(3) | ex::continues_on(workers) | ex::upon_error(add_one) | ex::affine),
                source.get_token());
            ex::sync_wait(scope.join());
        }) == 0);
    CHECK(test::describe(values) == "(2, 2, none, 4)");
}

TEST_CASE("waiting, racing and retrying allocate nothing", "[allocations]") {
    using namespace std::chrono_literals;
    ex::channel<int> items{1};
    ex::semaphore gate{1};
    std::optional<std::tuple<std::optional<int>, int>> values;
    CHECK(allocations_of([&] {
              const auto code = [](auto /*error*/) noexcept { return 7; };
              const auto send =
                  gate.acquire() | ex::let_value([&](auto& /*permit*/) { return items.send(5); });
              values = ex::sync_wait(ex::when_all(
                  items.next() | ex::timeout(1h),
                  ex::when_any(ex::sleep_for(1h), ex::just() | ex::repeat(3)) | ex::finally(send),
                  ex::just_error(1) | ex::retry({.attempts = 2, .delay = 1us}) | ex::upon_error(code)));
          }) == 0);
    CHECK(values == std::tuple(std::optional(5), 7));
}

TEST_CASE("erased and process-wide schedulers allocate nothing to schedule",
          "[allocations][exec.task.scheduler][exec.par.scheduler]") {
    ex::thread_pool pool{2};
    const auto parallel = ex::get_parallel_scheduler();
    const auto loop = ex::bulk(ex::par, 100, [](int) {});
    CHECK(allocations_of(
              [&] { ex::sync_wait(ex::schedule(ex::task_scheduler{pool.get_scheduler()}) | loop); }) == 0);
    CHECK(allocations_of([&] { ex::sync_wait(ex::schedule(parallel) | loop); }) == 0);
}

TEST_CASE("a task allocates its frame at most, and spawn its state",
          "[allocations][task.promise][exec.spawn]") {
    ex::thread_pool pool{1};
    const auto hop_about = [](auto scheduler) -> ex::task<> {
        for (int i = 0; i < 100; ++i) co_await ex::schedule(scheduler);
    };
    CHECK(allocations_of([&] { ex::sync_wait(hop_about(pool.get_scheduler())); }) <= 1);

    ex::counting_scope scope;
    test::arena arena;
    const ex::prop env{ex::get_allocator, test::arena_allocator<>{arena}};
    CHECK(allocations_of([&] { ex::spawn(ex::just(), scope.get_token()); }) <= 1);
    CHECK(allocations_of([&] { ex::sync_wait(ex::spawn_future(ex::just(), scope.get_token(), env)); }) == 0);
    ex::sync_wait(scope.join());
}

#ifdef __cpp_lib_jthread
struct simple_asker {
    using value_tuple = std::tuple<>;
    template <class Receiver>
    struct op {
        void start() noexcept {
            if (asks) (void)receiver.get_stop_token();
            receiver.set_value();
        }
        bool asks;
        Receiver receiver;
    };
    template <class Receiver>
    op<Receiver> connect(Receiver receiver) && {
        return {asks, std::move(receiver)};
    }
    bool asks;
};

TEST_CASE("a simple sender costs a std::stop_source only if it asks for a token that needs one",
          "[allocations][simple form]") {
    CHECK(allocations_of([] { ex::sync_wait(simple_asker{true}); }) == 0);
    CHECK(allocations_of([] { ex::sync_wait(ex::when_all(simple_asker{false})); }) == 0);
    CHECK(allocations_of([] { ex::sync_wait(ex::when_all(simple_asker{true})); }) == 1);
}
#endif

TEST_CASE("a pool that cannot be built cleans up and throws", "[allocations][thread_pool]") {
    long step = 1;
    for (bool threw = true; threw; ++step) {
        const test::allocation_count memory;
        bool fired = false;
        {
            const test::fail_at failure{step};
            try {
                const ex::thread_pool pool{3};
                threw = false;
            } catch (const std::bad_alloc&) {
                threw = true;
            }
            fired = failure.fired();
        }
        const long leaked = memory.outstanding();
        CHECK((threw == fired && leaked == 0));
    }
    CHECK(step > 4);
}

TEST_CASE("the extras allocate nothing to wait", "[allocations]") {
    using namespace std::chrono_literals;
    ex::thread_pool pool{2};
    const ex::strand strand{pool.get_scheduler(ex::priority::high)};
    ex::event ready;
    ex::mutex lock;
    ex::rate_limiter limiter{1, 10us};
    ex::broadcast<int> news{1};
    auto mine = news.subscribe();
    const auto shared = ex::share(ready.wait());
    const auto locked = lock.lock() | ex::let_value([&](auto& /*guard*/) { return limiter.acquire(); });
    const auto wake_all =
        ex::schedule(strand.get_scheduler()) | ex::let_value([&] { return ready.set(), news.send(1); });
    CHECK(allocations_of([&] {
              ex::sync_wait(ex::when_all(shared, shared, locked, locked,
                                         ex::when_any(mine.next(), ex::until_stopped()), wake_all));
          }) == 0);
}

TEST_CASE("a task_local, a result and a lock that is held allocate nothing", "[allocations]") {
    static constexpr ex::task_local<int> id;
    ex::shared_mutex lock;
    int seen = 0;
    const auto note = [&](const ex::result<const int*>& found) { seen = *found.value(); };
    CHECK(allocations_of([&] {
              ex::sync_wait(ex::as_result(id.get()) | ex::then(note) | ex::holding(lock.lock()) | id.with(4));
          }) == 0);
    CHECK(seen == 4);
}

TEST_CASE("small senders behind any_sender, and from_callback, allocate nothing", "[allocations]") {
    const test::allocation_count allocations;
    const auto answer = ex::from_callback<int>([](auto done) { done(2); });
    const auto result =
        ex::sync_wait(ex::when_all(ex::any_sender<ex::set_value_t(int)>(ex::just(1)), answer));
    const long made = allocations.made();
    CHECK(result == std::tuple(1, 2));
    CHECK(made == 0);
}

TEST_CASE("races, loops, a channel in use, a semaphore and one lane of for_each allocate nothing",
          "[allocations]") {
    ex::channel<int> items{1};
    ex::semaphore one{1};
    const int numbers[] = {1, 2, 3};
    const auto send = [&](int item) {
        return one.acquire() | ex::let_value([&, item](auto&) { return items.send(item); });
    };
    const auto receive = ex::when_any(items.next()) | ex::timeout(std::chrono::hours(1)) | ex::retry({}) |
                         ex::repeat(3) | ex::finally([] {});
    const test::allocation_count allocations;
    const bool finished = ex::sync_wait(ex::when_all(receive, ex::for_each(numbers, 1, send))).has_value();
    const long made = allocations.made();
    CHECK(finished);
    CHECK(made == 0);
}

}  // namespace allocations_test
}  // namespace
