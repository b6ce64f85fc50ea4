// Counts the lines, words and bytes of every regular file under the given paths, on a thread pool.
//
//     g++ -std=c++20 -O2 -pthread -Iinclude examples/word_count.cpp -o word_count
//     ./word_count -j 2 /usr/include
//
// The work goes in rounds, and a round is one parallel `bulk` over a list of jobs. Listing a directory makes
// jobs for the next round, and so does finding that a file is large, so the walk and the counting are both
// spread over the workers. Exit status: 0, 1 if something could not be read, 2 for a wrong command line, 130
// after Ctrl-C.

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <charconv>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <iostream>
#include <iterator>
#include <limits>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>
#include <thread>
#include <vector>

#include <ex/execution.hpp>
#include <ex/interrupt.hpp>

#ifdef _WIN32
#include <io.h>
#else
#include <unistd.h>
#endif

namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr std::size_t buffer_size = 64 * 1024;         // all that a worker holds of a file
constexpr std::uint64_t smallest_piece = 1024 * 1024;  // a file that is larger is split
constexpr std::uint64_t most_pieces = 1024;
constexpr std::uint64_t whole_rest = std::numeric_limits<std::uint64_t>::max();
constexpr unsigned most_workers = 1024;

struct counts {
    std::uint64_t lines = 0;
    std::uint64_t words = 0;
    std::uint64_t bytes = 0;
};

constexpr bool is_space(unsigned char byte) {
    return byte == ' ' || static_cast<unsigned char>(byte - '\t') <= '\r' - '\t';
}

/// A window on a file. A word counts where it begins, so a window needs only the one byte before it.
class window {
public:
    window() { bytes_[0] = ' '; }

    /// Reads on, by at most `wanted` bytes, and counts what came.
    counts advance(std::FILE* file, std::uint64_t wanted) {
        const auto room = static_cast<std::size_t>(std::min<std::uint64_t>(wanted, buffer_size));
        const std::size_t size = std::fread(&bytes_[1], 1, room, file);
        std::fill_n(&bytes_[1 + size], block, ' ');
        counts found{.bytes = size};
        for (std::size_t at = 0; at < size; at += block) count_block(&bytes_[at], found);
        bytes_[0] = bytes_[size];
        return found;
    }

private:
    static constexpr std::size_t block = 240;

    // A fixed length, and sums that fit in a byte, let the compiler use vector instructions.
    static void count_block(const unsigned char* before, counts& found) {
        std::uint8_t lines = 0;
        std::uint8_t words = 0;
        for (std::size_t i = 0; i < block; ++i) {
            lines = static_cast<std::uint8_t>(lines + (before[i + 1] == '\n'));
            words = static_cast<std::uint8_t>(words + (is_space(before[i]) > is_space(before[i + 1])));
        }
        found.lines += lines;
        found.words += words;
    }

    std::array<unsigned char, 1 + buffer_size + block> bytes_;
};

/// The totals, and all that goes to stderr. Any worker may call it.
class report {
public:
    void add(const counts& more) {
        lines_.fetch_add(more.lines, std::memory_order_relaxed);
        words_.fetch_add(more.words, std::memory_order_relaxed);
        bytes_.fetch_add(more.bytes, std::memory_order_relaxed);
        if (on_terminal_) show_progress();
    }

    void complain(const std::string& path, const std::string& why) {
        const std::lock_guard lock(mutex_);
        if (!failed_paths_.insert(path).second) return;  // another piece of the same file
        erase_progress();
        std::cerr << "word_count: " + path + ": " + why + '\n';
    }

    /// Call this once the workers are done. True if everything could be read.
    bool close() {
        erase_progress();
        return failed_paths_.empty();
    }

    [[nodiscard]] counts total() const { return {lines_, words_, bytes_}; }

private:
    using clock = std::chrono::steady_clock;

    static bool stderr_is_terminal() {
#ifdef _WIN32
        return _isatty(2) != 0;
#else
        return isatty(2) != 0;
#endif
    }

