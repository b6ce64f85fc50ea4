// Turns the compiler's spelling of a type into a name for people.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include <ex/core/completions.hpp>
#include <ex/core/observer.hpp>
#include <ex/detail/spelling.hpp>

namespace ex::detail {

/// It only appends, because g++ 12 at -O3 warns falsely about string::replace and string::insert.
inline void replace_all(std::string& text, std::string_view from, std::string_view to) {
    std::string result;
    std::string_view rest = text;
    for (std::size_t at = rest.find(from); at != std::string_view::npos; at = rest.find(from)) {
        result.append(rest.substr(0, at)).append(to);
        rest.remove_prefix(at + from.size());
    }
    text = result.append(rest);
}

/// The type in what spelled() returned, tidied up.
inline std::string type_in(std::string_view signature) {
    std::string type(detail::type_within(signature));
    if (!signature.ends_with(']')) {
        for (const char* keyword : {"struct ", "class ", "enum "}) detail::replace_all(type, keyword, "");
    }
    for (const char* noise :
         {"__cxx11::", "__1::", "__exception_ptr::", "{anonymous}::", "(anonymous namespace)::"}) {
        detail::replace_all(type, noise, "");
    }
    detail::replace_all(type, "basic_string<char>", "string");
    detail::replace_all(type, " >", ">");
    detail::replace_all(type, " &", "&");
    detail::replace_all(type, " *", "*");
    return type;
}

/// `ex::then_t` is "then", `ex::channel<int>::next_sender` is "channel::next", `app::fetch<int>` is "fetch".
inline std::string sender_name(std::string_view signature) {
    std::string letters;
    int depth = 0;
    for (const char letter : detail::type_in(signature)) {
        if (letter == '<' || letter == '(') ++depth;
        if (depth == 0) letters += letter;
        if ((letter == '>' || letter == ')') && depth > 0) --depth;
    }
    std::string_view name = letters;
    if (!name.starts_with("ex::")) {
        if (name.ends_with("_t")) name.remove_suffix(2);  // It is the tag of a user's algorithm.
        return std::string(name.substr(name.rfind(':') + 1));
    }
    name.remove_prefix(std::string_view(name.starts_with("ex::detail::") ? "ex::detail::" : "ex::").size());
    for (const std::string_view suffix : {"_t", "_sender", "::sender"}) {
        if (name.ends_with(suffix) && name != "any_sender") name.remove_suffix(suffix.size());
    }
    return std::string(name == "proxy" || name == "run_loop" ? "schedule" : name);  // senders of schedulers
}

/// "value(int, char)", "error(std::exception_ptr)" or "stopped".
template <class Channel, class... Args>
std::string completion_text(Channel (* /*signature*/)(Args...)) {
    if constexpr (std::is_same_v<Channel, set_stopped_t>) {
        return "stopped";
    } else {
        std::string arguments;
        (arguments.append(arguments.empty() ? "" : ", ").append(detail::type_in(detail::spelled<Args>())),
         ...);
        return (std::is_same_v<Channel, set_value_t> ? "value(" : "error(") + arguments + ')';
    }
}

/// What traces and trees call an operation: the user's label, if it has one.
inline std::string step_name(const step_origin& origin, const std::string& label) {
    if (!label.empty()) return label;
    return std::string(origin.awaited ? "co_await " : "").append(detail::sender_name(origin.spelling));
}

/// A function's name with no template arguments, or nothing for a lambda.
inline std::string_view function_name(std::string_view function) noexcept {
    return function.starts_with("operator") ? std::string_view() : function.substr(0, function.find('<'));
}

/// "main.cpp:12 in parse", or nothing if the line is not known.
inline std::string line_name(const source_line& where) {
    if (where.file == nullptr) return {};
    std::string_view file = where.file;
    file.remove_prefix(file.find_last_of("/\\") + 1);
    std::string text = std::string(file) + ':' + std::to_string(where.line);
    const std::string_view function = detail::function_name(where.function);
    if (!function.empty()) text.append(" in ").append(function);
    return text;
}

}  // namespace ex::detail
