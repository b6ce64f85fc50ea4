// What when_all_range keeps and what it sends. when_all_range.hpp has what it does.
#pragma once

#include <cstddef>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include <ex/detail/config.hpp>
#include <ex/detail/ranges.hpp>
#include <ex/kit/child_env.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/kit/stored_completion.hpp>

namespace ex {

struct when_all_range_t;

namespace why {
struct the_senders_send_values_of_several_kinds_so_make_them_agree_or_use_into_variant;
struct the_senders_values_cannot_be_assigned_to_the_elements_of_the_second_argument;
}  // namespace why

namespace detail {

/// The data of the sender. `Vector` is a vector of senders. `Results` is a span, or no_data if the values are
/// to be sent.
template <class Vector, class Results>
struct range_data : Vector, copyable_as<typename Vector::value_type> {
    EX_NO_UNIQUE_ADDRESS Results results;
};

template <class Set, class Results>
auto when_all_range_signatures() {
    if constexpr (!is_signature_set<Set>) {
        return Set{};
    } else if constexpr (kit::count_of<set_value_t, Set> > 1) {
        return mistake<when_all_range_t,
                       why::the_senders_send_values_of_several_kinds_so_make_them_agree_or_use_into_variant,
                       kit::only_t<set_value_t, Set>>{};
    } else if constexpr (std::is_same_v<Results, no_data> && std::is_void_v<single_value_t<Set>>) {
        return kit::merge_t<completion_signatures<set_value_t()>, Set>{};
    } else if constexpr (std::is_same_v<Results, no_data>) {
        return kit::merge_t<completion_signatures<set_value_t(std::vector<single_value_t<Set>>)>,
                            kit::without_t<set_value_t, Set>, kit::exception_unless<false>>{};
    } else if constexpr (std::is_assignable_v<typename Results::reference, single_value_t<Set>>) {
        return kit::merge_t<completion_signatures<set_value_t()>, kit::without_t<set_value_t, Set>,
                            kit::exception_unless<false>>{};
    } else {
        return mistake<when_all_range_t,
                       why::the_senders_values_cannot_be_assigned_to_the_elements_of_the_second_argument,
                       kit::only_t<set_value_t, Set>, typename Results::element_type>{};
    }
}

template <class Child, class... Env>
using range_child_signatures_t =
    kit::stored_signatures_t<when_all_range_t, kit::signatures_t<Child, kit::stoppable_env_t<Env>...>>;

template <class Child, class Results, class... Env>
using when_all_range_signatures_t =
    decltype(detail::when_all_range_signatures<range_child_signatures_t<Child, Env...>, Results>());

/// These two collect the `Value` of each child, which `take(child)` gives.
template <class Value, class Children, class Take>
EX_HOT std::vector<Value> collect_results(no_data /*results*/, Children&& children, Take take) {
    std::vector<Value> values;
    values.reserve(children.size());
    for (auto& each : children) values.push_back(take(each));
    return values;
}

template <class Value, class Element, class Children, class Take>
EX_HOT void collect_results(std::span<Element> results, Children&& children, Take take) {
    std::size_t index = 0;
    for (auto& each : children) results[index++] = take(each);
}

}  // namespace detail
}  // namespace ex
