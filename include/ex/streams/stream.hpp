// A stream is a source of many values: its next() is a sender of a std::optional, which is empty at the end.
//
//     while (std::optional<line> item = co_await lines.next()) { ... }
//
// Nothing is produced until it is asked for, which is all there is to back-pressure. Wait for one next()
// to complete before starting another, unless the stream says otherwise, and do not move a stream meanwhile.
#pragma once

#include <optional>
#include <type_traits>
#include <utility>

#include <ex/detail/invoke.hpp>
#include <ex/kit/algorithm.hpp>
#include <ex/kit/consumer.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/kit/storage.hpp>

namespace ex {
namespace why {
struct the_next_of_a_stream_must_send_one_std_optional;
struct the_left_side_of_the_pipe_is_neither_a_stream_nor_a_range;
}  // namespace why

namespace detail {

template <class Stream>
using next_sender_t = decltype(std::declval<Stream&>().next());

template <class Value>
struct optional_item {};
template <class Item>
struct optional_item<std::optional<Item>> : std::type_identity<Item> {};

/// The type of the items of a stream whose next() has the signatures `Set`.
template <class Set>
using item_of_t = typename optional_item<single_value_t<Set>>::type;

template <class Set>
concept sends_items = !is_signature_set<Set> || requires { typename item_of_t<Set>; };

/// The signatures of a stream's next() in an environment, or a mistake if they are not a stream's.
template <class Tag, class Stream, class... Env>
using next_signatures_t =
    std::conditional_t<sends_items<kit::signatures_t<next_sender_t<Stream>, Env...>>,
                       kit::signatures_t<next_sender_t<Stream>, Env...>,
                       mistake<Tag, why::the_next_of_a_stream_must_send_one_std_optional, Stream>>;

}  // namespace detail

/// Anything whose `next()` is a sender of a `std::optional`, empty at the end. Beyond the standard.
template <class Stream>
concept stream = sender<detail::next_sender_t<Stream>> &&
                 detail::sends_items<kit::signatures_t<detail::next_sender_t<Stream>>>;

namespace detail {

/// A stream that has taken items which nobody has asked for yet, and is not a reference to someone else's.
/// After its stop_reading_ahead(), next() gives those items and then reports the stop, with no need for a
/// stop token.
template <class Stream>
concept reads_ahead =
    !std::is_reference_v<Stream> && requires(Stream& source) { source.stop_reading_ahead(); };

/// An item goes to the user's function as an rvalue, unless that takes only lvalues.
template <class Function, class Item>
using passed_item_t = std::conditional_t<invocable<Function&, Item>, Item&&, Item&>;

/// A stream algorithm with all its arguments but the stream: what `take(3)` returns.
template <class Algorithm, class... Args>
struct [[nodiscard]] stream_closure {
    kit::pack<Args...> args;

    template <class Source>
    [[nodiscard]] friend auto operator|(Source&& source, stream_closure closure) {
        if constexpr (!makes<Algorithm, Source, Args...>) {
            return mistake<Algorithm, why::the_left_side_of_the_pipe_is_neither_a_stream_nor_a_range,
                           Source>::please_fix;
        } else if constexpr (kit::is_mistake<kit::signatures_t<made_t<Algorithm, Source, Args...>>>) {
            return kit::signatures_t<made_t<Algorithm, Source, Args...>>::please_fix;
        } else {
            return closure.args.apply([&](Args&... each) {
                return Algorithm::make_sender(std::forward<Source>(source), std::move(each)...);
            });
        }
    }
};

}  // namespace detail
}  // namespace ex
