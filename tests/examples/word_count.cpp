// Runs word_count on real files, and compares it with a count made byte by byte.

#include <sys/stat.h>
#ifdef __linux__
#include <linux/securebits.h>
#include <sys/prctl.h>
#endif

#include <random>

#include "examples/process.hpp"

namespace {

namespace fs = std::filesystem;
using driver::contains;
using driver::expect;
using driver::outcome;
using driver::write_file;
using namespace std::string_view_literals;

constexpr std::size_t mebibyte = 1024 * 1024;
std::string program;

outcome word_count(std::vector<std::string> arguments, driver::options how = {}) {
    arguments.insert(arguments.begin(), program);
    return driver::run(std::move(arguments), how);
}

std::string total_of(std::string_view text) {
    std::size_t lines = 0;
    std::size_t words = 0;
    bool in_word = false;
    for (const char byte : text) {
        const bool space = byte == ' ' || (byte >= '\t' && byte <= '\r');
        lines += byte == '\n';
        words += !space && !in_word;
        in_word = !space;
    }
    return std::to_string(lines) + ' ' + std::to_string(words) + ' ' + std::to_string(text.size()) +
           " total\n";
}

void expect_total(const outcome& result, const std::string& total,
                  std::source_location where = std::source_location::current()) {
    expect(result.status == 0 && result.out == total && result.err.empty(), total + result.describe(), where);
}

void files_as_people_save_them() {
    const std::pair<std::string_view, const char*> cases[] = {
        {"", "0 0 0 total\n"},
        {"one two\nthree\n", "2 3 14 total\n"},
        {"no last newline", "0 3 15 total\n"},
        {"a b\r\nc\r\n", "2 3 8 total\n"},
        {"\xEF\xBB\xBFmarked text\n", "1 2 15 total\n"},
        {"a\tb\vc\fd\re", "0 5 9 total\n"},
        {"\0 \x08\x0E \x1A\x85\xA0\xFF\n"sv, "1 3 10 total\n"},
        {" \n\n\t", "2 0 4 total\n"},
    };
    for (const auto& [text, total] : cases) {
        write_file("./small", text);
        expect_total(word_count({"small"}), total);
    }
}

void words_across_buffers_and_pieces() {
    std::mt19937 random(7);  // NOLINT(bugprone-random-generator-seed): the same text on every run
    std::string text(3 * mebibyte + 17, ' ');
    for (char& byte : text) byte = "ab \n"[random() % 4];
    for (const std::size_t size : {std::size_t{239}, std::size_t{240}, std::size_t{241}, std::size_t{65'536},
                                   std::size_t{65'537}, mebibyte, mebibyte + 1, 2 * mebibyte, text.size()}) {
        write_file("./large", text.substr(0, size));
        expect_total(word_count({"-j", "3", "large"}), total_of(text.substr(0, size)));
    }
    for (const char* seam : {"aa", "a ", " a", "\n\n"}) {
        for (std::size_t at = mebibyte; at < text.size(); at += mebibyte) text.replace(at - 1, 2, seam);
        write_file("./large", text);
        expect_total(word_count({"-j1", "large"}), total_of(text));
    }
    for (const char only : {'x', '\n'}) {
        text.assign(2 * mebibyte + 1, only);
        write_file("./large", text);
        expect_total(word_count({"large"}), total_of(text));
    }
}

void trees() {
    for (int i = 0; i < 300; ++i)
        write_file("tree/" + std::to_string(i % 7) + "/deep er/" + std::to_string(i), "w");
    write_file("tree/.hidden \xC3\xA9", "x y\n");
    write_file("./-dash", "outside the tree\n");
    fs::create_directories("tree/empty");
    fs::create_symlink("../-dash", "tree/to_file");
    fs::create_symlink("nowhere", "tree/dangling");
    fs::create_directory_symlink(".", "tree/loop");
    expect(::mkfifo("tree/fifo", 0600) == 0, "mkfifo");

    for (const char* workers : {"1", "2", "16"})
        expect_total(word_count({"-j", workers, "tree"}), "1 302 304 total\n");
    expect_total(word_count({"tree/empty"}), "0 0 0 total\n");
    expect_total(word_count({"tree/to_file"}), "1 3 17 total\n");
    expect_total(word_count({"tree/", "-j", "2", "--", "-dash"}), "2 305 321 total\n");
}

/// Permissions do not bind root. It gives up its privileges but if it can stays the same user, since another
/// may not be able to read the compiler's shared libraries.
void submit_to_permissions() {
    if (::geteuid() != 0) return;
#ifdef __linux__
    if (::prctl(PR_SET_SECUREBITS, SECBIT_NOROOT, 0, 0, 0) == 0) return;
#endif
    if (::setuid(65534) != 0) std::_Exit(126);
}

void failures_are_named_and_the_rest_is_counted() {
    write_file("mixed/good", "a b\n");
    for (const char* bad : {"missing", "tree/dangling", "tree/fifo", "mixed/good/below", ""}) {
        const outcome result = word_count({bad, "mixed"});
        expect(result.status == 1 && result.out == "1 2 4 total\n" &&
                   contains(result.err, bad + std::string(": ")),
               result.describe());
    }

    write_file("mixed/secret", "c\n");
    write_file("mixed/locked/inside", "d\n");
    fs::permissions("mixed/secret", fs::perms::none);
    fs::permissions("mixed/locked", fs::perms::none);
    fs::copy_file(program, "word_count_copy");
    for (const char* path : {".", "word_count_copy", "mixed", "mixed/good"}) {
        fs::permissions(path, fs::perms::others_read | fs::perms::others_exec, fs::perm_options::add);
    }
    const outcome result =
        driver::run({"./word_count_copy", "mixed"}, {.before_exec = submit_to_permissions});
    fs::permissions("mixed/locked", fs::perms::owner_all);
    expect(result.status == 1 && result.out == "1 2 4 total\n" && contains(result.err, "mixed/secret: ") &&
               contains(result.err, "mixed/locked: "),
           result.describe());

    const outcome unwritable = word_count({"mixed/good"}, {.before_exec = [] { ::close(STDOUT_FILENO); }});
    expect(unwritable.status == 1 && contains(unwritable.err, "cannot write"), unwritable.describe());
}

void wrong_command_lines() {
    const std::vector<std::string> cases[] = {
        {},
        {"-j"},
        {"-j", "2"},
        {"-j", "0", "."},
        {"-j", "-1", "."},
        {"-j", "2x", "."},
        {"-j1025", "."},
        {"-x", "."},
    };
    for (const std::vector<std::string>& arguments : cases) {
        const outcome result = word_count(arguments);
        expect(result.status == 2 && result.out.empty() && contains(result.err, "usage:"), result.describe());
    }
    const outcome help = word_count({"--help"});
    expect(help.status == 0 && contains(help.out, "usage:"), help.describe());
}

void a_long_run_shows_progress_and_stops_at_ctrl_c() {
    const long usual_kilobytes = word_count({"-j", "2", "small"}).peak_kilobytes;
    write_file("./sparse", "");
    fs::resize_file("sparse", std::uintmax_t{1} << 40);
    driver::process running({program, "-j", "2", "sparse"}, {.terminal = true});
    expect(running.wait_for("words so far"), "progress is shown");
    running.signal(SIGINT);
    const outcome result = running.finish();
    fs::remove("sparse");
    expect(result.status == 130 && result.out.empty() && contains(result.err, " \rword_count: interrupted"),
           result.describe());
    expect(result.peak_kilobytes < usual_kilobytes + 32 * 1024, "memory does not grow with the file");
}

}  // namespace

int main(int argc, char** argv) {
    if (argc != 3) return 2;
    program = argv[1];
    fs::current_path(argv[2]);
    files_as_people_save_them();
    a_long_run_shows_progress_and_stops_at_ctrl_c();
    words_across_buffers_and_pieces();
    trees();
    failures_are_named_and_the_rest_is_counted();
    wrong_command_lines();
    return driver::exit_status();
}
