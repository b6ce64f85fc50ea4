// Runs parallel_search on real files.

#include <sys/stat.h>

#include <set>
#include <sstream>

#include "examples/process.hpp"

namespace {

namespace fs = std::filesystem;
using driver::contains;
using driver::expect;
using driver::outcome;
using driver::write_file;
using namespace std::string_view_literals;

std::string program;

outcome search(const std::string& text, const std::string& path) {
    return driver::run({program, text, path});
}

void expect_count(const std::string& text, std::string_view content, int lines) {
    write_file("./one", content);
    const outcome result = search(text, "one");
    expect(result.status == (lines == 0 ? 1 : 0) && result.err.empty() &&
               result.out == (lines == 0 ? "" : std::to_string(lines) + " one\n"),
           std::to_string(lines) + " wanted: " + result.describe());
}

void files_as_people_save_them() {
    expect_count("ab", "", 0);
    expect_count("ab", "a\nb\n", 0);
    expect_count("ab", "ab ab\nx\nno last newline ab", 2);
    expect_count("ab",
                 "\xEF\xBB\xBF"
                 "ab\r\nab\r\n",
                 2);
    expect_count("a", "\0a\0\n\na"sv, 2);
    expect_count(".*", "anything\n.*\n", 1);
}

void matches_across_blocks() {
    for (std::size_t before = 65'529; before <= 65'537; ++before) {
        expect_count("needle", std::string(before, 'n') + "needle needle\nneedle", 2);
        expect_count("needle", "needle" + std::string(before - 6, 'x') + "\nneedle", 2);
    }
}

void trees() {
    std::multiset<std::string> expected;
    for (int i = 0; i < 200; ++i) {
        const std::string path = "tree/" + std::to_string(i % 7) + "/deep er/" + std::to_string(i);
        write_file(path, i % 3 == 0 ? "hit\n" : "miss\n");
        if (i % 3 == 0) expected.insert("1 " + path);
    }
    fs::create_directories("tree/empty");
    fs::create_directory_symlink(".", "tree/loop");
    fs::create_symlink("nowhere", "tree/dangling");
    expect(::mkfifo("tree/fifo", 0600) == 0, "mkfifo");

    // So few descriptors are enough only if the number of open files is bounded.
    const auto few_files = [] {
        const rlimit limit{48, 48};
        ::setrlimit(RLIMIT_NOFILE, &limit);
    };
    const outcome result = driver::run({program, "hit", "tree"}, {.before_exec = few_files});
    std::multiset<std::string> found;
    std::istringstream lines(result.out);
    for (std::string line; std::getline(lines, line);) found.insert(line);
    expect(result.status == 0 && found == expected && result.err.empty(), result.describe());
}

void failures() {
    for (const char* path : {"missing", "tree/fifo", ""}) {
        const outcome result = search("hit", path);
        expect(result.status == 2 && contains(result.err, path + std::string(": ")), result.describe());
    }
    for (const char* text : {"", "two\nlines"}) expect(contains(search(text, "tree").err, "usage:"), "usage");
    const outcome unwritable =
        driver::run({program, "hit", "tree"}, {.before_exec = [] { ::close(STDOUT_FILENO); }});
    expect(unwritable.status == 2 && contains(unwritable.err, "cannot write"), unwritable.describe());
}

void a_long_search_shows_progress_and_stops_at_ctrl_c() {
    write_file("./sparse", "hit\n");
    fs::resize_file("sparse", std::uintmax_t{1} << 40);
    driver::process running({program, "hit", "sparse"}, {.terminal = true});
    expect(running.wait_for("0 files searched"), "progress is shown");
    running.signal(SIGINT);
    const outcome result = running.finish();
    fs::remove("sparse");
    expect(
        result.status == 130 && result.out.empty() && contains(result.err, " \rparallel_search: interrupted"),
        result.describe());
}

}  // namespace

int main(int argc, char** argv) {
    if (argc != 3) return 2;
    program = argv[1];
    fs::current_path(argv[2]);
    files_as_people_save_them();
    matches_across_blocks();
    trees();
    failures();
    a_long_search_shows_progress_and_stops_at_ctrl_c();
    return driver::exit_status();
}
