// Taking the senders out of a range, for the algorithms that run a number known only at run time.
#pragma once

#include <cstddef>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include <ex/core/sender.hpp>
#include <ex/detail/block_cache.hpp>
#include <ex/detail/config.hpp>
#include <ex/detail/ranges.hpp>

namespace ex {

namespace why {
struct expected_a_range_of_senders_with_std_move_if_they_cannot_be_copied;
}  // namespace why

namespace detail {

/// How a sender is read from a range. A view of senders that cannot be copied is of no use unless they are
/// moved.
template <class Range>
using sender_source_t =
    std::conditional_t<std::ranges::enable_view<std::remove_cvref_t<Range>> && !copyable<element_t<Range>>,
                       std::remove_reference_t<reference_t<Range>>&&, source_t<Range>>;

template <class Range>
concept range_of_senders = range<Range> && sender<element_t<Range>> &&
                           std::is_constructible_v<element_t<Range>, sender_source_t<Range>>;

/// A vector that is given up is kept as it is. Other senders go into memory from the cache.
template <class Range, class Child = element_t<Range>>
using sender_vector_t = std::conditional_t<std::is_same_v<Range, std::vector<Child>>, std::vector<Child>,
                                           std::vector<Child, recycling_allocator<Child>>>;

template <class Range>
EX_HOT sender_vector_t<Range> take_senders(Range&& senders) {
    if constexpr (std::is_same_v<Range, sender_vector_t<Range>>) {
        return std::forward<Range>(senders);
    } else {
        sender_vector_t<Range> children;
        if constexpr (requires { std::size(senders); })
            children.reserve(static_cast<std::size_t>(std::size(senders)));
        for (auto&& each : senders) children.emplace_back(static_cast<sender_source_t<Range>&&>(each));
        return children;
    }
}

}  // namespace detail
}  // namespace ex
