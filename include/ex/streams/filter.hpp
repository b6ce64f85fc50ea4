// filter and take: the streams that pass on some of another's items.
//
//     ex::interval(1s) | ex::filter(is_even) | ex::take(3)   // 0, 2, 4
#pragma once

#include <concepts>
#include <optional>
#include <type_traits>
#include <utility>

#include <ex/flow/loop.hpp>
#include <ex/kit/algorithm.hpp>
#include <ex/kit/sender_base.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/user_code.hpp>
#include <ex/streams/transform.hpp>

namespace ex {

struct filter_t;
struct take_t;

namespace why {
struct the_predicate_must_take_the_streams_item_as_const_and_return_bool;
struct expected_a_stream_or_a_range_and_then_a_count;
}  // namespace why

namespace detail {

template <class Rule, class Item>
concept accepts_items = requires(Rule& rule, const Item& item) { rule.accepts(item); };

/// Asks `Stream` for items until `Rule` is content. It is its own loop plan.
template <class Tag, class Stream, class Rule>
struct [[nodiscard]] select_sender : with_value_tuple<kit::signatures_t<next_sender_t<Stream>>> {
    using sender_concept = sender_tag;
    using channel = set_value_t;
    template <class... Env>
    static constexpr bool nothrow = false;
    static constexpr bool rounds_give_result = true;
    template <class... Env>
    using of_source = next_signatures_t<Tag, Stream, forwarding_env_t<Env>...>;
    static constexpr bool completes_where_started = kit::completes_where_started<next_sender_t<Stream>>;

    EX_NO_UNIQUE_ADDRESS Tag tag;
    struct parts {
        Stream* source;
        Rule* rule;
    } data;

    next_sender_t<Stream> next_round() const { return data.source->next(); }
    bool is_over() const noexcept { return data.rule->is_over(); }

    template <class Item>
    bool is_last(const std::optional<Item>& item) const {
        return !item || data.rule->accepts(*item);
    }

    template <class Self, class... Env>
    static consteval auto get_completion_signatures() {
        if constexpr (!is_signature_set<of_source<Env...>>) {
            return of_source<Env...>{};
        } else if constexpr (!accepts_items<Rule, item_of_t<of_source<Env...>>>) {
            return mistake<Tag, why::the_predicate_must_take_the_streams_item_as_const_and_return_bool, Rule,
                           item_of_t<of_source<Env...>>>{};
        } else {
            return loop_signatures_t<select_sender, single_value_t<of_source<Env...>>, Env...>{};
        }
    }

    template <receiver Receiver>
    auto connect(Receiver receiver) const noexcept {
        using result = single_value_t<of_source<env_of_t<Receiver>>>;
        return loop_operation<select_sender, result, Receiver>(*this, receiver);
    }
};

template <class Tag, class Stream, class Rule>
struct select_stream {
    Stream source;
    Rule rule;

    void stop_reading_ahead() noexcept
        requires reads_ahead<Stream>
    {
        source.stop_reading_ahead();
    }

    select_sender<Tag, std::remove_reference_t<Stream>, Rule> next() noexcept {
        return {{}, {}, {std::addressof(source), &rule}};
    }
};

template <class Predicate>
struct matching {
    Predicate predicate;

    static bool is_over() noexcept { return false; }

    template <class Item>
        requires std::is_constructible_v<bool, invoke_result_t<Predicate&, const Item&>>
    bool accepts(const Item& item) {
        return static_cast<bool>(kit::invoke(predicate, item));
    }
};

struct first_few {
    unsigned long long left;

    template <std::integral Count>
    explicit first_few(Count count) noexcept : left(count > 0 ? static_cast<unsigned long long>(count) : 0) {}

    [[nodiscard]] bool is_over() const noexcept { return left == 0; }

    template <class Item>
    bool accepts(const Item& /*item*/) noexcept {
        --left;
        return true;
    }
};

}  // namespace detail

/// `filter(stream, predicate)` is a stream of the items for which the predicate is true. Any number can be
/// skipped, on a flat stack and with a look at the stop token before each. Beyond the standard.
struct filter_t : kit::algorithm<filter_t, why::expected_a_stream_or_a_range_and_then_a_function> {
    template <class Source, kit::storable Predicate>
    static detail::select_stream<filter_t, detail::stream_for_t<Source>,
                                 detail::matching<std::decay_t<Predicate>>>
    make_sender(Source&& source, Predicate&& predicate) {
        return {detail::as_stream(std::forward<Source>(source)), {std::forward<Predicate>(predicate)}};
    }

    template <kit::storable Predicate>
    static detail::stream_closure<filter_t, std::decay_t<Predicate>> make_sender(Predicate&& predicate) {
        return {kit::make_pack(std::forward<Predicate>(predicate))};
    }
};
inline constexpr filter_t filter{};

/// `take(stream, count)` ends after `count` items, without asking the stream for one more. Beyond the
/// standard.
struct take_t : kit::algorithm<take_t, why::expected_a_stream_or_a_range_and_then_a_count> {
    template <class Source, std::integral Count>
    static detail::select_stream<take_t, detail::stream_for_t<Source>, detail::first_few> make_sender(
        Source&& source, Count count) {
        return {detail::as_stream(std::forward<Source>(source)), detail::first_few(count)};
    }

    template <std::integral Count>
    static detail::stream_closure<take_t, Count> make_sender(Count count) noexcept {
        return {{{count}}};
    }
};
inline constexpr take_t take{};

}  // namespace ex
