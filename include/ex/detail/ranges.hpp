// The little that the library needs to know about ranges, without the cost of parsing <ranges>.
#pragma once

#include <type_traits>
#include <utility>
#include <vector>  // for std::begin and std::iterator_traits

#include <ex/detail/meta.hpp>

namespace ex::detail {
namespace range_access {

using std::begin;
using std::end;

template <class Range>
auto begin_of(Range& range) -> decltype(begin(range)) {
    return begin(range);
}
template <class Range>
auto end_of(Range& range) -> decltype(end(range)) {
    return end(range);
}

}  // namespace range_access

using range_access::begin_of;
using range_access::end_of;

template <class Range>
using iterator_t = decltype(detail::begin_of(std::declval<Range&>()));

template <class Range>
concept range = requires(Range& elements, iterator_t<Range> position) {
    position == detail::end_of(elements);
    *position;
    ++position;
};

template <class Range>
using reference_t = decltype(*std::declval<iterator_t<Range>&>());

template <class Range>
using element_t = std::iter_value_t<iterator_t<Range>>;

/// The range can be walked again, and moving on leaves earlier elements where they are.
template <class Range>
concept multi_pass = std::is_base_of_v<std::forward_iterator_tag,
                                       typename std::iterator_traits<iterator_t<Range>>::iterator_category>;

/// An rvalue container, whose elements may be moved out. A view is told apart by its shallow const.
template <class Range>
concept owns_elements =
    !std::is_lvalue_reference_v<Range> && std::is_lvalue_reference_v<reference_t<Range>> &&
    !std::is_same_v<reference_t<Range>, reference_t<const Range>>;

/// How an element is read to make a copy of it.
template <class Range>
using source_t = std::conditional_t<owns_elements<Range>, std::remove_reference_t<reference_t<Range>>&&,
                                    reference_t<Range>>;

/// A member that keeps its owner from claiming to be copyable, as a container of move-only elements does.
template <class Element>
struct copyable_as {
    copyable_as() = default;
    copyable_as(copyable_as&&) = default;
    copyable_as(const copyable_as&)
        requires copyable<Element>
    = default;
};

}  // namespace ex::detail
