// flags: -O0
// Without optimisation there are no tail calls, so only the library can keep these off the stack.
#include <ex/extras.hpp>

#include <chrono>
#include <optional>

#include "support/expect.hpp"

namespace {

constexpr int awaits = 1'000'000, depth = 200'000;

ex::task<int> one() { co_return 1; }

template <class Make>
ex::task<int> sum_of_many(Make make) {
    int total = 0;
    for (int i = 0; i < awaits; ++i) total += co_await make();
    co_return total;
}

enum class ending { value, error, stopped, cancelled };
enum class joint { plain, when_all, when_any, timeout, share, with_scope };

int frames_alive = 0;
std::optional<ex::inplace_stop_source> source;

struct frame_counter {
    frame_counter() { ++frames_alive; }
    frame_counter(frame_counter&&) = delete;
    ~frame_counter() { --frames_alive; }
};

ex::task<int> bottom(ending how) {
    if (how == ending::error) throw 7;
    if (how == ending::stopped) co_await ex::just_stopped();
    if (how == ending::cancelled) source->request_stop();
    co_await ex::sleep_for(std::chrono::seconds(0));
    co_return 0;
}

template <joint By>
ex::task<int> descend(int levels, ending how) {
    const frame_counter counted;
    if (levels == 0) co_return co_await bottom(how);
    ex::task<int> next = descend<By>(levels - 1, how);
    if constexpr (By == joint::plain) {
        co_return 1 + co_await std::move(next);
    } else if constexpr (By == joint::when_all) {
        co_return 1 + co_await ex::when_all(std::move(next), ex::just());
    } else if constexpr (By == joint::when_any) {
        co_return 1 + co_await ex::when_any(std::move(next));
    } else if constexpr (By == joint::timeout) {
        co_return 1 + co_await ex::timeout(std::move(next), std::chrono::hours(1));
    } else if constexpr (By == joint::share) {
        co_return 1 + co_await ex::share(std::move(next));
    } else {
        auto scoped = ex::with_scope([&](ex::nursery& /*scope*/) { return std::move(next); });
        co_return 1 + co_await std::move(scoped);
    }
}

/// Each future's work waits for the one before, and the first for `gate`.
void chain_futures(bool cancel) {
    using future =
        ex::any_sender<ex::set_value_t(int), ex::set_error_t(std::exception_ptr), ex::set_stopped_t()>;
    ex::simple_counting_scope scope;
    ex::channel<int> gate{0};
    future last = gate.next() | ex::then([](std::optional<int> /*end*/) { return 0; });
    for (int level = 0; level < depth; ++level) {
        last = ex::spawn_future(std::move(last) | ex::then([](int n) { return n + 1; }), scope.get_token());
    }
    source.emplace();
    const auto end = ex::just() | ex::then([&] { cancel ? void(source->request_stop()) : gate.close(); });
    const auto result = ex::sync_wait(ex::when_all(std::move(last), end), source->get_token());
    ex::sync_wait(scope.join());
    test::expect(cancel ? !result : result == std::tuple(depth), "a chain of futures");
}

int outcome(ex::task<int> work) {
    source.emplace();
    const auto [result] = ex::sync_wait(std::move(work) | ex::upon_error([](auto) { return -1; }) |
                                            ex::upon_stopped([] { return -2; }),
                                        source->get_token())
                              .value();
    return result;
}

template <joint By>
void chain_tasks() {
    test::expect(outcome(descend<By>(depth, ending::value)) == depth, "deep tasks that succeed");
    test::expect(outcome(descend<By>(depth, ending::error)) == -1, "deep tasks that fail");
    test::expect(outcome(descend<By>(depth, ending::stopped)) == (By == joint::share ? -1 : -2),
                 "deep tasks that stop");
    test::expect(outcome(descend<By>(depth, ending::cancelled)) == -2, "deep tasks that are cancelled");
}

}  // namespace

int main() {
    test::expect(outcome(sum_of_many([] { return ex::just(1); })) == awaits, "a million ready senders");
    test::expect(outcome(sum_of_many(one)) == awaits, "a million child tasks");
    test::expect(outcome(sum_of_many([] { return ex::starts_on(ex::inline_scheduler{}, one()); })) == awaits,
                 "a million senders that might have left the scheduler");
    chain_tasks<joint::plain>();
    chain_tasks<joint::when_all>();
    chain_tasks<joint::when_any>();
    chain_tasks<joint::timeout>();
    chain_tasks<joint::share>();
    chain_tasks<joint::with_scope>();
    chain_futures(false);
    chain_futures(true);
    test::expect(frames_alive == 0, "every frame is destroyed once");
}
