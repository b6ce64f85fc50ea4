// Law 5 where the crossing does not reach.
#include <ex/future.hpp>

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <span>
#include <thread>
#include <vector>

#include "laws/crossing.hpp"
#include "support/support.hpp"
#include "support/virtual_time.hpp"

namespace {
namespace bystanders {

using namespace std::chrono_literals;

TEST_CASE(
    "a sync_wait for shared work ends, though the loop of the first caller is beneath it on the stack") {
    const auto inner = ex::share(laws::work(test::after(1ms, 7)));
    const auto outer = ex::share(laws::work(inner));
    const auto& wanted = GENERATE(true, false) ? inner : outer;
    const auto nested = ex::just() | ex::then([&] { return std::get<0>(ex::sync_wait(wanted).value()); });
    CHECK(ex::sync_wait(ex::when_all(outer, nested)) == std::tuple(7, 7));
}

TEST_CASE("a caller's thread runs only the shared work that the caller waits for") {
    ex::event go;
    const auto common = ex::share(laws::work(go.wait() | ex::then([] { return 1; })));
    bool has_run = false;
    const auto hop_and_note = ex::sleep_for(0s) | ex::then([&] { has_run = true; });
    const auto other = ex::share(laws::work(ex::when_all(common, hop_and_note)));
    const auto nested =
        ex::just() | ex::then([&] {
            ex::sync_wait(ex::when_all(common, ex::sleep_for(2ms) | ex::then([&] { go.set(); })));
            CHECK(!has_run);
        });
    CHECK(ex::sync_wait(ex::when_all(other, nested)));
    CHECK(has_run);
}

TEST_CASE("callers of a rate limiter move up when those before them leave") {
    ex::test_context context;
    ex::rate_limiter limiter{1, 10s};
    std::vector<double> times;
    const auto caller = [&](std::chrono::seconds patience) {
        return limiter.acquire() | ex::then([&] { times.push_back(test::seconds(context)); }) |
               ex::stop_when(ex::sleep_for(patience)) | ex::upon_stopped([] {});
    };
    test::run_untraced(
        context, ex::when_all_range(std::vector{caller(1h), caller(1s), caller(1h), caller(2s), caller(1h)}));
    CHECK(times == std::vector{0.0, 10.0, 20.0});
}

struct late_clock : ex::test_context::scheduler_type {
    using punctual = ex::test_context::scheduler_type;
    explicit late_clock(punctual inner) noexcept : punctual(inner) {}
    auto schedule_after(std::chrono::steady_clock::duration delay) const noexcept {
        return punctual::schedule_after(delay + 3s);
    }
};

TEST_CASE("a rate limiter keeps its rate when timers are late") {
    ex::test_context context;
    ex::rate_limiter limiter{1, 10s};
    const late_clock clock{context.get_scheduler()};
    test::run_untraced(
        context, ex::write_env(limiter.acquire(), ex::prop(ex::get_start_scheduler, clock)) | ex::repeat(11));
    CHECK(test::seconds(context) == 103);
}

TEST_CASE("blocking calls that wait for blocking calls end") {
    constexpr int callers = static_cast<int>(ex::blocking_t::max_threads);
    ex::thread_pool pool(1);
    test::meeting all(callers);
    const bool uses_future = GENERATE(false, true);
    const auto call = [&] {
        all.attend();
        const auto further = ex::blocking([] { return 1; });
        return uses_future ? ex::as_future(further).get()
                           : std::get<0>(ex::sync_wait(ex::starts_on(pool.get_scheduler(), further)).value());
    };
    CHECK(ex::sync_wait(ex::when_all_range(std::vector(callers + 3, ex::blocking(call)))) ==
          std::tuple(std::vector(callers + 3, 1)));
}

/// Its destructor uses the channel that it has been in, which would hang under that channel's lock.
struct reentrant {
    const std::function<void()>* on_destruction;
    ~reentrant() { (*on_destruction)(); }
};

TEST_CASE("no item is destroyed under the lock of a channel or a broadcast") {
    std::function<void()> use_lock = [] {};
    ex::channel<reentrant> items{1};
    ex::broadcast<reentrant> news{2};
    int destroyed = 0;
    use_lock = [&] {
        ++destroyed;
        (void)items.is_closed();
        (void)news.subscribe();
    };
    {
        auto reader = news.subscribe();
        const reentrant item{&use_lock};
        CHECK(ex::sync_wait(ex::when_all(items.next(), items.send(item), items.send(item), items.send(item),
                                         items.next(), items.next())));
        CHECK(ex::sync_wait(
            ex::when_all(reader.next(), news.send(item), news.send(item), news.send(item), reader.next())));
    }
    CHECK(destroyed > 6);
}

namespace replacement = ex::parallel_scheduler_replacement;

struct backend_with_thread final : replacement::parallel_scheduler_backend {
    void schedule(replacement::receiver_proxy& proxy, std::span<std::byte> /*scratch*/) noexcept override {
        waiting = &proxy;
    }
    void schedule_bulk_chunked(std::size_t /*count*/, replacement::bulk_item_receiver_proxy& /*proxy*/,
                               std::span<std::byte> /*scratch*/) noexcept override {}
    void schedule_bulk_unchunked(std::size_t /*count*/, replacement::bulk_item_receiver_proxy& /*proxy*/,
                                 std::span<std::byte> /*scratch*/) noexcept override {}

    ~backend_with_thread() override {
        own.join();
        *is_destroyed = true;
    }

    replacement::receiver_proxy* waiting = nullptr;
    std::thread own;
    std::atomic<bool>* is_destroyed = nullptr;
};

TEST_CASE("a replaced backend is not destroyed by its own thread") {
    std::atomic<bool> is_destroyed = false;
    std::atomic<bool> may_go = false;
    {
        const auto backend = std::make_shared<backend_with_thread>();
        backend->is_destroyed = &is_destroyed;
        const auto set = [&] { replacement::set_parallel_scheduler_backend(backend); };
        // The next thread is likely to get the id of one that has ended.
        GENERATE(false, true) ? std::thread(set).join() : set();
        (void)ex::as_future(ex::schedule(ex::get_parallel_scheduler()));
        replacement::set_parallel_scheduler_backend(nullptr);
        backend->own = std::thread([&may_go, proxy = backend->waiting] {
            if (test::eventually([&] { return may_go.load(); })) proxy->set_value();
        });
    }
    may_go = true;
    CHECK(test::eventually([&] { return is_destroyed.load(); }));
}

}  // namespace bystanders
}  // namespace
