// concurrent_transform runs a sender for several items of a stream at once, and keeps the results in order.
//
//     lines | ex::concurrent_transform(scope, 8, [&](line& text) { return ex::starts_on(cpu, parse(text)); })
//
// It is a for_each whose items hand over their results in order. An item keeps its lane until it has, so a
// slow one holds back the source and nothing piles up. A failure waits its turn too.
#pragma once

#include <concepts>
#include <cstddef>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

#include <ex/algorithms/call_sender.hpp>
#include <ex/algorithms/just.hpp>
#include <ex/algorithms/let.hpp>
#include <ex/algorithms/then.hpp>
#include <ex/algorithms/upon.hpp>
#include <ex/core/errors/refused_sender.hpp>
#include <ex/detail/exceptions.hpp>
#include <ex/kit/algorithm.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/kit/user_code.hpp>
#include <ex/streams/for_each.hpp>
#include <ex/streams/spawned_stream.hpp>
#include <ex/sync/in_order.hpp>
#include <ex/sync/mutex.hpp>

namespace ex {

struct concurrent_transform_t;

namespace why {
struct expected_a_stream_or_a_range_then_a_nursery_a_limit_and_a_function;
struct the_function_must_return_a_sender_of_one_result_such_as_schedule_and_then;
}  // namespace why

namespace detail {

/// for_each destroys this last, when the result has been handed over or the failure noted.
template <class Item>
struct item_with_turn {
    explicit item_with_turn(Item&& given) : item(std::move(given)) {}

    Item item;
    ex::mutex::guard turn;
};

/// A stream whose failure reads as its end, so that the items before it are not cancelled. `out` is told.
template <class Stream, class Item, class Result>
struct ending_quietly {
    Stream source;
    spawned_stream_state<Result>* out;

    void stop_reading_ahead() noexcept
        requires reads_ahead<Stream>
    {
        source.stop_reading_ahead();
    }

    auto next() {
        using result = std::optional<item_with_turn<Item>>;
        const auto add_turn = [](std::optional<Item> item) {
            return item ? result(std::in_place, std::move(*item)) : result();
        };
        const auto cut_short = [state = out](auto&&... error) noexcept {
            ((state->error = erased_error::from(std::forward<decltype(error)>(error))), ...);
            state->is_cut_short = true;
            return result();
        };
        return source.next() | ex::then(add_turn) | ex::upon_error(cut_short) | ex::upon_stopped(cut_short);
    }
};

template <class Function, class Item, class Result>
struct transform_in_order {
    Function function;
    spawned_stream_state<Result>* out;
    std::unique_ptr<order_line> line = std::make_unique<order_line>();

    auto operator()(item_with_turn<Item>& own) {
        const auto call = [this, &own] { return detail::call_with_item(function, own.item); };
        using work = call_sender_t<concurrent_transform_t, std::remove_const_t<decltype(call)>>;
        return in_order_sender<work>{{order_ticket{line.get(), &own.turn}, work{{call, ex::just()}}}} |
               ex::let_value(
                   [state = out](auto&... values) { return state->items.add(Result(std::move(values)...)); });
    }
};

/// Its return type is that of concurrent_transform.
template <class Function, class Item>
auto concurrent_transform_result() {
    using no_result =
        mistake<concurrent_transform_t,
                why::the_function_must_return_a_sender_of_one_result_such_as_schedule_and_then, Function>;
    if constexpr (!requires { typename work_for_t<Function, Item>; }) {
        return std::type_identity<refused_sender<
            mistake<concurrent_transform_t, why::the_function_cannot_be_called_with_an_item_of_this_type,
                    Function, Item>>>{};
    } else if constexpr (!sender<work_for_t<Function, Item>>) {
        return std::type_identity<refused_sender<no_result>>{};
    } else {
        using sent = kit::signatures_t<work_for_t<Function, Item>, spawned_env>;
        if constexpr (kit::is_mistake<sent>) {
            return std::type_identity<refused_sender<sent>>{};
        } else if constexpr (!requires { requires !std::is_void_v<single_value_t<sent>>; }) {
            return std::type_identity<refused_sender<no_result>>{};
        } else {
            return std::type_identity<spawned_stream<single_value_t<sent>>>{};
        }
    }
}

}  // namespace detail

/// `concurrent_transform(source, scope, max_in_flight, f)` starts running the sender `f(item)` for the items
/// of the source, in the nursery, and returns a spawned_stream of the results in the order of the items. `f`
/// is called as by for_each. Throws std::invalid_argument for a limit below 1. Beyond the standard.
struct concurrent_transform_t
    : kit::algorithm<concurrent_transform_t,
                     why::expected_a_stream_or_a_range_then_a_nursery_a_limit_and_a_function> {
    template <class Source, std::integral Count, kit::storable Function,
              class Item = detail::spawned_item_t<Source>>
    static typename decltype(detail::concurrent_transform_result<std::decay_t<Function>, Item>())::type
    make_sender(Source&& source, const nursery& scope, Count max_in_flight, Function&& function) {
        const std::size_t limit = detail::count_of_at_least(
            1, max_in_flight, "ex::concurrent_transform: max_in_flight must be at least 1");
        return {scope, [&]<class Result>(detail::spawned_stream_state<Result>& out) {
                    using items = detail::ending_quietly<detail::stream_for_t<Source>, Item, Result>;
                    using each = detail::transform_in_order<std::decay_t<Function>, Item, Result>;
                    return ex::for_each(items{detail::as_stream(std::forward<Source>(source)), &out}, limit,
                                        each{std::forward<Function>(function), &out});
                }};
    }

    template <std::integral Count, kit::storable Function>
    static detail::stream_closure<concurrent_transform_t, nursery, Count, std::decay_t<Function>> make_sender(
        const nursery& scope, Count max_in_flight, Function&& function) {
        return {kit::make_pack(scope, max_in_flight, std::forward<Function>(function))};
    }
};
inline constexpr concurrent_transform_t concurrent_transform{};

}  // namespace ex
