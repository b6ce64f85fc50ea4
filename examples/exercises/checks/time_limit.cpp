#include <time_limit.hpp>

#include <stdexcept>

#include "virtual_time.hpp"

namespace {

using namespace check;

enum class ending { value, error, odd_error, stopped };

ex::task<int> lookup(std::chrono::seconds delay, ending how) {
    co_await ex::sleep_for(delay);
    if (how == ending::error) throw std::runtime_error("no such item");
    if (how == ending::odd_error) throw 7;
    if (how == ending::stopped) co_await ex::just_stopped();
    co_return 42;
}

ex::task<std::string> price(std::chrono::seconds delay, std::chrono::seconds limit,
                            ending how = ending::value) {
    const int fallback = static_cast<int>(limit.count()) * 100;
    const int result = co_await mine::price_within(lookup(delay, how), limit, fallback);
    co_return "value " + std::to_string(result);
}

}  // namespace

int main() {
    rule("a price that comes in time is returned at once");
    expect_result(story_of(price(2s, 5s)), "value 42 at 2s");
    expect_result(story_of(price(80s, 90s)), "value 42 at 80s");

    rule("a slow lookup is cancelled at the limit, and the fallback is returned");
    expect_result(story_of(price(60s, 5s)), "value 500 at 5s");
    expect_result(story_of(price(2s, 1s)), "value 100 at 1s");

    rule("any other failure is passed on");
    expect_result(story_of(price(2s, 5s, ending::error)), "error no such item at 2s");
    expect_result(story_of(price(2s, 5s, ending::odd_error)), "error 7 at 2s");

    rule("a task that is cancelled ends as stopped, at once");
    expect_result(story_if_stopped(price(60s, 5s), 3s), "stopped at 3s");
    expect_result(story_of(price(2s, 5s, ending::stopped)), "stopped at 2s");
}
