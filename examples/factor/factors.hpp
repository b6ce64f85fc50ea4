// The plain C++ of the factor program. It knows nothing of ex.
#pragma once

#include <charconv>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>

/// Throws std::invalid_argument unless the text is a number that has prime factors and fits in 64 bits.
inline std::uint64_t parse_number(std::string_view text) {
    std::uint64_t number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error == std::errc::result_out_of_range) throw std::invalid_argument("too large for 64 bits");
    if (error != std::errc() || end != text.data() + text.size()) throw std::invalid_argument("not a number");
    if (number < 2) throw std::invalid_argument("less than 2");
    return number;
}

/// Finds prime factors by trying one divisor after another. A large prime takes many seconds.
class factor_search {
public:
    explicit factor_search(std::uint64_t number) : rest_(number) {}

    [[nodiscard]] bool is_done() const { return divisor_ > rest_ / divisor_; }

    /// Searches for about a millisecond.
    void advance() {
        for (int tries = 0; tries != 100'000 && !is_done(); ++tries) {
            if (rest_ % divisor_ != 0) {
                ++divisor_;
            } else {
                found_.append(std::to_string(divisor_)).append(" x ");
                rest_ /= divisor_;
            }
        }
    }

    /// Such as "2 x 3 x 7".
    [[nodiscard]] std::string result() const { return found_ + std::to_string(rest_); }

private:
    std::uint64_t rest_;
    std::uint64_t divisor_ = 2;
    std::string found_;
};
