// The steps of a quicksort that only ever swaps elements.
//
// std::sort will not do here. It moves an element out of the range while it compares, and loses that element
// if the comparison throws.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <iterator>
#include <type_traits>
#include <utility>

#include <ex/detail/invoke.hpp>

namespace ex::detail {

/// Some elements that belong together, and how many more times they may be split. When that runs out the
/// pivots have been bad, and a heapsort keeps the whole within O(n log n).
template <class Iterator>
struct sort_part {
    [[nodiscard]] std::size_t size() const { return static_cast<std::size_t>(last - first); }

    Iterator first;
    Iterator last;
    int splits_left = 2 * static_cast<int>(std::bit_width(size()));
};

template <class Iterator, class Less>
class quicksort {
    using part = sort_part<Iterator>;
    using offset = std::iter_difference_t<Iterator>;
    using element = std::iter_value_t<Iterator>;

public:
    explicit quicksort(const Less& less) noexcept : less_(less) {}

    /// Below this, inserting each element costs less than splitting.
    static constexpr std::size_t smallest_split = 16;

    void sort(part whole) const {
        while (whole.size() >= smallest_split && whole.splits_left > 0) {
            const auto [lower, upper] = split(whole);
            sort(lower);
            whole = upper;
        }
        whole.size() < smallest_split ? insertion_sort(whole) : heapsort(whole);
    }

    /// Puts a pivot in its final position, and returns what is left to sort on either side of it.
    std::pair<part, part> split(const part& whole) const {
        swap(whole.first, choose_pivot(whole));
        Iterator upper =
            partition(whole.first + 1, whole.last, [&](auto& each) { return less(each, *whole.first); });
        const Iterator pivot = upper - 1;
        swap(whole.first, pivot);
        // A short lower side suggests many elements equal to the pivot. They are in their final positions
        // too.
        if (pivot - whole.first < (whole.last - whole.first) / 8) {
            upper = partition(upper, whole.last, [&](auto& each) { return !less(*pivot, each); });
        }
        return {{whole.first, pivot, whole.splits_left - 1}, {upper, whole.last, whole.splits_left - 1}};
    }

private:
    /// Moving one costs less than a branch that the processor guesses wrong.
    static constexpr bool is_cheap =
        std::is_trivially_copyable_v<element> && sizeof(element) <= 2 * sizeof(void*);

    bool less(element& left, element& right) const {
        return static_cast<bool>(detail::invoke(less_, left, right));
    }

    static void swap(Iterator one, Iterator other) {
        if (is_cheap || one != other) std::ranges::iter_swap(one, other);
    }

    /// Moves the elements that match to the front, and returns where the others begin.
    template <class Matches>
    static Iterator partition(Iterator first, Iterator last, Matches matches) {
        if constexpr (is_cheap) {
            Iterator others = first;
            for (; first != last; ++first) {
                const bool is_match = matches(*first);
                swap(first, others);
                others += static_cast<offset>(is_match);
            }
            return others;
        } else {
            return std::ranges::partition(first, last, matches).begin();
        }
    }

    Iterator median(Iterator a, Iterator b, Iterator c) const {
        if (less(*b, *a)) std::swap(a, b);
        if (!less(*c, *b)) return b;
        return less(*c, *a) ? a : c;
    }

    /// The median of three, or in a long part the median of three of those.
    Iterator choose_pivot(const part& whole) const {
        const offset step = (whole.last - whole.first) / 9;
        const auto sample = [&](int index) { return whole.first + step * index + step / 2; };
        if (whole.size() < 8 * smallest_split) return median(sample(1), sample(4), sample(7));
        return median(median(sample(0), sample(1), sample(2)), median(sample(3), sample(4), sample(5)),
                      median(sample(6), sample(7), sample(8)));
    }

    void insertion_sort(const part& whole) const {
        for (Iterator next = whole.first; next != whole.last; ++next) {
            for (Iterator at = next; at != whole.first && less(*at, *(at - 1)); --at) swap(at, at - 1);
        }
    }

    void heapsort(const part& whole) const {
        const auto sift_down = [&, heap = whole.first](offset at, offset size) {
            for (offset child = 2 * at + 1; child < size; at = child, child = 2 * at + 1) {
                if (child + 1 < size && less(heap[child], heap[child + 1])) ++child;
                if (!less(heap[at], heap[child])) return;
                swap(heap + at, heap + child);
            }
        };
        offset size = whole.last - whole.first;
        for (offset at = size / 2; at-- != 0;) sift_down(at, size);
        while (--size > 0) {
            swap(whole.first, whole.first + size);
            sift_down(0, size);
        }
    }

    const Less& less_;
};

}  // namespace ex::detail
