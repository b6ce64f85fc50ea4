// sort puts the elements of a range in order, in parallel and in place.
//
//     ex::sort(workers, names)
//
// It is a quicksort. Each phase splits all the parts that are still long, and sorts the others to the end.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <functional>
#include <iterator>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include <ex/kit/algorithm.hpp>
#include <ex/parallel/chunks.hpp>
#include <ex/parallel/phases.hpp>
#include <ex/parallel/quicksort.hpp>

namespace ex {

struct sort_t;

namespace why {
struct expected_a_scheduler_a_random_access_range_and_perhaps_a_comparison;
struct the_comparison_must_be_const_and_tell_whether_one_element_is_less_than_another;
}  // namespace why

namespace detail {

template <class Range, class Less>
struct sort_plan {
    using result = void;
    using sorter = quicksort<iterator_t<Range>, Less>;
    using part = sort_part<iterator_t<Range>>;

    sort_plan(Range&& range, Less order) : elements(std::forward<Range>(range)), less(std::move(order)) {}

    indexed_range<Range> elements;
    Less less;
    std::size_t longest_to_finish = 0;
    std::vector<part> parts;   // of this phase
    std::vector<part> halves;  // for the next: two for each of `parts`

    auto arguments() noexcept { return std::tie(elements.whole(), less); }

    std::size_t begin() {
        const std::size_t size = elements.open();
        longest_to_finish = (std::max)(size / most_chunks, sorter::smallest_split);
        halves.push_back({elements.at(0), elements.at(size)});
        return next_phase();
    }

    void run(std::size_t index) {
        const part& own = parts[index];
        if (own.size() <= longest_to_finish || own.splits_left == 0) return sorter(less).sort(own);
        std::tie(halves[2 * index], halves[2 * index + 1]) = sorter(less).split(own);
    }

    std::size_t next_phase() {
        std::erase_if(halves, [](const part& each) { return each.size() < 2; });
        parts.swap(halves);
        halves.assign(2 * parts.size(), part{elements.at(0), elements.at(0)});
        return parts.size();
    }

    static void finish() noexcept {}
};

template <indexable Range, class Less, class Tag = sort_t>
constexpr auto check_sort() {
    using verdict = decltype(detail::check_written<Tag, Range>());
    if constexpr (kit::is_mistake<verdict>) {
        return verdict{};
    } else if constexpr (!std::predicate<const Less&, reference_t<Range>, reference_t<Range>>) {
        return mistake<Tag,
                       why::the_comparison_must_be_const_and_tell_whether_one_element_is_less_than_another,
                       Less, element_t<Range>>{};
    } else {
        return no_mistake{};
    }
}

}  // namespace detail

/// `sort(scheduler, range[, less])` sorts the range, by `<` as the default. Equal elements may change their
/// order. After an exception from `less`, or a stop, the range still has all its elements. Beyond the
/// standard.
struct sort_t
    : kit::algorithm<sort_t, why::expected_a_scheduler_a_random_access_range_and_perhaps_a_comparison> {
    template <scheduler Scheduler, detail::indexable Range, std::move_constructible Less = std::less<>>
    static detail::phased_or_refused_t<decltype(detail::check_sort<Range, Less>()), sort_t,
                                       detail::sort_plan<Range, Less>, Scheduler>
    make_sender(Scheduler where, Range&& range, Less less = {}) {
        return {{{std::move(where), {std::forward<Range>(range), std::move(less)}}}};
    }
};
inline constexpr sort_t sort{};

}  // namespace ex
