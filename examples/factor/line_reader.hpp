// Reads the lines of a text file, with plain C++. It uses a FILE, since with libc++ an ifstream takes a
// failed read for the end of the file.
#pragma once

#include <cstddef>
#include <cstdio>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>

class line_reader {
public:
    static constexpr std::size_t longest_line = 1000;

    explicit line_reader(std::string path) : path_(std::move(path)), file_(std::fopen(path_.c_str(), "rb")) {
        if (!file_) throw std::runtime_error(path_ + ": cannot be opened");
    }

    /// The next line that is not blank, with no spaces around it, or nothing at the end. It blocks its
    /// thread.
    std::optional<std::string> read() {
        while (std::feof(file_.get()) == 0) {
            const std::string line = next_line();
            const std::size_t first = line.find_first_not_of(" \t");
            if (first != std::string::npos)
                return line.substr(first, line.find_last_not_of(" \t") + 1 - first);
        }
        return std::nullopt;
    }

private:
    struct close_file {
        void operator()(std::FILE* file) const noexcept { (void)std::fclose(file); }
    };

    /// The next byte. A line may end in LF, CRLF or CR, and each of those gives one '\n'.
    int next_letter() {
        int letter = std::getc(file_.get());
        if (after_cr_ && letter == '\n') letter = std::getc(file_.get());
        after_cr_ = letter == '\r';
        return after_cr_ ? '\n' : letter;
    }

    std::string next_line() {
        ++number_;
        std::string line;
        for (int letter = 0; (letter = next_letter()) != EOF && letter != '\n';) {
            if (letter == 0) fail("has a zero byte, so the file is not UTF-8 text");
            if (line.size() == longest_line) fail("has more than " + std::to_string(longest_line) + " bytes");
            line += static_cast<char>(letter);
        }
        if (std::ferror(file_.get()) != 0) fail("cannot be read");
        if (number_ == 1 && line.starts_with("\xEF\xBB\xBF")) line.erase(0, 3);  // a byte order mark
        return line;
    }

    [[noreturn]] void fail(const std::string& reason) const {
        throw std::runtime_error(path_ + ": line " + std::to_string(number_) + ' ' + reason);
    }

    std::string path_;
    std::unique_ptr<std::FILE, close_file> file_;
    std::size_t number_ = 0;
    bool after_cr_ = false;
};
