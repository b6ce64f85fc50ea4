// find_if searches a range in parallel, and gives the first match, as std::find_if does.
//
//     auto found = co_await ex::find_if(workers, keys, [&](const key& each) { return opens(each, lock); });
//
// The chunks share the lowest position that has matched so far, and none looks beyond that.
#pragma once

#include <concepts>
#include <cstddef>
#include <span>
#include <tuple>
#include <type_traits>
#include <utility>

#include <ex/detail/sync.hpp>
#include <ex/kit/algorithm.hpp>
#include <ex/kit/user_code.hpp>
#include <ex/parallel/chunks.hpp>
#include <ex/parallel/parallel_for.hpp>
#include <ex/parallel/phases.hpp>
#include <ex/parallel/with_scratch.hpp>

namespace ex {

struct find_if_t;

namespace why {
struct the_function_must_be_const_take_an_element_and_return_a_bool;
struct the_result_is_an_iterator_into_the_range_so_keep_that_in_a_variable;
}  // namespace why

namespace detail {

/// Relaxed, since the end of the bulk publishes it. A plan is copied only before it begins.
class lowest_position {
public:
    lowest_position() = default;
    lowest_position(const lowest_position& /*other*/) noexcept {}

    [[nodiscard]] std::size_t get() const noexcept { return position_.load(std::memory_order_relaxed); }

    void lower_to(std::size_t found) noexcept {
        std::size_t seen = get();
        while (found < seen && !position_.compare_exchange_weak(seen, found, std::memory_order_relaxed)) {
        }
    }

private:
    atomic<std::size_t> position_{~std::size_t{0}};
};

template <class Range, class Predicate>
struct find_if_plan {
    using result = iterator_t<Range>;

    find_if_plan(Range&& elements, Predicate matches)
        : range(std::forward<Range>(elements)), predicate(std::move(matches)) {}

    indexed_range<Range> range;
    Predicate predicate;
    chunks cut;
    lowest_position match;

    auto arguments() noexcept { return std::tie(range.whole(), predicate); }

    std::size_t begin() {
        cut.size = range.open();
        match.lower_to(cut.size);
        return cut.count();
    }

    void run(std::size_t chunk) {
        std::size_t index = cut.start_of(chunk);
        if (match.get() < index) return;
        auto&& matches = detail::for_chunk(predicate);
        for (const std::size_t end = cut.start_of(chunk + 1); index != end && index < match.get(); ++index) {
            if (kit::invoke(matches, *range.at(index))) match.lower_to(index);
        }
    }

    static std::size_t next_phase() noexcept { return 0; }
    result finish() const { return range.at(match.get()); }
};

template <class Range, class Predicate>
constexpr auto check_find_if() {
    if constexpr (!std::is_lvalue_reference_v<Range> && !std::ranges::enable_borrowed_range<Range>) {
        return mistake<find_if_t, why::the_result_is_an_iterator_into_the_range_so_keep_that_in_a_variable,
                       Range>{};
    } else if constexpr (!requires {
                             requires std::is_constructible_v<
                                 bool, invoke_result_t<chunk_function_t<Predicate>, reference_t<Range>>>;
                         }) {
        return mistake<find_if_t, why::the_function_must_be_const_take_an_element_and_return_a_bool,
                       Predicate, reference_t<Range>>{};
    } else {
        return no_mistake{};
    }
}

}  // namespace detail

/// `find_if(scheduler, range, predicate)` sends an iterator to the first element that matches, or to the end
/// of the range. Beyond the standard.
struct find_if_t : kit::algorithm<find_if_t, why::expected_a_scheduler_a_random_access_range_and_a_function> {
    template <scheduler Scheduler, detail::indexable Range, std::move_constructible Predicate>
    static detail::phased_or_refused_t<decltype(detail::check_find_if<Range, Predicate>()), find_if_t,
                                       detail::find_if_plan<Range, Predicate>, Scheduler>
    make_sender(Scheduler where, Range&& range, Predicate predicate) {
        return {{{std::move(where), {std::forward<Range>(range), std::move(predicate)}}}};
    }
};
inline constexpr find_if_t find_if{};

}  // namespace ex
