#include <middle_stage.hpp>

#include <stdexcept>
#include <vector>

#include "virtual_time.hpp"

namespace {

using namespace check;

struct pipeline {
    /// Doubles the items, and throws at a negative one.
    ex::task<> stage(std::chrono::seconds stop_after) {
        const auto twice = [](int item) { return item < 0 ? throw item : 2 * item; };
        ending = "stopped";
        try {
            co_await ex::stop_when(mine::convert_all(in, out, twice), ex::sleep_for(stop_after));
            ending = "value";
        } catch (...) {
            ending = text_of(std::current_exception());
        }
    }

    ex::task<> produce(std::vector<int> items, std::chrono::seconds pause) {
        for (const int item : items) {
            co_await ex::sleep_for(pause);
            co_await in.send(item);
            expect(++ahead <= 3, "the stage has taken items that it cannot pass on yet");
        }
        in.close();
    }

    ex::task<> consume(std::chrono::seconds pause) {
        co_await ex::sleep_for(pause);
        while (const std::optional<int> item = co_await out.next()) {
            --ahead;
            received.append(std::to_string(*item)).append(" ");
            co_await ex::sleep_for(pause);
        }
    }

    ex::channel<int> in{1};
    ex::channel<int> out{1};
    int ahead = 0;  // one in each channel, and one in the stage
    std::string received;
    std::string ending;
};

ex::task<std::string> run(std::vector<int> items, std::chrono::seconds producer_pause,
                          std::chrono::seconds consumer_pause, std::chrono::seconds stop_after = 1h) {
    pipeline parts;
    auto stage = ex::upon_stopped(parts.stage(stop_after), [] {});
    co_await ex::when_all(parts.produce(std::move(items), producer_pause), std::move(stage),
                          parts.consume(consumer_pause));
    co_return parts.received + parts.ending;
}

}  // namespace

int main() {
    rule("`out` is closed when `in` is closed and empty");
    expect_result(story_of(run({}, 0s, 0s)), "value at 0s");

    rule("each item is converted and sent on, however long it is in coming");
    expect_result(story_of(run({3, 0, 1}, 1s, 0s)), "6 0 2 value at 3s");

    rule("a slow reader holds the stage back, and loses no item");
    expect_result(story_of(run({1, 2, 3, 4, 5, 6}, 0s, 1s)), "2 4 6 8 10 12 value at 7s");

    rule("an exception is passed on, and `out` is closed");
    expect_result(story_of(run({1, -7}, 1s, 0s)), "2 error -7 at 2s");

    rule("a task that is cancelled ends as stopped, and `out` is closed");
    expect_result(story_of(run({1, 2}, 2s, 0s, 3s)), "2 stopped at 4s");
}
