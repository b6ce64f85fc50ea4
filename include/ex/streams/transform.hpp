// transform is `then` for each item of a stream.
//
//     lines | ex::transform(parse)
#pragma once

#include <optional>
#include <type_traits>
#include <utility>

#include <ex/algorithms/then.hpp>
#include <ex/core/errors/refused_sender.hpp>
#include <ex/kit/algorithm.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/user_code.hpp>
#include <ex/streams/from_range.hpp>

namespace ex {

struct transform_t;

namespace why {
struct expected_a_stream_or_a_range_and_then_a_function;
struct the_function_must_return_the_new_item_so_for_no_result_use_for_each;
}  // namespace why

namespace detail {

/// Applies the function inside the optional.
template <class Function>
struct for_item {
    Function* function;

    template <class Item, class Passed = passed_item_t<Function, Item>,
              class Result = std::decay_t<invoke_result_t<Function&, Passed>>>
        requires(!std::is_void_v<Result>)
    std::optional<Result> operator()(std::optional<Item> item) const {
        if (!item) return std::nullopt;
        return std::optional<Result>(std::in_place, kit::invoke(*function, static_cast<Passed>(*item)));
    }
};

template <class Stream, class Function, class Item = item_of_t<kit::signatures_t<next_sender_t<Stream>>>>
using transformed_item_t = invoke_result_t<Function&, passed_item_t<Function, Item>>;

template <class Stream, class Function>
concept gives_no_item = std::is_void_v<transformed_item_t<Stream, Function>>;

template <class Stream, class Function>
struct transform_stream {
    Stream source;
    Function function;

    void stop_reading_ahead() noexcept
        requires reads_ahead<Stream>
    {
        source.stop_reading_ahead();
    }

    then_sender<for_item<Function>, next_sender_t<Stream>, transform_t> next() {
        return {{{std::addressof(function)}, source.next()}};
    }

    refused_sender<mistake<
        transform_t, why::the_function_must_return_the_new_item_so_for_no_result_use_for_each, Function>>
    next()
        requires gives_no_item<Stream, Function>;
};

}  // namespace detail

/// `transform(stream, f)` is a stream of `f(item)`. An exception from `f` is the error of that next(). As
/// with filter and take, the source may be a range, an lvalue source is referred to, and nothing is
/// allocated. Beyond the standard.
struct transform_t : kit::algorithm<transform_t, why::expected_a_stream_or_a_range_and_then_a_function> {
    template <class Source, kit::storable Function>
    static detail::transform_stream<detail::stream_for_t<Source>, std::decay_t<Function>> make_sender(
        Source&& source, Function&& function) {
        return {detail::as_stream(std::forward<Source>(source)), std::forward<Function>(function)};
    }

    template <kit::storable Function>
    static detail::stream_closure<transform_t, std::decay_t<Function>> make_sender(Function&& function) {
        return {kit::make_pack(std::forward<Function>(function))};
    }
};
inline constexpr transform_t transform{};

}  // namespace ex
