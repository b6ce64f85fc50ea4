// Reading the command line of a program whose options each take one value.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "../factorise.hpp"

struct usage_error : std::runtime_error {
    using runtime_error::runtime_error;
};

class arguments {
public:
    arguments(int count, char** words) {
        for (int index = 1; index < count; ++index) {
            std::string word = words[index];
            if (!word.starts_with("--")) {
                plain_.push_back(std::move(word));
            } else if (++index == count) {
                throw usage_error(word + " needs a value");
            } else {
                options_[word] = words[index];
            }
        }
    }

    std::optional<std::string> take_text(const std::string& option) {
        auto found = options_.extract(option);
        return found ? std::optional(std::move(found.mapped())) : std::nullopt;
    }

    int take_number(const std::string& option, int preset, int least, int most) {
        const std::optional<std::string> text = take_text(option);
        if (!text) return preset;
        const std::optional<std::uint64_t> number = parse(*text, static_cast<std::uint64_t>(most));
        if (!number || std::cmp_less(*number, least)) {
            throw usage_error(option + " needs a number from " + std::to_string(least) + " to " +
                              std::to_string(most));
        }
        return static_cast<int>(*number);
    }

    /// The words that are no options. Call it last: an option that has not been taken is an error.
    [[nodiscard]] const std::vector<std::string>& rest(std::size_t expected) const {
        if (!options_.empty()) throw usage_error("there is no option " + options_.begin()->first);
        if (plain_.size() != expected) throw usage_error("the number of arguments is wrong");
        return plain_;
    }

private:
    std::map<std::string, std::string> options_;
    std::vector<std::string> plain_;
};
