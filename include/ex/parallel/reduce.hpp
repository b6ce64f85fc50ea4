// reduce and transform_reduce combine the elements of a range into one value, in parallel.
//
//     ex::reduce(workers, prices, 0.0)
//     ex::transform_reduce(workers, words, std::size_t{0}, std::plus(), length_of)
//
// Each chunk is summed from the left, and then the chunks' sums are. So the operation need only be
// associative.
#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <optional>
#include <stdexcept>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include <ex/detail/exceptions.hpp>
#include <ex/kit/algorithm.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/user_code.hpp>
#include <ex/parallel/chunks.hpp>
#include <ex/parallel/phases.hpp>
#include <ex/parallel/with_scratch.hpp>

namespace ex {

namespace why {
struct expected_a_scheduler_a_random_access_range_a_first_value_and_perhaps_an_operation;
struct expected_a_scheduler_random_access_ranges_a_first_value_an_operation_and_a_transform;
struct the_transform_must_be_const_and_take_an_element_of_each_range;
}  // namespace why

namespace detail {

/// A reference that the transform returns is kept only if the elements are references too, or else it may
/// dangle.
template <class Transform, class... Ranges>
using transformed_element_t =
    std::conditional_t<(std::is_lvalue_reference_v<reference_t<Ranges>> && ...),
                       invoke_result_t<chunk_function_t<Transform>, reference_t<Ranges>...>,
                       std::decay_t<invoke_result_t<chunk_function_t<Transform>, reference_t<Ranges>...>>>;

template <class Sum, class Operation, class Transform, class... Ranges>
struct reduce_plan {
    using result = Sum;

    template <class Init>
    reduce_plan(Init init, Operation combine, Transform function, Ranges&&... inputs)
        : total(static_cast<Sum>(std::move(init))),
          operation(std::move(combine)),
          transform(std::move(function)),
          ranges(kit::make_pack(indexed_range<Ranges>(std::forward<Ranges>(inputs))...)) {}

    Sum total;
    Operation operation;
    Transform transform;
    kit::pack<indexed_range<Ranges>...> ranges;
    chunks cut;
    std::vector<std::optional<Sum>> sums;

    auto arguments() noexcept {
        return ranges.apply(
            [this](auto&... input) { return std::tie(input.whole()..., total, operation, transform); });
    }

    std::size_t begin() {
        cut.size = ranges.template get<0>().open();
        if constexpr (sizeof...(Ranges) == 2) {
            if (ranges.template get<1>().open() < cut.size) {
                detail::throw_exception(std::invalid_argument(
                    "ex::transform_reduce: the second range is shorter than the first"));
            }
        }
        sums.resize(cut.count());
        return cut.count();
    }

    transformed_element_t<Transform, Ranges...> element(chunk_function_t<Transform> call,
                                                        std::size_t index) const {
        if constexpr (sizeof...(Ranges) == 1) {
            return kit::invoke(call, *ranges.template get<0>().at(index));
        } else {
            return kit::invoke(call, *ranges.template get<0>().at(index),
                               *ranges.template get<1>().at(index));
        }
    }

    void run(std::size_t chunk) {
        std::size_t index = cut.start_of(chunk);
        const std::size_t end = cut.start_of(chunk + 1);
        auto&& call = detail::for_chunk(transform);
        auto sum = static_cast<Sum>(element(call, index));
        while (++index != end) detail::add_to(sum, operation, element(call, index));
        sums[chunk].emplace(std::move(sum));
    }

    static std::size_t next_phase() noexcept { return 0; }

