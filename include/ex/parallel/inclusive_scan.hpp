// inclusive_scan writes the running totals of a range, in parallel.
//
//     ex::inclusive_scan(workers, std::vector{1, 2, 3}, totals)   // totals becomes 1, 3, 6
//
// One phase sums each chunk. Those sums give the total before each chunk, from which a second phase writes
// it.
#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <optional>
#include <stdexcept>
#include <type_traits>
#include <utility>
#include <vector>

#include <ex/detail/exceptions.hpp>
#include <ex/kit/algorithm.hpp>
#include <ex/parallel/chunks.hpp>
#include <ex/parallel/phases.hpp>

namespace ex {

struct inclusive_scan_t;

namespace why {
struct expected_a_scheduler_two_random_access_ranges_and_perhaps_an_operation;
struct the_running_totals_cannot_be_copied_into_the_elements_of_the_output;
}  // namespace why

namespace detail {

/// Totals have the wider of the two types, so that small numbers can be summed into large ones.
template <class In, class Out>
using scan_sum_t = typename std::conditional_t<requires {
    typename std::common_type_t<element_t<In>, element_t<Out>>;
}, std::common_type<element_t<In>, element_t<Out>>, std::type_identity<element_t<In>>>::type;

template <class In, class Out, class Operation>
struct scan_plan {
    using result = void;
    using sum_type = scan_sum_t<In, Out>;

    scan_plan(In&& input, Out&& output, Operation combine)
        : in(std::forward<In>(input)), out(std::forward<Out>(output)), operation(std::move(combine)) {}

    indexed_range<In> in;
    indexed_range<Out> out;
    Operation operation;
    chunks cut;
    bool is_writing = false;
    std::vector<std::optional<sum_type>> sums;  // of each chunk but the last; later, up to the end of each

    std::size_t begin() {
        cut.size = in.open();
        if (out.open() < cut.size) {
            detail::throw_exception(
                std::invalid_argument("ex::inclusive_scan: the output is shorter than the input"));
        }
        sums.resize(cut.size == 0 ? 0 : cut.count() - 1);
        return sums.size();
    }

    reference_t<In> element(std::size_t index) const { return *in.at(index); }

    void run(std::size_t chunk) {
        if (is_writing) return write(chunk);
        sums[chunk].emplace(detail::sum_of_chunk<sum_type>(*this, chunk));
    }

    void write(std::size_t chunk) {
        const std::size_t end = cut.start_of(chunk + 1);
        sum_type total = chunk == 0 ? static_cast<sum_type>(element(0)) : std::move(*sums[chunk - 1]);
        for (std::size_t index = cut.start_of(chunk); index != end; ++index) {
            if (index != 0) detail::add_to(total, operation, element(index));
            *out.at(index) = static_cast<element_t<Out>>(total);
        }
    }

    std::size_t next_phase() {
        if (std::exchange(is_writing, true)) return 0;
        for (std::size_t chunk = 1; chunk < sums.size(); ++chunk) {
            sum_type total = *sums[chunk - 1];
            detail::add_to(total, operation, std::move(*sums[chunk]));
            *sums[chunk] = std::move(total);
        }
        return cut.count();
    }

    static void finish() noexcept {}
};

template <class In, class Out, class Operation, class Tag = inclusive_scan_t>
constexpr auto check_scan() {
    using sum_type = scan_sum_t<In, Out>;
    if constexpr (!accumulates<Operation, sum_type, reference_t<In>>) {
        return mistake<
            Tag,
            why::the_operation_must_be_const_and_combine_two_of_the_sums_type_to_which_elements_must_convert,
            Operation, sum_type, reference_t<In>>{};
    } else if constexpr (!std::copyable<sum_type> || !std::is_constructible_v<element_t<Out>, sum_type&>) {
        return mistake<Tag, why::the_running_totals_cannot_be_copied_into_the_elements_of_the_output,
                       sum_type, element_t<Out>>{};
    } else {
        return detail::check_written<Tag, Out>();
    }
}

}  // namespace detail

/// `inclusive_scan(scheduler, in, out[, operation])` writes to each element of `out` the elements of `in` up
/// to that one, combined. The two may be the same range, but must not overlap otherwise. An output that is
/// too short is a std::invalid_argument error. Beyond the standard.
struct inclusive_scan_t
    : kit::algorithm<inclusive_scan_t,
                     why::expected_a_scheduler_two_random_access_ranges_and_perhaps_an_operation> {
    template <scheduler Scheduler, detail::indexable In, detail::indexable Out,
              std::move_constructible Operation = std::plus<>>
    static detail::phased_or_refused_t<decltype(detail::check_scan<In, Out, Operation>()), inclusive_scan_t,
                                       detail::scan_plan<In, Out, Operation>, Scheduler>
    make_sender(Scheduler where, In&& in, Out&& out, Operation operation = {}) {
        return {{{std::move(where), {std::forward<In>(in), std::forward<Out>(out), std::move(operation)}}}};
    }
};
inline constexpr inclusive_scan_t inclusive_scan{};

}  // namespace ex
