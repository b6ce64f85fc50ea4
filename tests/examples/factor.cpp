#include <set>
#include <sstream>
#include <string>
#include <utility>

#include "examples/process.hpp"

namespace {

using namespace driver;

std::multiset<std::string> lines_of(const std::string& text) {
    std::multiset<std::string> lines;
    std::istringstream in(text);
    for (std::string line; std::getline(in, line);) lines.insert(line);
    return lines;
}

outcome run_on(const std::string& program, const std::string& text) {
    write_file("./in.txt", text);
    return run({program, "in.txt"});
}

void expect_files_to_be_read(const std::string& program) {
    const std::string answers = "42 = 2 x 3 x 7\nten: not a number\n1: less than 2\n49 = 7 x 7\n";
    const std::pair<std::string, std::string> good[] = {
        {"42\nten\n1\n49\n", answers},
        {"\xEF\xBB\xBF 42\r\n\r\nten\t\r\n1\r\n49", answers},
        {"42\rten\r\r1\r49\r", answers},
        {"", ""},
        {"\xEF\xBB\xBF", ""},
        {"18446744073709551616\n", "18446744073709551616: too large for 64 bits\n"},
        {std::string(998, ' ') + "49\n", "49 = 7 x 7\n"},
        {std::string(998, ' ') + "49\r\n", "49 = 7 x 7\n"},
    };
    for (const auto& [text, expected] : good) {
        const outcome result = run_on(program, text);
        expect(result.status == 0 && lines_of(result.out) == lines_of(expected), result.describe());
    }

    const std::pair<std::string, const char*> bad[] = {
        {"\n" + std::string(1001, '1'), "in.txt: line 2 has more than 1000 bytes"},
        {"\r\n\r" + std::string(1001, '1'), "in.txt: line 3 has more than 1000 bytes"},
        {std::string({'\xFF', '\xFE', '4', '\0'}), "in.txt: line 1 has a zero byte"},
    };
    for (const auto& [text, complaint] : bad) {
        const outcome result = run_on(program, text);
        expect(result.status == 1 && contains(result.err, complaint), result.describe());
    }
    expect(contains(run({program, "missing.txt"}).err, "missing.txt: cannot be opened"), "a missing file");
    expect(contains(run({program, "."}).err, "cannot be"), "a folder is not an empty file");
    expect(run({program}).status == 1, "no file is a wrong command line");
}

void what_came_before_an_error_is_answered(const std::string& program) {
    const outcome result = run_on(program, "6\n10\n15\n" + std::string(2000, '1'));
    expect(result.status == 1 && lines_of(result.out) == lines_of("6 = 2 x 3\n10 = 2 x 5\n15 = 3 x 5\n"),
           result.describe());
}

void an_interrupt_finishes_what_was_read(const std::string& program) {
    constexpr std::size_t count = 200'000;
    std::string numbers;
    for (std::size_t number = 2; number != count + 2; ++number) numbers += std::to_string(number) + '\n';
    write_file("./long.txt", numbers);

    process running({program, "long.txt"});
    expect(running.wait_for("\n"), "it begins to write");
    running.signal(SIGINT);
    const outcome result = running.finish();
    expect(result.status == 130 && contains(result.err, "interrupted"), result.err);

    std::set<std::size_t> answered;
    for (const std::string& line : lines_of(result.out)) answered.insert(std::stoul(line));
    expect(answered.size() < count && *answered.rbegin() == answered.size() + 1,
           "it stops early, with no gap");
}

}  // namespace

int main(int count, char** arguments) {
    if (count != 3) return 2;
    std::filesystem::current_path(arguments[2]);
    expect_files_to_be_read(arguments[1]);
    what_came_before_an_error_is_answered(arguments[1]);
    an_interrupt_finishes_what_was_read(arguments[1]);
    return exit_status();
}
