// What for_each passes to its function, and what it sends. for_each.hpp has what it does.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include <ex/core/errors/dropped_sender.hpp>
#include <ex/kit/child_env.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/kit/stored_completion.hpp>
#include <ex/kit/user_code.hpp>
#include <ex/streams/from_range.hpp>

namespace ex {

struct for_each_t;

namespace why {
struct expected_a_range_or_a_stream_then_a_limit_and_then_a_function;
struct the_function_cannot_be_called_with_an_item_of_this_type;
struct the_function_must_return_a_sender_did_you_mean_bulk_or_to_return_just;
}  // namespace why

namespace detail {

template <class Stream, class Function>
struct for_each_data {
    Stream source;
    std::size_t max_in_flight;
    Function function;
};

/// The elements stay where they are, so the function can be given the originals.
template <class Source>
concept lends_elements = !stream<Source> && range<Source> && multi_pass<Source> && !owns_elements<Source> &&
                         std::is_lvalue_reference_v<reference_t<Source>>;

template <lends_elements Source>
range_stream<Source, element_ref<std::remove_reference_t<reference_t<Source>>>> items_of(Source&& source) {
    return {std::in_place, std::forward<Source>(source)};
}
template <class Source>
    requires(!lends_elements<Source>)
stream_for_t<Source> items_of(Source&& source) {
    return detail::as_stream(std::forward<Source>(source));
}

template <class Source>
using items_for_t = decltype(detail::items_of(std::declval<Source>()));

template <class Item>
struct argument_of {
    template <class Function>
    static passed_item_t<Function, Item> from(Item& item) noexcept {
        return static_cast<passed_item_t<Function, Item>>(item);
    }
};
template <class Element>
struct argument_of<element_ref<Element>> {
    template <class Function>
    static Element& from(element_ref<Element>& item) noexcept {
        return *item.element;
    }
};

template <class Function, class Item>
using argument_t = decltype(argument_of<Item>::template from<Function>(std::declval<Item&>()));

template <class Function, class Item>
using work_for_t = invoke_result_t<Function&, argument_t<Function, Item>>;

template <class Function, class Item>
work_for_t<Function, Item> call_with_item(Function& function, Item& item) {
    return kit::invoke(function, argument_of<Item>::template from<Function>(item));
}

template <class Function, class NextSignatures, class... InnerEnv>
auto for_each_signatures() {
    if constexpr (!is_signature_set<NextSignatures>) {
        return NextSignatures{};
    } else if constexpr (!requires { typename work_for_t<Function, item_of_t<NextSignatures>>; }) {
        return mistake<for_each_t, why::the_function_cannot_be_called_with_an_item_of_this_type, Function,
                       argument_t<Function, item_of_t<NextSignatures>>>{};
    } else if constexpr (!sender<work_for_t<Function, item_of_t<NextSignatures>>>) {
        return mistake<for_each_t, why::the_function_must_return_a_sender_did_you_mean_bulk_or_to_return_just,
                       work_for_t<Function, item_of_t<NextSignatures>>>{};
    } else {
        using of_work = kit::signatures_t<work_for_t<Function, item_of_t<NextSignatures>>, InnerEnv...>;
        using errors = kit::merge_t<kit::only_t<set_error_t, NextSignatures>,
                                    errors_without_values_t<for_each_t, of_work>>;
        return kit::merge_t<all_channels<set_value_t()>, kit::stored_signatures_t<for_each_t, errors>>{};
    }
}

template <class Stream, class Function, class... Env>
using for_each_signatures_t =
    decltype(detail::for_each_signatures<Function,
                                         next_signatures_t<for_each_t, Stream, kit::stoppable_env_t<Env>...>,
                                         kit::stoppable_env_t<Env>...>());

}  // namespace detail
}  // namespace ex
