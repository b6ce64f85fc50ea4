// The ranges of the parallel algorithms, and how they are cut into chunks.
#pragma once

#include <concepts>
#include <cstddef>
#include <iterator>
#include <type_traits>
#include <utility>

#include <ex/core/errors/mistake.hpp>
#include <ex/detail/config.hpp>
#include <ex/detail/invoke.hpp>
#include <ex/detail/ranges.hpp>

namespace ex {

namespace why {
struct the_range_is_written_to_so_it_must_be_a_non_const_lvalue_or_a_span;
struct the_elements_of_this_range_share_memory_so_threads_cannot_write_them_at_once;
struct the_operation_must_be_const_and_combine_two_of_the_sums_type_to_which_elements_must_convert;
}  // namespace why

namespace detail {

/// An lvalue is referred to, and an rvalue kept.
template <class Range>
concept indexable =
    range<Range> && std::random_access_iterator<iterator_t<Range>> && std::is_constructible_v<Range, Range> &&
    requires(Range& elements) { detail::end_of(elements) - detail::begin_of(elements); };

/// Its return type says what is wrong with writing to a `Range`, if anything.
template <class Tag, class Range>
constexpr auto check_written() {
    if constexpr (!std::is_lvalue_reference_v<reference_t<Range>> &&
                  std::is_assignable_v<reference_t<Range>, element_t<Range>>) {
        return mistake<Tag, why::the_elements_of_this_range_share_memory_so_threads_cannot_write_them_at_once,
                       Range>{};
    } else if constexpr (owns_elements<Range> ||
                         !std::indirectly_writable<iterator_t<Range>, element_t<Range>>) {
        return mistake<Tag, why::the_range_is_written_to_so_it_must_be_a_non_const_lvalue_or_a_span, Range>{};
    } else {
        return no_mistake{};
    }
}

/// A range in a plan. Its iterators are taken when the work starts, since the range may change until then.
/// Taking them may change a view, so that happens once, on one thread.
template <class Range>
class indexed_range {
public:
    explicit indexed_range(Range&& elements) : range_(std::forward<Range>(elements)) {}

    Range& whole() noexcept { return range_; }

    /// Returns the size.
    std::size_t open() {
        first_ = detail::begin_of(range_);
        return static_cast<std::size_t>(detail::end_of(range_) - first_);
    }

    iterator_t<Range> at(std::size_t index) const {
        return first_ + static_cast<std::iter_difference_t<iterator_t<Range>>>(index);
    }

private:
    Range range_;
    iterator_t<Range> first_{};
    EX_NO_UNIQUE_ADDRESS copyable_as<std::conditional_t<owns_elements<Range>, element_t<Range>, int>>
        copying_{};
};

/// Several for each core of a large machine, so that they even out, and few enough that each costs nothing.
inline constexpr std::size_t most_chunks = 256;

/// A cut of `size` elements into chunks that are not empty. It depends on the size alone, and so the order in
/// which floating-point numbers are added does too.
struct chunks {
    [[nodiscard]] std::size_t count() const noexcept { return size < most_chunks ? size : most_chunks; }

    /// Where a chunk begins, and the one before it ends.
    [[nodiscard]] std::size_t start_of(std::size_t chunk) const noexcept {
        const std::size_t longer = size % count();
        return size / count() * chunk + (chunk < longer ? chunk : longer);
    }

    std::size_t size = 0;
};

template <class Operation, class Sum, class Element>
concept accumulates = std::is_constructible_v<Sum, Element> && std::is_move_assignable_v<Sum> &&
                      std::is_invocable_r_v<Sum, const Operation&, Sum, Element> &&
                      std::is_invocable_r_v<Sum, const Operation&, Sum, Sum>;

/// `sum = operation(sum, next)`, with the sum moved, so that a string grows in place.
template <class Sum, class Operation, class Next>
EX_INLINE void add_to(Sum& sum, const Operation& operation, Next&& next) {
    // The result is made first, since it may be a reference to `sum`, which must not be moved onto itself.
    auto result = static_cast<Sum>(detail::invoke(operation, std::move(sum), std::forward<Next>(next)));
    sum = std::move(result);
}

}  // namespace detail
}  // namespace ex
