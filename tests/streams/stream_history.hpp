// What the tests of merge, batch and concurrent_transform share.
#pragma once

#include "support/support.hpp"
#include "support/virtual_time.hpp"

#include <ex/extras.hpp>

#include <chrono>
#include <string>
#include <vector>

namespace stream_history {

using namespace std::chrono_literals;

/// Yields each number at that many seconds. For a negative one it throws, and for 99 it is stopped.
inline ex::generator<int> at_times(std::vector<int> times) {
    const test::counted local;
    for (const int time : times) {
        co_await ex::sleep_until(std::chrono::steady_clock::time_point(std::chrono::seconds(std::abs(time))));
        if (time == 99) co_await ex::just_stopped();
        if (time < 0) throw -time;  // NOLINT: a number is all that the tests need
        co_yield time;
    }
}

inline std::string text_of(int item) { return std::to_string(item); }

inline std::string text_of(const std::vector<int>& items) {
    std::string text;
    for (const int item : items) text.append(text.empty() ? "" : "+").append(text_of(item));
    return text;
}

template <class Item>
ex::task<> read_into(std::string& log, ex::test_context& context, ex::spawned_stream<Item> items, int most) {
    for (int count = 0; count < most; ++count) {
        const std::optional<Item> item = co_await items.next();
        if (!item) break;
        log += text_of(*item) + '@' + text_of(static_cast<int>(test::seconds(context))) + ' ';
    }
}

/// Each item of the stream `make(scope)` as ITEM@SECOND, and then how and when the scope ended.
template <class Make>
std::string history(Make make, int most = 100) {
    ex::test_context context;
    const test::census census;
    std::string log;
    const auto body = [&](ex::nursery& scope) { return read_into(log, context, make(scope), most); };
    const std::string end = test::outcome(context, ex::with_scope(body));
    CHECK(census.alive() == 0);
    return log + end + '@' + text_of(static_cast<int>(test::seconds(context)));
}

}  // namespace stream_history
