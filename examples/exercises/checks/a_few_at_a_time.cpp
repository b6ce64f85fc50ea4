#include <a_few_at_a_time.hpp>

#include <cstdlib>
#include <memory>
#include <stdexcept>

#include "virtual_time.hpp"

namespace {

using namespace check;

/// An id is the seconds that its fetch takes. A negative one then fails.
ex::task<std::string> fetch_all(std::vector<int> ids, int limit) {
    int under_way = 0;
    const auto fetch = [&](int id) -> ex::task<int> {
        expect(++under_way <= limit, "more fetches than the limit were under way");
        const std::shared_ptr<int> at_the_end(&under_way, [](int* count) { --*count; });
        co_await ex::sleep_for(std::chrono::seconds(std::abs(id)));
        co_return id < 0 ? throw std::runtime_error("not found") : id * 10;
    };
    const std::vector<int> results = co_await mine::fetch_all(std::move(ids), limit, fetch);
    std::string text = "value";
    for (const int each : results) text.append(" ").append(std::to_string(each));
    co_return text;
}

}  // namespace

int main() {
    rule("every id is fetched, even one that comes twice");
    expect_result(story_of(fetch_all({1, 2, 1}, 1)), "value 10 20 10 at 4s");
    expect_result(story_of(fetch_all({}, 3)), "value at 0s");

    rule("as many fetches as the limit are under way at once, and no more");
    expect_result(story_of(fetch_all({1, 1, 1, 1, 1, 1, 1}, 3)), "value 10 10 10 10 10 10 10 at 3s");

    rule("the results are in the order of the ids");
    expect_result(story_of(fetch_all({3, 2, 1}, 5)), "value 30 20 10 at 3s");

    rule("the next fetch begins as soon as there is room");
    expect_result(story_of(fetch_all({6, 1, 2, 3}, 2)), "value 60 10 20 30 at 6s");

    rule("a failure cancels the other fetches, and is passed on");
    expect_result(story_of(fetch_all({9, -2, 5, 5}, 2)), "error not found at 2s");

    rule("a task that is cancelled ends as stopped, at once");
    expect_result(story_if_stopped(fetch_all({9, 9, 9}, 2), 3s), "stopped at 3s");
}
