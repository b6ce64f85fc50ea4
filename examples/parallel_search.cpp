// Searches the regular files under a directory for a text, a limited number of files at a time, and prints
// how many lines match in each. On a terminal it shows its progress.
//
//     g++ -std=c++20 -O2 -pthread -Iinclude examples/parallel_search.cpp -o parallel_search
//     ./parallel_search pthread_mutex_lock /usr/include
//
// Exit status: 0 if there is a match, 1 if there is none, 2 after any error, 130 after Ctrl-C.

#include <cerrno>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <iostream>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include <ex/execution.hpp>
#include <ex/interrupt.hpp>

#ifdef _WIN32
#include <io.h>
#define isatty _isatty
#else
#include <unistd.h>
#endif

namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using pool_scheduler = decltype(std::declval<ex::thread_pool&>().get_scheduler());

constexpr std::size_t most_open_files = 32;
constexpr std::size_t block_size = 64 * 1024;

/// All that is printed. Only tasks use it, and they all run on the main thread, so it needs no lock.
class console {
public:
    void searched(const fs::path& path, std::uint64_t matches) {
        ++files_;
        if (matches == 0) return;
        found_ = true;
        erase_progress();
        std::cout << matches << ' ' << path.string() << '\n' << std::flush;
        if (!std::cout) throw std::runtime_error("cannot write the results");
    }

    void complain(const fs::path& path, const std::system_error& error) {
        failed_ = true;
        erase_progress();
        std::cerr << "parallel_search: " << path.string() << ": " << error.code().message() << '\n';
    }

    void show_progress() {
        if (isatty(2) == 0) return;
        const std::string line = std::to_string(files_) + " files searched";
        std::cerr << '\r' << line;
        progress_width_ = line.size();
    }

    void erase_progress() {
        if (progress_width_ != 0) std::cerr << '\r' << std::string(progress_width_, ' ') << '\r';
        progress_width_ = 0;
    }

    [[nodiscard]] int exit_status() const { return failed_ ? 2 : found_ ? 0 : 1; }

private:
    std::uint64_t files_ = 0;
    std::size_t progress_width_ = 0;
    bool found_ = false;
    bool failed_ = false;
};

/// A stream of the regular files in a tree. It does not follow the links that it finds.
class file_tree {
public:
    file_tree(const fs::path& root, pool_scheduler pool, console& out) : pool_(pool), out_(out) {
        (fs::is_regular_file(root) ? files_ : directories_).push_back(root);
    }

    ex::task<std::optional<fs::path>> next() {
        while (files_.empty() && !directories_.empty()) {
            const fs::path directory = pop(directories_);
            try {
                co_await (ex::schedule(pool_) | ex::then([&] { list(directory); }));
            } catch (const std::system_error& error) {
                out_.complain(directory, error);
            }
        }
        if (files_.empty()) co_return std::nullopt;
        co_return pop(files_);
    }

private:
    static fs::path pop(std::vector<fs::path>& paths) {
        fs::path last = std::move(paths.back());
        paths.pop_back();
        return last;
    }

    void list(const fs::path& directory) {
        for (const fs::directory_entry& entry : fs::directory_iterator(directory)) {
            if (entry.is_symlink()) continue;
            if (entry.is_directory()) directories_.push_back(entry.path());
            if (entry.is_regular_file()) files_.push_back(entry.path());
        }
    }

    pool_scheduler pool_;
    console& out_;
    std::vector<fs::path> directories_;
    std::vector<fs::path> files_;
};

/// Reads a block at a time, so a file or a line of any length takes the same memory.
std::uint64_t count_matching_lines(const fs::path& path, std::string_view text, ex::inplace_stop_token stop) {
    const auto close = [](std::FILE* file) { (void)std::fclose(file); };
    const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.string().c_str(), "rb"));
    if (!file) throw std::system_error(errno, std::generic_category());

    std::vector<char> buffer(text.size() + block_size);
    std::size_t carried = 0;
    std::uint64_t matches = 0;
    bool line_is_counted = false;
    while (std::feof(file.get()) == 0 && !stop.stop_requested()) {
        const std::size_t size = carried + std::fread(&buffer[carried], 1, block_size, file.get());
        if (std::ferror(file.get()) != 0) throw std::system_error(errno, std::generic_category());
        std::string_view rest(buffer.data(), size);
        for (std::size_t at = 0; (at = rest.find(line_is_counted ? "\n" : text)) != std::string_view::npos;) {
            rest.remove_prefix(at + 1);
            line_is_counted = !line_is_counted;
            if (line_is_counted) ++matches;
        }
        // A match may begin at the end of this block.
        carried = rest.size() < text.size() ? rest.size() : text.size() - 1;
        std::char_traits<char>::move(buffer.data(), buffer.data() + size - carried, carried);
    }
    return matches;
}

ex::task<> search_file(const fs::path& path, std::string_view text, pool_scheduler pool, console& out) {
    const ex::inplace_stop_token stop = co_await ex::read_env(ex::get_stop_token);
    const auto count = [&] { return count_matching_lines(path, text, stop); };
    try {
        const std::uint64_t matches = co_await (ex::schedule(pool) | ex::then(count));
        if (stop.stop_requested()) co_await ex::just_stopped();  // the count may be incomplete
        out.searched(path, matches);
    } catch (const std::system_error& error) {
        out.complain(path, error);
    }
}

int search(std::string_view text, const fs::path& root) {
    ex::thread_pool threads;
    const pool_scheduler pool = threads.get_scheduler();
    console out;

    auto searching = ex::for_each(file_tree(root, pool, out), most_open_files,
                                  [&](const fs::path& path) { return search_file(path, text, pool, out); });
    auto progress = ex::for_each(ex::interval(200ms), 1, [&](std::size_t /*tick*/) {
        out.show_progress();
        return ex::just();
    });
    const auto tidy_up = ex::just() | ex::then([&] { out.erase_progress(); });

    if (ex::sync_wait(ex::when_any(searching, progress) | ex::finally(tidy_up), ex::interrupt_token())) {
        return out.exit_status();
    }
    std::cerr << "parallel_search: interrupted\n";
    return 130;
}

}  // namespace

int main(int argc, char** argv) {
    const std::string_view text = argc == 3 ? argv[1] : "";
    if (text.empty() || text.find('\n') != std::string_view::npos) {
        std::cerr << "usage: parallel_search TEXT PATH\nTEXT is matched byte for byte, within one line.\n";
        return 2;
    }
    try {
        return search(text, argv[2]);
    } catch (const std::exception& error) {
        std::cerr << "parallel_search: " << error.what() << '\n';
        return 2;
    }
}