    void show_progress() {
        const std::unique_lock lock(mutex_, std::try_to_lock);
        if (!lock || clock::now() < next_progress_) return;
        next_progress_ = clock::now() + 100ms;
        const std::string line =
            std::to_string(bytes_ >> 20) + " MiB, " + std::to_string(words_) + " words so far";
        std::cerr << '\r' + line;
        progress_width_ = line.size();
    }

    void erase_progress() {
        if (progress_width_ != 0) std::cerr << '\r' + std::string(progress_width_, ' ') + '\r';
        progress_width_ = 0;
    }

    const bool on_terminal_ = stderr_is_terminal();
    std::atomic<std::uint64_t> lines_ = 0;
    std::atomic<std::uint64_t> words_ = 0;
    std::atomic<std::uint64_t> bytes_ = 0;

    std::mutex mutex_;  // guards stderr and the members below
    std::set<std::string> failed_paths_;
    clock::time_point next_progress_ = clock::now() + 500ms;
    std::size_t progress_width_ = 0;
};

struct job {
    enum kind_t { argument, directory, file, piece };

    kind_t kind;
    std::string path;
    std::uint64_t offset = 0;
    std::uint64_t length = smallest_piece;
};

using job_list = std::vector<job>;

/// Does one job at a time on whichever worker calls it, and returns the jobs that it found.
class counter {
public:
    counter(report& results, ex::inplace_stop_token stop) : results_(results), stop_(stop) {}

    job_list run(const job& work) const {
        if (stop_.stop_requested()) return {};
        job_list found;
        try {
            switch (work.kind) {
                case job::argument: found.push_back(classify(work.path)); break;
                case job::directory: list(work.path, found); break;
                case job::file:
                case job::piece: count(work, found); break;
            }
        } catch (const std::system_error& error) {
            results_.complain(work.path, error.code().message());
        } catch (const std::invalid_argument& error) {
            results_.complain(work.path, error.what());
        }
        return found;
    }

private:
    /// A link that the user named is followed.
    static job classify(const std::string& path) {
        std::error_code error;
        const fs::file_status status = fs::status(path, error);
        if (error) throw std::system_error(error);
        if (fs::is_directory(status)) return {job::directory, path};
        if (fs::is_regular_file(status)) return {job::file, path};
        throw std::invalid_argument("Not a regular file or a directory");
    }

    void list(const std::string& path, job_list& found) const {
        for (const fs::directory_entry& entry : fs::directory_iterator(path)) {
            if (stop_.stop_requested()) return;
            std::error_code error;
            if (entry.is_symlink(error)) continue;
            if (entry.is_directory(error)) {
                found.push_back({job::directory, entry.path().string()});
            } else if (entry.is_regular_file(error)) {
                found.push_back({job::file, entry.path().string()});
            } else if (error) {
                results_.complain(entry.path().string(), error.message());
            }
        }
    }

    void count(const job& work, job_list& found) const {
        const auto close = [](std::FILE* file) { (void)std::fclose(file); };
        const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(work.path.c_str(), "rb"));
        require(file != nullptr);
        (void)std::setvbuf(file.get(), nullptr, _IONBF, 0);

        window text;
        if (work.offset != 0) {
            require(std::fseek(file.get(), static_cast<long>(work.offset - 1), SEEK_SET) == 0);
            text.advance(file.get(), 1);  // that byte is counted by the piece before
        }
        for (std::uint64_t left = work.length; left != 0;) {
            const counts more = text.advance(file.get(), left);
            require(std::ferror(file.get()) == 0);
            results_.add(more);
            if (std::feof(file.get()) != 0 || stop_.stop_requested()) return;
            left -= more.bytes;
        }
        if (work.kind == job::file) split_rest(work, found);
    }

    /// The last piece reads to the end, since a file can hold more than its size says or fseek reaches.
    static void split_rest(const job& first, job_list& found) {
        const auto size =
            std::min<std::uint64_t>(fs::file_size(first.path), std::numeric_limits<long>::max());
        const std::uint64_t length = std::max(smallest_piece, size / most_pieces);
        std::uint64_t offset = first.length;
        for (; offset + length < size; offset += length)
            found.push_back({job::piece, first.path, offset, length});
        found.push_back({job::piece, first.path, offset, whole_rest});
    }

    static void require(bool succeeded) {
        if (!succeeded) throw std::system_error(errno, std::generic_category());
    }

    report& results_;
    ex::inplace_stop_token stop_;
};