    Sum finish() {
        for (std::optional<Sum>& sum : sums) detail::add_to(total, operation, std::move(*sum));
        return std::move(total);
    }
};

template <class Tag, class Sum, class Operation, class Transform, indexable... Ranges>
constexpr auto check_reduce() {
    if constexpr (!invocable<chunk_function_t<Transform>, reference_t<Ranges>...>) {
        return mistake<Tag, why::the_transform_must_be_const_and_take_an_element_of_each_range, Transform,
                       reference_t<Ranges>...>{};
    } else if constexpr (!accumulates<Operation, Sum, transformed_element_t<Transform, Ranges...>>) {
        return mistake<
            Tag,
            why::the_operation_must_be_const_and_combine_two_of_the_sums_type_to_which_elements_must_convert,
            Operation, Sum, transformed_element_t<Transform, Ranges...>>{};
    } else {
        return no_mistake{};
    }
}

/// The type of the sum, as std::ranges::fold_left finds it. If there is none, check_reduce says why.
template <class Init, class Operation, class Transform, class... Ranges>
struct sum_type : std::type_identity<Init> {};

template <class Init, class Operation, class Transform, class... Ranges>
    requires std::is_convertible_v<
        Init,
        std::decay_t<invoke_result_t<const Operation&, Init, transformed_element_t<Transform, Ranges...>>>>
struct sum_type<Init, Operation, Transform, Ranges...>
    : std::decay<invoke_result_t<const Operation&, Init, transformed_element_t<Transform, Ranges...>>> {};

template <class Tag, class Scheduler, class Init, class... Rest>
using reduce_sender_t = phased_or_refused_t<
    decltype(detail::check_reduce<Tag, typename sum_type<Init, Rest...>::type, Rest...>()), Tag,
    reduce_plan<typename sum_type<Init, Rest...>::type, Rest...>, Scheduler>;

}  // namespace detail

/// `reduce(scheduler, range, init[, operation])` sends `init` combined with all the elements, in order. The
/// sum has the type of `operation(init, element)`, and the operation is `+` by default. Beyond the standard.
struct reduce_t
    : kit::algorithm<reduce_t,
                     why::expected_a_scheduler_a_random_access_range_a_first_value_and_perhaps_an_operation> {
    template <scheduler Scheduler, detail::indexable Range, std::move_constructible Sum,
              std::move_constructible Operation = std::plus<>>
    static detail::reduce_sender_t<reduce_t, Scheduler, Sum, Operation, std::identity, Range> make_sender(
        Scheduler where, Range&& range, Sum init, Operation operation = {}) {
        return {
            {{std::move(where), {std::move(init), std::move(operation), {}, std::forward<Range>(range)}}}};
    }
};
inline constexpr reduce_t reduce{};

/// `transform_reduce(scheduler, range, init, operation, transform)` is `reduce` of `transform(element)`. With
/// two ranges the transform gets an element of each, and by default their products are added. Beyond the
/// standard.
struct transform_reduce_t
    : kit::algorithm<
          transform_reduce_t,
          why::expected_a_scheduler_random_access_ranges_a_first_value_an_operation_and_a_transform> {
    template <scheduler Scheduler, detail::indexable Range, std::move_constructible Sum,
              std::move_constructible Operation, std::move_constructible Transform>
    static detail::reduce_sender_t<transform_reduce_t, Scheduler, Sum, Operation, Transform, Range>
    make_sender(Scheduler where, Range&& range, Sum init, Operation operation, Transform function) {
        return {{{std::move(where),
                  {std::move(init), std::move(operation), std::move(function), std::forward<Range>(range)}}}};
    }

    template <scheduler Scheduler, detail::indexable First, detail::indexable Second,
              std::move_constructible Sum, std::move_constructible Operation,
              std::move_constructible Transform>
    static detail::reduce_sender_t<transform_reduce_t, Scheduler, Sum, Operation, Transform, First, Second>
    make_sender(Scheduler where, First&& first, Second&& second, Sum init, Operation operation,
                Transform function) {
        return {{{std::move(where),
                  {std::move(init), std::move(operation), std::move(function), std::forward<First>(first),
                   std::forward<Second>(second)}}}};
    }

    template <scheduler Scheduler, detail::indexable First, detail::indexable Second,
              std::move_constructible Sum>
    static detail::reduce_sender_t<transform_reduce_t, Scheduler, Sum, std::plus<>, std::multiplies<>, First,
                                   Second>
    make_sender(Scheduler where, First&& first, Second&& second, Sum init) {
        return make_sender(std::move(where), std::forward<First>(first), std::forward<Second>(second),
                           std::move(init), std::plus<>(), std::multiplies<>());
    }
};
inline constexpr transform_reduce_t transform_reduce{};

}  // namespace ex
