// Draws a tree as lines of text.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace ex::detail {

/// A node of a tree that is listed parents first.
struct outline_line {
    std::size_t depth;
    std::string text;
};

inline bool has_later_sibling(const std::vector<outline_line>& lines, std::size_t index) noexcept {
    std::size_t next = index + 1;
    while (next < lines.size() && lines[next].depth > lines[index].depth) ++next;
    return next < lines.size() && lines[next].depth == lines[index].depth;
}

inline std::string draw_outline(const std::vector<outline_line>& lines) {
    constexpr std::size_t indent = 3;
    std::string drawing;
    std::string margin;  // a bar for each ancestor that has children still to come
    for (std::size_t index = 0; index < lines.size(); ++index) {
        if (lines[index].depth != 0) {
            const bool more = detail::has_later_sibling(lines, index);
            margin.resize((lines[index].depth - 1) * indent);
            drawing.append(margin).append(more ? "|- " : "`- ");
            margin += more ? "|  " : "   ";
        }
        drawing.append(lines[index].text).append("\n");
    }
    return drawing;
}

}  // namespace ex::detail
