// Turns log files into a table: read, parse in parallel, and write in order, in batches, with bounded memory.
//
//     ./log_pipeline server.log worker.log > events.tsv
//
// A line such as "2026-01-31T12:00:00 ERROR no disk" becomes its time, its level and its message, with tabs
// between them. Any other line is kept as a message with no time and no level. A backslash, and a tab or
// other control character in the text, is written as an escape. A line may have 65,535 bytes.
//
// Ctrl-C ends the reading, and all that has been read is still written. Exit status: 0, 1 after an error, 2
// for a wrong command line, 130 after Ctrl-C.

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstddef>
#include <cstdio>
#include <exception>
#include <iostream>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include <ex/extras.hpp>
#include <ex/interrupt.hpp>

namespace {

using namespace std::chrono_literals;

constexpr std::size_t longest_line = 65'535;
constexpr std::size_t bytes_in_a_read = 65'536;
constexpr int lines_in_flight = 64;
constexpr int lines_in_a_batch = 256;

/// Its functions block. It uses a FILE, since with libc++ an ifstream takes a failed read for the end.
class log_file {
public:
    explicit log_file(const std::string& path) : path_(path), in_(std::fopen(path.c_str(), "rb")) {
        if (!in_) throw std::system_error(errno, std::generic_category(), path);
    }

    /// Some more lines, or none at the end. Good lines are returned before a bad one is thrown for.
    std::vector<std::string> read() {
        std::vector<std::string> lines;
        for (std::size_t bytes = 0; bytes < bytes_in_a_read && problem_.empty() && !at_end_;
             bytes += line_.size() + 1) {
            if (read_line()) lines.emplace_back(line_);
        }
        if (lines.empty() && !problem_.empty())
            throw std::runtime_error(path_ + ':' + std::to_string(number_) + ": " + problem_);
        return lines;
    }

private:
    static constexpr std::size_t most_bytes = longest_line + sizeof("\xEF\xBB\xBF\r");

    struct close_file {
        void operator()(std::FILE* file) const noexcept { (void)std::fclose(file); }
    };

    bool read_line() {
        ++number_;
        line_.clear();
        int letter = 0;
        while (line_.size() < most_bytes && (letter = std::getc(in_.get())) != EOF && letter != '\n')
            line_ += static_cast<char>(letter);
        at_end_ = letter == EOF;
        if (number_ == 1 && line_.starts_with("\xEF\xBB\xBF")) line_.erase(0, 3);
        const bool is_a_line = !at_end_ || !line_.empty();
        if (line_.ends_with('\r')) line_.pop_back();

        if (std::ferror(in_.get()) != 0) {
            problem_ = "it cannot be read";
        } else if (line_.find('\0') != std::string::npos) {
            problem_ = "it has a zero byte, so it is binary or UTF-16; save it as UTF-8";
        } else if (line_.size() > longest_line) {
            problem_ = "the line has more than " + std::to_string(longest_line) + " bytes";
        }
        return is_a_line && problem_.empty();
    }

    std::string path_;
    std::unique_ptr<std::FILE, close_file> in_;
    std::string line_;
    bool at_end_ = false;
    std::size_t number_ = 0;
    std::string problem_;
};

/// At an interrupt it ends as it would at the end of its files, so the rest of the pipeline drains.
ex::generator<std::string> read_lines(std::vector<std::string> paths, ex::inplace_stop_token interrupt) {
    for (const std::string& path : paths) {
        if (interrupt.stop_requested()) break;
        log_file file = co_await ex::blocking([&] { return log_file(path); });
        while (!interrupt.stop_requested()) {
            std::vector<std::string> lines = co_await ex::blocking([&] { return file.read(); });
            if (lines.empty()) break;
            for (std::string& line : lines) co_yield std::move(line);
        }
    }
}

std::string escaped(std::string_view text) {
    std::string result;
    for (const char letter : text) {
        const auto byte = static_cast<unsigned char>(letter);
        if (byte == '\\' || byte == '\t') {
            result += byte == '\t' ? "\\t" : "\\\\";
        } else if (byte < 0x20 || byte == 0x7F) {
            result += {'\\', 'x', "0123456789abcdef"[byte / 16], "0123456789abcdef"[byte % 16]};
        } else {
            result += letter;
        }
    }
    return result;
}

/// Takes the text up to the first space off the front of `rest`.
std::string_view take_word(std::string_view& rest) {
    const std::string_view word = rest.substr(0, rest.find(' '));
    rest.remove_prefix(std::min(rest.size(), word.size() + 1));
    return word;
}

std::string parse(std::string_view line) {
    constexpr std::string_view levels[] = {"DEBUG", "INFO", "WARN", "ERROR"};
    std::string_view message = line;
    const std::string_view time = take_word(message);
    const std::string_view level = take_word(message);
    if (std::ranges::count(levels, level) == 0) return "\t\t" + escaped(line) + '\n';
    return escaped(time) + '\t' + escaped(level) + '\t' + escaped(message) + '\n';
}

/// This blocks.
void write(const std::vector<std::string>& rows, std::size_t& written) {
    for (const std::string& row : rows) std::cout << row;
    if (!std::cout.flush()) throw std::runtime_error("the output cannot be written");
    written += rows.size();
}

}  // namespace

int main(int count, char** arguments) {
    if (count < 2) {
        std::cerr << "usage: log_pipeline FILE...\n";
        return 2;
    }
    const std::vector<std::string> paths(arguments + 1, arguments + count);
    try {
        const ex::inplace_stop_token interrupt = ex::interrupt_token();
        ex::thread_pool pool;
        std::size_t written = 0;
        const auto parse_on_pool = [&](const std::string& line) {
            return ex::schedule(pool.get_scheduler()) | ex::then([&] { return parse(line); });
        };
        const auto write_batch = [&](const std::vector<std::string>& rows) {
            return ex::blocking([&] { write(rows, written); });
        };
        ex::sync_wait(ex::with_scope([&](ex::nursery& scope) {
            return read_lines(paths, interrupt) |
                   ex::concurrent_transform(scope, lines_in_flight, parse_on_pool) |
                   ex::batch(scope, lines_in_a_batch, 100ms) | ex::for_each(1, write_batch);
        }));
        if (!interrupt.stop_requested()) return 0;
        std::cerr << "log_pipeline: interrupted after " << written << " lines\n";
        return 130;
    } catch (const std::exception& error) {
        std::cerr << "log_pipeline: " << error.what() << '\n';
        return 1;
    }
}
