// Pools, loops and scopes destroyed the instant their work ends, or while a submitter is still returning.
#include "support/stress.hpp"
#include "support/support.hpp"

#include <algorithm>
#include <cstring>
#include <memory>
#include <new>

namespace {
namespace teardown_stress {

using test::script, test::timing;

/// An object whose memory is freed under a sanitizer, and otherwise overwritten, when it is destroyed.
template <class T>
class doomed {
public:
    template <class... Args>
    explicit doomed(Args... args) : object_(::new (memory_->bytes) T(args...)) {}

    T* operator->() const noexcept { return object_; }

    void destroy() noexcept {
        object_->~T();
        std::memset(memory_->bytes, poison, sizeof(T));
        if (test::sanitized) memory_.reset();
    }
    bool left_alone() const noexcept {
        return !memory_ || std::count(memory_->bytes, memory_->bytes + sizeof(T), poison) == sizeof(T);
    }

private:
    static constexpr unsigned char poison = 0xA5;
    struct room {
        alignas(T) unsigned char bytes[sizeof(T)];
    };
    std::unique_ptr<room> memory_ = std::make_unique<room>();
    T* object_;
};

TEST_CASE("a pool is destroyed while its submitter is still returning", "[stress][thread_pool]") {
    test::rival rival;
    test::repeatedly([&](unsigned round) {
        doomed<ex::thread_pool> pool{1 + (round % 2)};
        test::operation op{ex::schedule(pool->get_scheduler())};
        test::operation timer{ex::schedule_after(pool->get_scheduler(), std::chrono::nanoseconds(0))};
        test::operation& used = round % 3 == 0 ? timer : op;
        test::idle_for_round(round);
        rival.race([&] { test::wait_until([&] { return used.done(); }), pool.destroy(); },
                   [&] { used.start(); });
        REQUIRE((used.result() == "value()" && pool.left_alone()));
    });
}

TEST_CASE("a pool is destroyed with work queued, in flight and timed", "[stress][thread_pool]") {
    test::repeatedly([&](unsigned round) {
        doomed<ex::thread_pool> pool{1 + (round % 3)};
        const auto hop = ex::schedule(pool->get_scheduler());
        std::atomic<int> calls{0};
        const auto chain =
            hop | ex::let_value([&] { return hop; }) | ex::bulk(ex::par, 8, [&](int) { ++calls; });
        auto work = test::start(ex::when_all(chain, chain, hop | ex::then([&] { ex::sync_wait(chain); })));
        auto timer = test::start(ex::schedule_after(pool->get_scheduler(), std::chrono::hours(1)));
        pool.destroy();
        REQUIRE(
            (work.result() == "value()" && timer.result() == "stopped" && calls == 24 && pool.left_alone()));
    });
}

TEST_CASE("a loop is destroyed as soon as run returns", "[stress][exec.run.loop.members]") {
    test::rival rival;
    test::repeatedly([&](unsigned round) {
        doomed<ex::run_loop> loop;
        test::operation last_job{ex::schedule(loop->get_scheduler()) |
                                 ex::then([&]() noexcept { loop->finish(); })};
        rival.race([&] { loop->run(), loop.destroy(); },
                   [&] {
                       test::idle_for_round(round / 2);
                       round % 2 == 0 ? loop->finish() : last_job.start();
                   });
        REQUIRE(loop.left_alone());
    });
}

TEST_CASE("sync_wait returns while the completing thread is still leaving", "[stress][exec.sync.wait]") {
    test::rival rival;
    test::repeatedly([&](unsigned round) {
        script child{.value = static_cast<int>(round), .when = timing::later};
        std::optional<std::tuple<int>> result;
        rival.race(
            [&] {
                result = round % 2 == 0 ? ex::sync_wait(test::play(child))
                                        : ex::sync_wait(ex::affine(test::play(child)));
            },
            [&] {
                test::idle_for_round(round / 2);
                test::wait_until([&] { return child.finish(); });
            });
        REQUIRE(result == std::tuple{child.value});
    });
}

constexpr auto ignore = [](auto&&...) noexcept {};

TEST_CASE("a scope and its allocator are destroyed the instant the join completes",
          "[stress][exec.counting.scopes]") {
    test::rival rival;
    test::repeatedly([&](unsigned round) {
        doomed<ex::counting_scope> scope;
        auto arena = std::make_unique<test::arena>();
        const ex::prop env{ex::get_allocator, test::arena_allocator<>{*arena}};
        script first{.when = timing::later}, second{.when = timing::later, .heeds_stop = false};
        ex::spawn(test::play(first) | ex::then(ignore) | ex::upon_error(ignore), scope->get_token(), env);
        std::optional future{ex::spawn_future(test::play(second), scope->get_token(), env)};
        long outstanding = -1;
        rival.race(
            [&] {
                future.reset();
                ex::sync_wait(scope->join());
                outstanding = std::exchange(arena, nullptr)->outstanding_bytes;
                scope.destroy();
            },
            [&] {
                if (round % 2 == 0) first.finish();
                second.finish();
                if (round % 2 != 0) scope->request_stop();
            });
        REQUIRE((outstanding == 0 && scope.left_alone()));
    });
}

TEST_CASE("spawning races closing and joining", "[stress][exec.counting.scopes]") {
    ex::thread_pool pool{2};
    test::rival rival;
    test::repeatedly([&](unsigned round) {
        ex::simple_counting_scope scope;
        std::atomic<int> begun{0};
        int ended[4] = {};  // not atomic: the join must order these before what follows it
        int ended_at_join = 0;
        const auto total = [&] { return ended[0] + ended[1] + ended[2] + ended[3]; };
        rival.race(
            [&] {
                if (round % 2 == 0) scope.close();
                ex::sync_wait(ex::when_all(scope.join(), scope.join()));
                ended_at_join = total();
            },
            [&] {
                for (int& slot : ended) {
                    ex::spawn(ex::just() | ex::then([&]() noexcept { ++begun; }) |
                                  ex::continues_on(pool.get_scheduler()) |
                                  ex::then([&slot]() noexcept { ++slot; }),
                              scope.get_token());
                }
            });
        REQUIRE(ended_at_join == begun);
    });
}

}  // namespace teardown_stress
}  // namespace
