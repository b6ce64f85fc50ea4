// What a pool, a channel and a nursery say of their load.
#include "support/support.hpp"

#include <atomic>
#include <chrono>
#include <string>
#include <thread>

namespace {
namespace load_test {

using namespace std::chrono_literals;

std::string load_of(const ex::thread_pool& pool) {
    const ex::thread_pool_stats now = pool.stats();
    return test::describe_all(now.workers, now.busy, now.queued, now.blocked, now.timers);
}

bool comes_to(const ex::thread_pool& pool, const std::string& load) {
    return test::eventually([&] { return load_of(pool) == load; });
}

TEST_CASE("a pool counts its jobs wherever they wait") {
    ex::thread_pool pool{1};
    ex::counting_scope scope;
    const auto queue = [&](ex::priority level, int count) {
        while (count-- != 0) ex::spawn(ex::schedule(pool.get_scheduler(level)), scope.get_token());
    };
    std::atomic<int> stage = 0;
    const auto hold_until = [&](int wanted) {
        const auto hold = [&, wanted]() noexcept {
            if (wanted == 1) queue(ex::priority::normal, 2);
            while (stage < wanted) std::this_thread::yield();
        };
        ex::spawn(ex::schedule(pool.get_scheduler()) | ex::then(hold), scope.get_token());
    };
    CHECK(comes_to(pool, "(1, 0, 0, 0, 0)"));

    hold_until(1);
    CHECK(comes_to(pool, "(1, 1, 2, 0, 0)"));
    hold_until(2);
    queue(ex::priority::normal, 40);
    queue(ex::priority::high, 4);
    CHECK(load_of(pool) == "(1, 1, 47, 0, 0)");
    stage = 1;
    CHECK(comes_to(pool, "(1, 1, 40, 0, 0)"));
    stage = 2;
    ex::sync_wait(scope.join());
    CHECK(comes_to(pool, "(1, 0, 0, 0, 0)"));
}

TEST_CASE("a pool counts its timers, and the jobs that are blocked") {
    ex::thread_pool pool{2};
    ex::counting_scope scope;
    ex::channel<int> gate{0};
    for (int count = 0; count != 3; ++count)
        ex::spawn(ex::schedule_after(pool.get_scheduler(), 1h), scope.get_token());
    ex::spawn(ex::schedule(pool.get_scheduler()) | ex::then([&]() noexcept { ex::sync_wait(gate.next()); }),
              scope.get_token());
    CHECK(comes_to(pool, "(2, 0, 0, 1, 3)"));
    gate.close();
    scope.request_stop();
    ex::sync_wait(scope.join());
    CHECK(comes_to(pool, "(2, 0, 0, 0, 0)"));
}

TEST_CASE("a channel counts the items that it holds") {
    const auto check = []<class Item>(Item item) {
        ex::channel<Item> items{2};
        CHECK((items.size() == 0 && items.try_send(item) && items.try_send(item)));
        const auto waiting = test::start(items.send(item));
        for (const std::size_t left : {2U, 1U, 0U}) CHECK((items.try_next() && items.size() == left));
    };
    check(1);
    check(std::string("one"));
}

TEST_CASE("a nursery counts the children that have not ended, before its body ends and after") {
    ex::channel<int> gate{0};
    std::optional<ex::nursery> kept;
    const auto open = [&](ex::nursery& scope) {
        kept = scope;
        scope.spawn(ex::just());
        for (int count = 0; count != 3; ++count) scope.spawn(gate.next());
        CHECK(scope.size() == 3);
    };
    const auto all = test::start(ex::with_scope(open));
    for (const std::size_t left : {3U, 2U, 1U}) CHECK((kept->size() == left && gate.try_send(0)));
    CHECK(all.result() == "value()");
}

}  // namespace load_test
}  // namespace
