// The work of tcp_server.cpp: one request line in, one reply line out.
#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>

inline constexpr std::uint64_t largest_number = 1'000'000'000'000;

inline std::optional<std::uint64_t> parse(std::string_view text, std::uint64_t largest) {
    std::uint64_t number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error != std::errc() || end != text.data() + text.size() || number > largest) return std::nullopt;
    return number;
}

inline std::string reply_to(std::string_view line) {
    while (line.ends_with('\n') || line.ends_with('\r')) line.remove_suffix(1);
    const std::optional<std::uint64_t> number = parse(line, largest_number);
    if (!number) return "error: expected a number up to " + std::to_string(largest_number) + '\n';
    std::string reply = std::to_string(*number) + ':';
    std::uint64_t rest = *number;
    for (std::uint64_t factor = 2; factor * factor <= rest; ++factor) {
        for (; rest % factor == 0; rest /= factor) reply.append(" ").append(std::to_string(factor));
    }
    if (rest > 1) reply.append(" ").append(std::to_string(rest));
    return reply + '\n';
}
