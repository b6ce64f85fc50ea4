// from_range makes a stream of the elements of a range. The stream algorithms do so by themselves.
//
//     auto names = ex::from_range(files) | ex::transform(&file::name);
//
// As with a view, an lvalue range is referred to and must outlive the stream, and an rvalue is kept.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

#include <ex/algorithms/claiming.hpp>
#include <ex/algorithms/just.hpp>
#include <ex/algorithms/then.hpp>
#include <ex/detail/ranges.hpp>
#include <ex/kit/algorithm.hpp>
#include <ex/kit/storage.hpp>
#include <ex/streams/stream.hpp>

namespace ex {

struct from_range_t;

namespace why {
struct expected_a_range_whose_elements_can_be_copied_or_an_rvalue_container;
}  // namespace why

namespace detail {

/// An item that is an element of someone else's range, and not a copy of it.
template <class Element>
struct element_ref {
    explicit element_ref(Element& original) noexcept : element(std::addressof(original)) {}
    Element* element;
};

/// `Range` is an lvalue reference, or the type of a range to keep.
template <class Range, class Item = element_t<Range>>
class range_stream : copyable_as<std::conditional_t<owns_elements<Range>, Item, kit::no_data>> {
    /// An iterator into a range that is kept does not survive a move of the stream. It is found again.
    struct cursor {
        static constexpr bool stays_valid = std::is_reference_v<Range> || !multi_pass<Range>;

        cursor() = default;
        cursor(const cursor& other)
            requires copyable<iterator_t<Range>>
            : position(stays_valid ? other.position : std::nullopt), passed(other.passed) {}
        cursor(cursor&& other) noexcept
            : position(stays_valid ? std::move(other.position) : std::nullopt), passed(other.passed) {}

        std::optional<iterator_t<Range>> position;
        std::size_t passed = 0;
    };

    struct reader {
        range_stream* stream;
        std::optional<Item> operator()() const { return stream->read(); }
    };

public:
    range_stream(std::in_place_t /*tag*/, Range&& range) : range_(std::forward<Range>(range)) {}

    then_sender<reader, claiming_sender<made_t<just_t>>, from_range_t> next() noexcept {
        return {{reader{this}, claiming_sender<made_t<just_t>>{{kit::no_data{}, ex::just()}}}};
    }

private:
    // It moves past an element only when the next is asked for, since that may read a file.
    std::optional<Item> read() {
        auto& position = cursor_.position;
        if (!position) {
            position.emplace(detail::begin_of(range_));
            for (std::size_t index = 0; index < cursor_.passed; ++index) ++*position;
        }
        if (current_is_spent_) {
            ++*position;
            ++cursor_.passed;
            current_is_spent_ = false;
        }
        if (*position == detail::end_of(range_)) return std::nullopt;
        std::optional<Item> item(std::in_place, static_cast<source_t<Range>>(**position));
        current_is_spent_ = true;
        return item;
    }

    Range range_;
    cursor cursor_;
    bool current_is_spent_ = false;
};

template <class Range>
concept readable_range = range<Range> && std::is_constructible_v<Range, Range> &&
                         std::is_constructible_v<element_t<Range>, source_t<Range>>;

/// What a stream algorithm keeps of its source: a reference to an lvalue stream, an rvalue stream itself, or
/// the stream of a range.
template <stream Source>
    requires std::is_constructible_v<Source, Source>
Source as_stream(Source&& source) {
    return std::forward<Source>(source);
}
template <readable_range Source>
    requires(!stream<Source>)
range_stream<Source> as_stream(Source&& source) {
    return {std::in_place, std::forward<Source>(source)};
}

template <class Source>
using stream_for_t = decltype(detail::as_stream(std::declval<Source>()));

}  // namespace detail

/// `from_range(range)` is a stream of the range's elements: moved out of an rvalue container, and otherwise
/// copied. Its next() completes at once, and it does not allocate. Beyond the standard.
struct from_range_t
    : kit::algorithm<from_range_t,
                     why::expected_a_range_whose_elements_can_be_copied_or_an_rvalue_container> {
    template <detail::readable_range Range>
    static detail::range_stream<Range> make_sender(Range&& range) {
        return {std::in_place, std::forward<Range>(range)};
    }
};
inline constexpr from_range_t from_range{};

}  // namespace ex
