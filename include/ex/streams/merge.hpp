// merge makes one stream of several, with the items in the order in which they arrive.
//
//     ex::merge(scope, key_presses(), mouse_clicks())
//
// Each source is read at the same time as the others, at most one item ahead.
#pragma once

#include <cstddef>
#include <limits>
#include <type_traits>
#include <utility>

#include <ex/algorithms/when_all.hpp>
#include <ex/kit/algorithm.hpp>
#include <ex/streams/for_each.hpp>
#include <ex/streams/spawned_stream.hpp>

namespace ex {

namespace why {
struct expected_a_nursery_and_then_streams_of_one_type_of_item_or_a_range_of_them;
}  // namespace why

namespace detail {

template <class Range>
concept range_of_streams = range<Range> && !stream<Range> && stream<element_t<Range>>;

/// Sources that hold items of their own are all started, even after a stop, so that they hand those over.
template <class Range>
struct sources_that_read_ahead : range_stream<Range> {
    using range_stream<Range>::range_stream;
    static void stop_reading_ahead() noexcept {}
};

/// A sender that hands each item of each source over to the reader of `out`.
template <class Range, class Item>
auto send_all(Range&& sources, spawned_stream_state<Item>& out) {
    using source = element_t<Range>;
    constexpr std::size_t no_limit = (std::numeric_limits<std::size_t>::max)();
    if constexpr (owns_elements<Range> && reads_ahead<source>) {
        return ex::for_each(sources_that_read_ahead<Range>(std::in_place, std::forward<Range>(sources)),
                            no_limit,
                            [&out](source&& each) { return detail::send_each(std::move(each), out); });
    } else {
        return ex::for_each(std::forward<Range>(sources), no_limit,
                            [&out](source& each) { return detail::send_each(each, out); });
    }
}

}  // namespace detail

/// `merge(scope, sources...)` and `merge(scope, range_of_streams)` start reading the sources in the nursery,
/// and return a spawned_stream that ends when all of them have. The first error or stop cancels the rest, and
/// is reported after the items that have been read from them. Beyond the standard.
struct merge_t
    : kit::algorithm<merge_t,
                     why::expected_a_nursery_and_then_streams_of_one_type_of_item_or_a_range_of_them> {
    template <class First, class... Rest, class Item = detail::spawned_item_t<First>>
        requires(!detail::range_of_streams<First>) &&
                (bool((std::is_same_v<detail::spawned_item_t<Rest>, Item> && ...)))
    static spawned_stream<Item> make_sender(const nursery& scope, First&& first, Rest&&... rest) {
        return {scope, [&](detail::spawned_stream_state<Item>& out) {
                    return ex::when_all(detail::send_each(std::forward<First>(first), out),
                                        detail::send_each(std::forward<Rest>(rest), out)...);
                }};
    }

    template <detail::range_of_streams Range, class Item = detail::spawned_item_t<detail::element_t<Range>&>>
    static spawned_stream<Item> make_sender(const nursery& scope, Range&& sources) {
        return {scope, [&](detail::spawned_stream_state<Item>& out) {
                    return detail::send_all(std::forward<Range>(sources), out);
                }};
    }
};
inline constexpr merge_t merge{};

}  // namespace ex