/// A sender that runs `jobs` in parallel on `scheduler`, and sends the jobs that they found.
ex::sender auto one_round(ex::scheduler auto scheduler, const counter& worker, const job_list& jobs) {
    const auto make_room = [&] { return std::vector<job_list>(jobs.size()); };
    const auto run_one = [&](std::size_t i, std::vector<job_list>& found) { found[i] = worker.run(jobs[i]); };
    const auto gather = [](std::vector<job_list> found) {
        job_list next;
        for (job_list& some : found) std::move(some.begin(), some.end(), std::back_inserter(next));
        return next;
    };
    return ex::schedule(scheduler) | ex::then(make_room) | ex::bulk(ex::par, jobs.size(), run_one) |
           ex::then(gather);
}

struct command_line {
    unsigned workers = std::clamp(std::thread::hardware_concurrency(), 1U, most_workers);
    job_list jobs;
    bool help = false;
};

unsigned parse_workers(std::string_view text) {
    unsigned workers = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), workers);
    if (error != std::errc() || end != text.data() + text.size() || workers < 1 || workers > most_workers) {
        throw std::invalid_argument("-j takes a number from 1 to " + std::to_string(most_workers));
    }
    return workers;
}

command_line parse(std::span<char*> words) {
    command_line command;
    bool options_ended = false;
    for (std::size_t i = 1; i < words.size(); ++i) {
        const std::string_view word = words[i];
        if (options_ended || !word.starts_with('-')) {
            command.jobs.push_back({job::argument, std::string(word)});
        } else if (word == "--") {
            options_ended = true;
        } else if (word == "-h" || word == "--help") {
            command.help = true;
        } else if (word == "-j") {
            command.workers = parse_workers(++i < words.size() ? words[i] : "");
        } else if (word.starts_with("-j")) {
            command.workers = parse_workers(word.substr(2));
        } else {
            throw std::invalid_argument("unknown option " + std::string(word));
        }
    }
    if (command.jobs.empty() && !command.help) throw std::invalid_argument("no path was given");
    return command;
}

int count_all(unsigned workers, job_list jobs) {
    const ex::inplace_stop_token stop = ex::interrupt_token();
    report results;
    const counter worker(results, stop);
    ex::thread_pool pool{workers};

    while (!jobs.empty()) {
        std::optional next = ex::sync_wait(one_round(pool.get_scheduler(), worker, jobs), stop);
        if (!next) break;
        jobs = std::get<0>(std::move(*next));
    }

    const bool read_everything = results.close();
    if (stop.stop_requested()) {
        std::cerr << "word_count: interrupted\n";  // with no total: a partial one would pass for the answer
        return 130;
    }
    const counts total = results.total();
    std::cout << total.lines << ' ' << total.words << ' ' << total.bytes << " total\n" << std::flush;
    if (!std::cout) throw std::runtime_error("cannot write the total");
    return read_everything ? 0 : 1;
}

}  // namespace

int main(int argc, char** argv) {
    constexpr const char* usage = "usage: word_count [-j N] PATH...\n";
    try {
        command_line command = parse({argv, static_cast<std::size_t>(argc)});
        if (!command.help) return count_all(command.workers, std::move(command.jobs));
        std::cout
            << usage
            << "Counts the lines, words and bytes of the regular files under each PATH, on N threads.\n";
        return 0;
    } catch (const std::invalid_argument& error) {
        std::cerr << "word_count: " << error.what() << '\n' << usage;
        return 2;
    } catch (const std::exception& error) {
        std::cerr << "word_count: " << error.what() << '\n';
        return 1;
    }
}
