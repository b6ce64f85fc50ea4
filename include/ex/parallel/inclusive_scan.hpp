// inclusive_scan writes the running totals of a range, in parallel.
//
//     ex::inclusive_scan(workers, std::vector{1, 2, 3}, totals)   // totals becomes 1, 3, 6
//
// The chunks are summed in order, several at a time. A chunk can be written once all before it have been
// summed, which is nearly always while it is still in the cache. Nobody waits: a second phase writes what is
// left.
#pragma once

#include <algorithm>
#include <atomic>
#include <concepts>
#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <tuple>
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

template <class First, class Second>
concept have_common_type = requires { typename std::common_type_t<First, Second>; };

/// Totals have the wider of the two types, so that small numbers can be summed into large ones.
template <class In, class Out>
using scan_sum_t = typename std::conditional_t<have_common_type<element_t<In>, element_t<Out>>,
                                               std::common_type<element_t<In>, element_t<Out>>,
                                               std::type_identity<element_t<In>>>::type;

/// How far a scan has come.
template <class Sum>
struct scan_progress {
    explicit scan_progress(std::size_t count) : sums(count) {}

    std::atomic<std::size_t> next_to_sum{0};

    std::mutex lock;  // guards the rest; the user's operation runs under it, so it does not spin
    std::vector<std::optional<Sum>> sums;  // of each chunk, and for the first `joined` of all up to its end
    std::size_t joined = 0;
    std::size_t next_to_write = 0;
};

template <class In, class Out, class Operation>
struct scan_plan {
    using result = void;
    using sum_type = scan_sum_t<In, Out>;

    /// A position in a chunk, and the total of all before it that counts.
    struct cursor {
        std::size_t index;
        std::size_t end;
        sum_type total;
    };

    scan_plan(In&& input, Out&& output, Operation combine)
        : in(std::forward<In>(input)), out(std::forward<Out>(output)), operation(std::move(combine)) {}

    indexed_range<In> in;
    indexed_range<Out> out;
    Operation operation;
    chunks cut;
    bool is_summing = true;
    std::shared_ptr<scan_progress<sum_type>>
        progress;  // made at the start, and a plan is copied only before that

    auto arguments() noexcept { return std::tie(in.whole(), out.whole(), operation); }

    std::size_t begin() {
        cut.size = in.open();
        if (out.open() < cut.size) {
            detail::throw_exception(
                std::invalid_argument("ex::inclusive_scan: the output is shorter than the input"));
        }
        progress = std::make_shared<scan_progress<sum_type>>(cut.count());
        return cut.count();
    }

    reference_t<In> element(std::size_t index) const { return *in.at(index); }

    /// Sums one chunk and writes another in the same loop, so that reading and writing the memory overlap.
    void run(std::size_t /*piece*/) {
        std::optional<cursor> writing = next_to_write();
        if (is_summing) {
            const std::size_t chunk = progress->next_to_sum.fetch_add(1, std::memory_order_relaxed);
            cursor summing{cut.start_of(chunk) + 1, cut.start_of(chunk + 1),
                           static_cast<sum_type>(element(cut.start_of(chunk)))};
            if (writing) advance_both(summing, *writing);
            while (summing.index != summing.end) advance(summing);
            keep_sum(chunk, std::move(summing.total));
        }
        if (writing) write_rest(std::move(*writing));
    }

    std::size_t next_phase() noexcept {
        is_summing = false;
        return cut.count() - progress->next_to_write;
    }

    void advance(cursor& at) const { detail::add_to(at.total, operation, element(at.index++)); }

    void advance_and_write(cursor& at) const {
        advance(at);
        *out.at(at.index - 1) = static_cast<element_t<Out>>(at.total);
    }

    // These two work on locals, which the compiler can see are not in the output.
    void advance_both(cursor& summing, cursor& writing) const {
        cursor one = std::move(summing);
        cursor other = std::move(writing);
        for (std::size_t left = (std::min)(one.end - one.index, other.end - other.index); left != 0; --left) {
            advance(one);
            advance_and_write(other);
        }
        summing = std::move(one);
        writing = std::move(other);
    }

    void write_rest(cursor writing) const {
        while (writing.index != writing.end) advance_and_write(writing);
    }

    void keep_sum(std::size_t chunk, sum_type own) {
        const std::lock_guard guard(progress->lock);
        std::vector<std::optional<sum_type>>& sums = progress->sums;
        sums[chunk].emplace(std::move(own));
        for (std::size_t& next = progress->joined; next != sums.size() && sums[next]; ++next) {
            if (next == 0) continue;
            sum_type total = *sums[next - 1];
            detail::add_to(total, operation, std::move(*sums[next]));
            *sums[next] = std::move(total);
        }
    }

    /// The beginning of the oldest chunk that is ready to be written, if there is one.
    std::optional<cursor> next_to_write() {
        const std::lock_guard guard(progress->lock);
        if (progress->next_to_write == progress->joined) return std::nullopt;
        const std::size_t chunk = progress->next_to_write++;
        if (chunk != 0)
            return cursor{cut.start_of(chunk), cut.start_of(chunk + 1),
                          std::move(*progress->sums[chunk - 1])};

        cursor first{1, cut.start_of(1), static_cast<sum_type>(element(0))};
        *out.at(0) = static_cast<element_t<Out>>(first.total);
        return first;
    }

    static void finish() noexcept {}
};

template <indexable In, indexable Out, class Operation, class Tag = inclusive_scan_t>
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
