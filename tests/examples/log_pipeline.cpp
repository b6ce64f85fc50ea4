// Runs log_pipeline on real files.

#include <algorithm>
#include <chrono>
#include <thread>

#include "examples/process.hpp"

namespace {

using driver::contains;
using driver::expect;
using driver::outcome;
using driver::write_file;
using namespace std::string_literals;

std::string program;

outcome run_on(const std::string& text) {
    write_file("./in.log", text);
    return driver::run({program, "in.log"});
}

void files_as_people_save_them() {
    const std::string table = "t1\tINFO\tup\n\t\t\nt2\tERROR\tno disk\n";
    const std::pair<std::string, std::string> cases[] = {
        {"t1 INFO up\n\nt2 ERROR no disk\n", table},
        {"t1 INFO up\r\n\r\nt2 ERROR no disk\r\n", table},
        {"\xEF\xBB\xBFt1 INFO up\n\nt2 ERROR no disk", table},
        {"", ""},
        {"\xEF\xBB\xBF", ""},
        {"  at main\tC:\\x \x1b[0m\n", "\t\t  at main\\tC:\\\\x \\x1b[0m\n"},
        {std::string(65'535, 'x') + "\r\n", "\t\t" + std::string(65'535, 'x') + '\n'},
    };
    for (const auto& [text, expected] : cases) {
        const outcome result = run_on(text);
        expect(result.status == 0 && result.out == expected && result.err.empty(),
               result.describe().substr(0, 200));
    }
}

void what_came_before_an_error_is_written() {
    const std::pair<std::string, const char*> cases[] = {
        {std::string(65'536, 'x'), "in.log:2: the line has more than 65535 bytes"},
        {std::string(1'000'000, 'x'), "in.log:2: the line has more than 65535 bytes"},
        {"t\0002\0"s, "in.log:2: it has a zero byte"},
    };
    for (const auto& [bad, complaint] : cases) {
        const outcome result = run_on("t1 INFO up\n" + bad);
        expect(result.status == 1 && result.out == "t1\tINFO\tup\n" && contains(result.err, complaint),
               result.describe().substr(0, 200));
    }
    write_file("./in.log", "t1 INFO up");
    for (const char* unreadable : {"missing.log", "."}) {
        const outcome result = driver::run({program, "in.log", unreadable});
        expect(
            result.status == 1 && result.out == "t1\tINFO\tup\n" && contains(result.err, unreadable + ":"s),
            result.describe());
    }
    expect(driver::run({program}).status == 2, "no file is a wrong command line");
}

constexpr int lines = 20'000;

std::string numbered(int line, char between) {
    return std::to_string(line) + between + "WARN" + between +
           std::string(static_cast<std::size_t>(line % 7) * 40, 'x') + '\n';
}

std::string table_of(int count) {
    std::string table;
    for (int line = 0; line < count; ++line) table += numbered(line, '\t');
    return table;
}

void long_files_keep_their_order() {
    {
        std::ofstream file("long.log", std::ios::binary);
        for (int line = 0; line < lines; ++line) file << numbered(line, ' ');
    }
    const outcome result = driver::run({program, "long.log"});
    expect(result.status == 0 && result.out == table_of(lines), "every line is written, in order");
}

// The program cannot get far ahead of its reader, who does not read between the first output and the signal.
void an_interrupt_flushes_what_was_read() {
    driver::process running({program, "long.log", "missing.log"});
    expect(running.wait_for("\n"), "it begins to write");
    running.signal(SIGINT);
    std::this_thread::sleep_for(
        std::chrono::milliseconds(200));  // the signal is handled on a thread of its own
    const outcome result = running.finish();
    const auto written = static_cast<int>(std::ranges::count(result.out, '\n'));
    expect(result.status == 130 && contains(result.err, "after " + std::to_string(written) + " lines"),
           result.err);
    expect(written < lines && result.out == table_of(written),
           "it writes whole lines, in order, and stops early");
}

}  // namespace

int main(int count, char** arguments) {
    if (count != 3) return 2;
    program = arguments[1];
    std::filesystem::current_path(arguments[2]);
    files_as_people_save_them();
    what_came_before_an_error_is_written();
    long_files_keep_their_order();
    an_interrupt_flushes_what_was_read();
    return driver::exit_status();
}
