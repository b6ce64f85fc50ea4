// parallel_for calls a function with each element of a range, in parallel.
//
//     ex::parallel_for(workers, images, [](image& each) { each.sharpen(); })
//
// Unlike bulk, it looks at its stop token between chunks, so a timeout can end it.
#pragma once

#include <concepts>
#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

#include <ex/core/errors/dropped_sender.hpp>
#include <ex/kit/algorithm.hpp>
#include <ex/kit/user_code.hpp>
#include <ex/parallel/chunks.hpp>
#include <ex/parallel/phases.hpp>
#include <ex/parallel/with_scratch.hpp>

namespace ex {

struct parallel_for_t;

namespace why {
struct expected_a_scheduler_a_random_access_range_and_a_function;
struct the_function_must_be_const_and_take_an_element_of_the_range;
}  // namespace why

namespace detail {

template <class Range, class Function>
struct parallel_for_plan {
    using result = void;

    indexed_range<Range> range;
    Function function;
    chunks cut{};

    auto arguments() noexcept { return std::tie(range.whole(), function); }

    std::size_t begin() {
        cut.size = range.open();
        return cut.count();
    }

    void run(std::size_t chunk) const {
        auto&& call = detail::for_chunk(function);
        const auto end = range.at(cut.start_of(chunk + 1));
        for (auto each = range.at(cut.start_of(chunk)); each != end; ++each) (void)kit::invoke(call, *each);
    }

    static std::size_t next_phase() noexcept { return 0; }
    static void finish() noexcept {}
};

template <class Range, class Function>
constexpr auto check_parallel_for() {
    using call = chunk_function_t<Function>;
    if constexpr (std::is_same_v<element_t<Range>, bool> && std::is_class_v<reference_t<Range>>) {
        return check_written<parallel_for_t, Range>();
    } else if constexpr (!invocable<call, reference_t<Range>>) {
        return mistake<parallel_for_t, why::the_function_must_be_const_and_take_an_element_of_the_range,
                       Function, reference_t<Range>>{};
    } else if constexpr (holds_sender<invoke_result_t<call, reference_t<Range>>>) {
        return mistake<parallel_for_t,
                       why::the_function_returns_a_sender_which_would_never_run_so_use_for_each, Function>{};
    } else {
        return no_mistake{};
    }
}

}  // namespace detail

/// `parallel_for(scheduler, range, f)` calls `f` with each element, by reference, and sends no values. Beyond
/// the standard.
struct parallel_for_t
    : kit::algorithm<parallel_for_t, why::expected_a_scheduler_a_random_access_range_and_a_function> {
    template <scheduler Scheduler, detail::indexable Range, std::move_constructible Function>
    static detail::phased_or_refused_t<decltype(detail::check_parallel_for<Range, Function>()),
                                       parallel_for_t, detail::parallel_for_plan<Range, Function>, Scheduler>
    make_sender(Scheduler where, Range&& range, Function function) {
        return {{{std::move(where),
                  {detail::indexed_range<Range>(std::forward<Range>(range)), std::move(function)}}}};
    }
};
inline constexpr parallel_for_t parallel_for{};

}  // namespace ex
