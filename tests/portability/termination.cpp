// Each case breaks one precondition. CMakeLists.txt checks that the program says so and then terminates.
#include <ex/extras.hpp>
#include <ex/testing.hpp>

#include <coroutine>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <memory>
#include <new>
#include <optional>
#include <string_view>

#include "support/platform.hpp"

// A pool's inside is on the heap, and over-aligned. It is never freed here, as the heap might give its memory
// back to the system.
void operator delete(void* /*block*/, std::align_val_t /*alignment*/) noexcept {}  // NOLINT
void operator delete(void* /*block*/, std::size_t /*size*/, std::align_val_t /*alignment*/) noexcept {
}  // NOLINT

namespace {

namespace replacement = ex::parallel_scheduler_replacement;

struct deaf_receiver {
    using receiver_concept = ex::receiver_tag;
    void set_value() && noexcept {}
};

struct without_errors {
    using error_types = ex::completion_signatures<>;
};

/// An eager coroutine with nobody to tell of a stop.
struct orphan {
    struct promise_type : ex::with_awaitable_senders<promise_type> {
        static orphan get_return_object() noexcept { return {}; }
        static std::suspend_never initial_suspend() noexcept { return {}; }
        static std::suspend_never final_suspend() noexcept { return {}; }
        static void return_void() noexcept {}
        static void unhandled_exception() noexcept {}
    };
};

/// Schedules once, and fails from then on.
struct failing_backend : replacement::parallel_scheduler_backend {
    void schedule(replacement::receiver_proxy& proxy, std::span<std::byte>) noexcept override {
        std::exchange(used, true) ? proxy.set_error(std::make_exception_ptr(1)) : proxy.set_value();
    }
    void schedule_bulk_chunked(std::size_t, replacement::bulk_item_receiver_proxy&,
                               std::span<std::byte>) noexcept override {}
    void schedule_bulk_unchunked(std::size_t, replacement::bulk_item_receiver_proxy&,
                                 std::span<std::byte>) noexcept override {}
    bool used = false;
};

void misuse(std::string_view name) {
    auto scope = std::make_unique<ex::counting_scope>();
    auto loop = std::make_unique<ex::run_loop>();
    auto pool = std::make_unique<ex::thread_pool>(1);
    if (name == "open_scope" || name == "closed_scope") {
        ex::spawn(ex::just(), scope->get_token());
        if (name == "closed_scope") scope->close();
        scope.reset();
    } else if (name == "busy_scope") {
        const auto held = scope->get_token().try_associate();
        scope.reset();
    } else if (name == "queued_loop" || name == "running_loop") {
        auto op =
            ex::connect(ex::schedule(loop->get_scheduler()) | ex::then([&]() noexcept { loop.reset(); }),
                        deaf_receiver{});
        ex::start(op);
        name == "queued_loop" ? loop.reset() : loop->run();
    } else if (name == "escaping_exception") {
        ex::sync_wait(
            []() -> ex::task<int, without_errors> { co_return co_await ex::just(1) == 1 ? throw 1 : 0; }());
    } else if (name == "unhandled_stop") {
        []() -> orphan { co_await ex::just_stopped(); }();
    } else if (name == "failed_way_back") {
        replacement::set_parallel_scheduler_backend(std::make_shared<failing_backend>());
        const auto wander = [](auto elsewhere) -> ex::task<> { co_await ex::schedule(elsewhere); };
        ex::sync_wait(ex::starts_on(ex::get_parallel_scheduler(), wander(pool->get_scheduler())));
    } else if (name == "failed_way_back_of_a_call") {
        replacement::set_parallel_scheduler_backend(std::make_shared<failing_backend>());
        ex::channel<int> items{0};
        ex::sync_wait(ex::when_all(ex::starts_on(ex::get_parallel_scheduler(), items.next()), items.send(1)));
    } else if (name == "checked_outside_a_test") {
        auto op = ex::connect(ex::checked(ex::just()), deaf_receiver{});
        ex::start(op);
        ex::start(op);
    } else if (name == "threaded_test_context") {
        ex::test_context context;
        const auto come_back = [&] { ex::sync_wait(ex::schedule(context.get_scheduler())); };
        context.run(ex::just() | ex::then([&] { std::thread(come_back).join(); }));
    } else if (name == "locked_mutex") {
        const ex::mutex::guard outlives_it = ex::mutex().try_lock();
    } else if (name == "awaited_event") {
        auto ready = std::make_unique<ex::event>();
        ex::spawn(ready->wait(), scope->get_token());
        ready = nullptr;
    } else if (name == "channel_of_a_scopes_body") {
        ex::sync_wait(ex::with_scope([](ex::nursery children) -> ex::task<> {
            ex::channel<int> items{1};
            children.spawn([&]() -> ex::task<> {
                co_await ex::schedule(co_await ex::read_env(ex::get_start_scheduler));
                co_await items.next();
            });
            co_await items.send(1);  // with no await, clang keeps the channel on the stack, which is reused
        }));
    } else if (name == "subscribed_broadcast") {
        const auto outlives_it = ex::broadcast<int>(1).subscribe();
    } else if (name == "generator_read_twice") {
        auto items = []() -> ex::generator<int> { co_await ex::until_stopped(); }();
        ex::sync_wait(ex::when_all(items.next(), items.next()));
    } else if (name == "throwing_start_function") {
        const ex::thread_pool other({.workers = 1}, [] { throw 1; });
    } else if (name == "poll_in_a_job") {
        ex::spawn(ex::schedule(loop->get_scheduler()) | ex::then([&]() noexcept { loop->poll(); }),
                  scope->get_token());
        loop->poll();
    } else if (name == "task_started_twice") {
        auto work = ex::write_env([]() -> ex::task<> { co_return; }(),
                                  ex::prop{ex::get_start_scheduler, ex::inline_scheduler{}});
        auto op = ex::connect(
            std::move(work) | ex::upon_error([](auto) noexcept {}) | ex::upon_stopped([]() noexcept {}),
            deaf_receiver{});
        ex::start(op);
        ex::start(op);
    } else if (name == "pool_suicide") {
        ex::sync_wait(ex::schedule(pool->get_scheduler()) | ex::then([&] { pool.reset(); }));
    }
}

template <class Context, class... Args>
void use_after_its_end(bool sets_timer, Args... args) {
    static std::optional<Context> context;  // not on the heap, which may give the memory back to the system
    context.emplace(args...);
    const auto scheduler = context->get_scheduler();
    context.reset();
    if (sets_timer) ex::sync_wait(ex::schedule_after(scheduler, std::chrono::seconds(1)));
    ex::sync_wait(ex::schedule(scheduler));
}

}  // namespace

int main(int count, char** arguments) {
    test::on_terminate([] {
        std::fputs("terminated\n", stderr);
        std::_Exit(0);
    });
    const std::string_view name = count == 2 ? arguments[1] : "";
    if (name.ends_with("destroyed_pool")) use_after_its_end<ex::thread_pool>(name.starts_with("timer"), 1);
    if (name.ends_with("destroyed_loop")) use_after_its_end<ex::run_loop>(name.starts_with("timer"));
    misuse(name);
    return 1;
}
