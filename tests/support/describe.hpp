// Results as text, so that one comparison checks the channel and every value, and a failure shows both.
#pragma once

#include <exception>
#include <memory>
#include <optional>
#include <string>
#include <system_error>
#include <tuple>
#include <type_traits>
#include <variant>
#include <vector>

#include "support/values.hpp"

namespace test {

/// An exception reads `thrown WHAT`, or `thrown N` for an int, a `counted` or a `fragile`.
inline std::string describe_exception(const std::exception_ptr& error) {
    if (!error) return "null";
    try {
        std::rethrow_exception(error);
    } catch (const std::exception& thrown) {
        return std::string("thrown ") + thrown.what();
    } catch (int thrown) {
        return "thrown " + std::to_string(thrown);
    } catch (const counted& thrown) {
        return "thrown " + std::to_string(thrown.value());
    } catch (const fragile& thrown) {
        return "thrown " + std::to_string(thrown.value());
    } catch (...) {
        return "thrown ?";
    }
}

template <class T, template <class...> class Template>
inline constexpr bool is_a = false;
template <class... Args, template <class...> class Template>
inline constexpr bool is_a<Template<Args...>, Template> = true;

template <class... Values>
std::string describe_all(const Values&... values);

/// `7`, `text`, `(1, 2)` for a tuple, `[1, 2]` for a vector, `none` for an empty optional or pointer;
/// a variant, an optional or a pointer reads as what it holds, and an unknown type as `?`.
template <class T>
std::string describe(const T& value) {
    if constexpr (std::is_same_v<T, bool>) {
        return value ? "true" : "false";
    } else if constexpr (std::is_integral_v<T>) {
        return std::to_string(value);
    } else if constexpr (std::is_convertible_v<const T&, std::string>) {
        return value;
    } else if constexpr (std::is_same_v<T, counted> || std::is_same_v<T, fragile>) {
        return std::to_string(value.value());
    } else if constexpr (std::is_same_v<T, std::exception_ptr>) {
        return describe_exception(value);
    } else if constexpr (std::is_same_v<T, std::error_code>) {
        return "code " + std::to_string(value.value());
    } else if constexpr (is_a<T, std::optional> || is_a<T, std::unique_ptr>) {
        return value ? test::describe(*value) : "none";
    } else if constexpr (is_a<T, std::variant>) {
        return std::visit([](const auto& held) { return test::describe(held); }, value);
    } else if constexpr (is_a<T, std::tuple>) {
        return std::apply([](const auto&... parts) { return test::describe_all(parts...); }, value);
    } else if constexpr (is_a<T, std::vector>) {
        std::string text = "[";
        for (const auto& item : value) text.append(text.size() > 1 ? ", " : "").append(test::describe(item));
        return text + "]";
    } else {
        return "?";
    }
}

template <class... Values>
std::string describe_all(const Values&... values) {
    std::string text = "(";
    [[maybe_unused]] const char* separator = "";
    ((text.append(separator).append(test::describe(values)), separator = ", "), ...);
    return text + ")";
}

}  // namespace test
