// What as_result sends.
#pragma once

#include <exception>
#include <type_traits>
#include <utility>
#include <variant>

#include <ex/core/completions.hpp>
#include <ex/core/stopped_error.hpp>
#include <ex/detail/exceptions.hpp>

namespace ex {
namespace detail {

template <class Error>
[[noreturn]] void throw_error([[maybe_unused]] const Error& error) {
    if constexpr (std::is_copy_constructible_v<Error>) {
        std::rethrow_exception(detail::as_exception_ptr(error));
    } else {
        detail::throw_exception(std::bad_variant_access());
    }
}

template <class... Errors>
[[noreturn]] void throw_error(const std::variant<Errors...>& errors) {
    std::visit([](const auto& error) { detail::throw_error(error); }, errors);
    std::terminate();  // not reached
}

}  // namespace detail

/// How a sender has ended: with a `T`, with an `Error`, or stopped. For a sender with several types of error,
/// `Error` is a std::variant of them. Beyond the standard.
template <class T = void, class Error = std::exception_ptr>
class result {
    using stored = std::conditional_t<std::is_void_v<T>, std::monostate, T>;

public:
    /// A result is built as a receiver is completed: from a channel, and its arguments.
    template <class... Values>
    explicit result(set_value_t /*channel*/, Values&&... values)
        : held_(std::in_place_index<1>, std::forward<Values>(values)...) {}
    template <class Source>
    result(set_error_t /*channel*/, Source&& error)
        : held_(std::in_place_index<2>, std::forward<Source>(error)) {}
    explicit result(set_stopped_t /*channel*/) noexcept {}

    [[nodiscard]] bool has_value() const noexcept { return held_.index() == 1; }
    [[nodiscard]] bool has_error() const noexcept { return held_.index() == 2; }
    [[nodiscard]] bool is_stopped() const noexcept { return held_.index() == 0; }

    /// If there is no value, these throw the error as co_await would, or stopped_error.
    std::add_lvalue_reference_t<T> value() & {
        return static_cast<std::add_lvalue_reference_t<T>>(value_in(held_));
    }
    std::add_lvalue_reference_t<const T> value() const& {
        return static_cast<std::add_lvalue_reference_t<const T>>(value_in(held_));
    }
    T value() && { return static_cast<T>(std::move(value_in(held_))); }

    /// These terminate if there is no error.
    Error& error() & noexcept { return error_in(held_); }
    const Error& error() const& noexcept { return error_in(held_); }
    Error error() && { return std::move(error_in(held_)); }

private:
    template <class Held>
    static auto& value_in(Held& held) {
        if (auto* const found = std::get_if<1>(&held)) return *found;
        if (const Error* const failure = std::get_if<2>(&held)) detail::throw_error(*failure);
        detail::throw_exception(stopped_error());
    }

    template <class Held>
    static auto& error_in(Held& held) noexcept {
        if (auto* const found = std::get_if<2>(&held)) return *found;
        detail::terminate_because("error() was called on a result that has a value or is stopped");
    }

    std::variant<std::monostate, stored, Error> held_;
};

}  // namespace ex
