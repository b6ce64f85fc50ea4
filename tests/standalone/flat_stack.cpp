// flags: -O0
// Without optimisation there are no tail calls, so only the library can keep these off the stack.
#include <ex/execution.hpp>

#include "support/expect.hpp"

namespace {

constexpr int awaits = 1'000'000, depth = 100'000;

ex::task<int> one() { co_return 1; }

template <class Make>
ex::task<int> sum_of_many(Make make) {
    int total = 0;
    for (int i = 0; i < awaits; ++i) total += co_await make();
    co_return total;
}

enum class ending { value, error, stopped };
int frames_alive = 0;

struct frame_counter {
    frame_counter() { ++frames_alive; }
    frame_counter(frame_counter&&) = delete;
    ~frame_counter() { --frames_alive; }
};

ex::task<int> descend(int levels, ending how, bool through_adaptors) {
    const frame_counter counted;
    if (levels != 0 && through_adaptors) co_return 1 + co_await ex::when_all(descend(levels - 1, how, true));
    if (levels != 0) co_return 1 + co_await descend(levels - 1, how, false);
    if (how == ending::error) throw 7;
    if (how == ending::stopped) co_await ex::just_stopped();
    co_return 0;
}

int outcome(ex::task<int> work) {
    const auto [result] = ex::sync_wait(std::move(work) | ex::upon_error([](auto) { return -1; }) |
                                        ex::upon_stopped([] { return -2; }))
                              .value();
    return result;
}

}  // namespace

int main() {
    test::expect(outcome(sum_of_many([] { return ex::just(1); })) == awaits, "a million ready senders");
    test::expect(outcome(sum_of_many(one)) == awaits, "a million child tasks");
    test::expect(outcome(sum_of_many([] { return ex::starts_on(ex::inline_scheduler{}, one()); })) == awaits,
                 "a million senders that might have left the scheduler");
    for (const bool through_adaptors : {false, true}) {
        test::expect(outcome(descend(depth, ending::value, through_adaptors)) == depth,
                     "deep tasks that succeed");
        test::expect(outcome(descend(depth, ending::error, through_adaptors)) == -1, "deep tasks that fail");
        test::expect(outcome(descend(depth, ending::stopped, through_adaptors)) == -2,
                     "deep tasks that stop");
    }
    test::expect(frames_alive == 0, "every frame is destroyed once");
}
