// A user's label can hold any bytes. These keep it text in a terminal, in JSON and in a diagram.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace ex::detail {

/// The length of the UTF-8 character that `text` begins with, or 0 if it is not well formed.
inline std::size_t character_length(std::string_view text) noexcept {
    const auto byte = [text](std::size_t at) { return static_cast<unsigned char>(text[at]); };
    const unsigned lead = byte(0);
    if (lead < 0x80) return 1;
    const std::size_t length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
    if (lead < 0xC2 || lead > 0xF4 || text.size() < length) return 0;
    // The second byte's range rules out overlong forms, surrogates and what lies beyond Unicode.
    const unsigned low = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
    const unsigned high = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
    if (byte(1) < low || byte(1) > high) return 0;
    for (std::size_t at = 2; at < length; ++at) {
        if (byte(at) < 0x80 || byte(at) > 0xBF) return 0;
    }
    return length;
}

/// Valid UTF-8 in which `escape(code)` stands for each control character and each of `special`.
template <class Escape>
std::string escaped(std::string_view text, std::string_view special, Escape escape) {
    std::string result;
    while (!text.empty()) {
        const std::size_t length = detail::character_length(text);
        const std::string_view character = text.substr(0, length == 0 ? 1 : length);
        const unsigned last = static_cast<unsigned char>(character.back());
        const bool is_control = length == 1 ? last < 0x20 || last == 0x7F : text[0] == '\xC2' && last < 0xA0;
        if (length == 0) {
            result += "\xEF\xBF\xBD";  // the replacement character
        } else if (is_control || special.find(character) != std::string_view::npos) {
            result += escape(last);
        } else {
            result += character;
        }
        text.remove_prefix(character.size());
    }
    return result;
}

inline std::string two_hex_digits(unsigned code) {
    constexpr std::string_view digits = "0123456789abcdef";
    return {digits[code / 16], digits[code % 16]};
}

inline std::string terminal_text(std::string_view text) {
    return detail::escaped(text, "", [](unsigned code) { return "\\x" + detail::two_hex_digits(code); });
}

/// With its quotes.
inline std::string json_string(std::string_view text) {
    const auto escape = [](unsigned code) -> std::string {
        if (code == '"' || code == '\\') return {'\\', static_cast<char>(code)};
        if (code == '\n') return "\\n";
        if (code == '\t') return "\\t";
        return "\\u00" + detail::two_hex_digits(code);
    };
    return '"' + detail::escaped(text, "\"\\", escape) + '"';
}

/// For the inside of a quoted Mermaid label, where HTML, Markdown, maths and directives would be live.
inline std::string mermaid_text(std::string_view text) {
    return detail::escaped(detail::terminal_text(text), "\"#$%&*:;<>\\`",
                           [](unsigned code) { return '#' + std::to_string(code) + ';'; });
}

}  // namespace ex::detail
