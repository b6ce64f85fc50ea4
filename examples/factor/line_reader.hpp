// Reads the lines of a text file, with plain C++.
#pragma once

#include <cstddef>
#include <fstream>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

class line_reader {
public:
    static constexpr std::size_t longest_line = 1000;

    explicit line_reader(std::string path) : path_(std::move(path)), file_(path_, std::ios::binary) {
        if (!file_) throw std::runtime_error(path_ + ": cannot be opened");
    }

    /// The next line that is not blank, with no spaces around it, or nothing at the end. It blocks its
    /// thread.
    std::optional<std::string> read() {
        char buffer[longest_line + 1];
        for (++number_; file_.getline(buffer, sizeof(buffer)); ++number_) {
            std::string_view line(buffer, static_cast<std::size_t>(file_.gcount() - (file_.eof() ? 0 : 1)));
            if (line.find('\0') != std::string_view::npos)
                fail("has a zero byte, so the file is not UTF-8 text");
            if (number_ == 1 && line.starts_with("\xEF\xBB\xBF")) line.remove_prefix(3);  // a byte order mark
            const std::size_t first = line.find_first_not_of(" \t\r");
            if (first != std::string_view::npos)
                return std::string(line.substr(first, line.find_last_not_of(" \t\r") + 1 - first));
        }
        if (file_.bad()) fail("cannot be read");
        if (!file_.eof()) fail("has more than " + std::to_string(longest_line) + " bytes");
        return std::nullopt;
    }

private:
    [[noreturn]] void fail(const std::string& reason) const {
        throw std::runtime_error(path_ + ": line " + std::to_string(number_) + ' ' + reason);
    }

    std::string path_;
    std::ifstream file_;
    std::size_t number_ = 0;
};
