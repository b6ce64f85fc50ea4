// batch groups the items of a stream: so many at most, and none kept waiting longer than so long.
//
//     rows | ex::batch(scope, 100, 50ms)   // a stream of std::vector<row>
#pragma once

#include <chrono>
#include <concepts>
#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include <ex/algorithms/then.hpp>
#include <ex/coroutines/task.hpp>
#include <ex/detail/clock.hpp>
#include <ex/detail/exceptions.hpp>
#include <ex/flow/repeat.hpp>
#include <ex/flow/when_any.hpp>
#include <ex/kit/algorithm.hpp>
#include <ex/streams/spawned_stream.hpp>
#include <ex/time/sleep.hpp>

namespace ex {

namespace why {
struct expected_a_stream_or_a_range_then_a_nursery_a_count_and_a_duration;
}  // namespace why

namespace detail {

/// The timer cancels a read of `items`, which loses nothing. Cancelling one of the source could end a
/// generator.
template <class Item>
struct batch_stream {
    spawned_stream<Item> items;
    std::size_t most;
    duration longest_wait;
    std::vector<Item> group{};  // is kept here, so that a read which is stopped loses nothing
    bool is_stopped = false;

    void stop_reading_ahead() noexcept {
        is_stopped = true;
        items.stop_reading_ahead();
    }

    task<std::optional<std::vector<Item>>> next() {
        if (group.empty()) {
            std::optional<Item> first = co_await items.next();
            if (!first) co_return std::nullopt;
            group.push_back(std::move(*first));
        }
        const auto add = [this](std::optional<Item>&& item) {
            if (item) group.push_back(std::move(*item));
            return !item || group.size() == most;
        };
        // If the source has failed or was stopped, the next read says so again, after this batch has gone.
        const auto fill = ex::repeat_until(items.next_or_end() | ex::then(add));
        if (group.size() < most && is_stopped) {
            co_await fill;
        } else if (group.size() < most) {
            co_await ex::when_any(fill, ex::sleep_for(longest_wait));
        }
        co_return std::exchange(group, {});
    }
};

}  // namespace detail

/// `batch(source, scope, count, max_wait)` starts reading the source in the nursery, and returns a
/// spawned_stream of vectors. One is sent when it has `count` items, `max_wait` after its first item was
/// read, or when the source ends, fails or is stopped. None is empty. Throws std::invalid_argument for a
/// count below 1 or a negative wait. Beyond the standard.
struct batch_t
    : kit::algorithm<batch_t, why::expected_a_stream_or_a_range_then_a_nursery_a_count_and_a_duration> {
    template <class Source, std::integral Count, class Rep, class Period,
              class Item = detail::spawned_item_t<Source>>
    static spawned_stream<std::vector<Item>> make_sender(Source&& source, const nursery& scope, Count count,
                                                         std::chrono::duration<Rep, Period> max_wait) {
        const std::size_t most =
            detail::count_of_at_least(1, count, "ex::batch: the count must be at least 1");
        const auto wait = detail::saturating_ceil<detail::duration>(max_wait);
        detail::count_of_at_least(0, wait.count(), "ex::batch: the wait is negative");

        spawned_stream<Item> items(scope, [&](detail::spawned_stream_state<Item>& out) {
            return detail::send_each(std::forward<Source>(source), out);
        });
        return {scope, [&](detail::spawned_stream_state<std::vector<Item>>& out) {
                    return detail::send_each(detail::batch_stream<Item>{std::move(items), most, wait}, out);
                }};
    }

    template <std::integral Count, class Rep, class Period>
    static detail::stream_closure<batch_t, nursery, Count, std::chrono::duration<Rep, Period>> make_sender(
        const nursery& scope, Count count, std::chrono::duration<Rep, Period> max_wait) noexcept {
        return {kit::make_pack(scope, count, max_wait)};
    }
};
inline constexpr batch_t batch{};

}  // namespace ex
