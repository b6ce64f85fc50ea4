// What factor_7 and factor_8 must both do with a file.
#pragma once

#include <set>
#include <sstream>
#include <string>
#include <utility>

#include "examples/process.hpp"

namespace driver {

inline std::multiset<std::string> lines_of(const std::string& text) {
    std::multiset<std::string> lines;
    std::istringstream in(text);
    for (std::string line; std::getline(in, line);) lines.insert(line);
    return lines;
}

inline outcome run_on(const std::string& program, const std::string& text) {
    write_file("./in.txt", text);
    return run({program, "in.txt"});
}

inline void expect_files_to_be_read(const std::string& program) {
    const std::string answers = "42 = 2 x 3 x 7\nten: not a number\n1: less than 2\n49 = 7 x 7\n";
    const std::pair<std::string, std::string> good[] = {
        {"42\nten\n1\n49\n", answers},
        {"\xEF\xBB\xBF 42\r\n\r\nten\t\r\n1\r\n49", answers},
        {"", ""},
        {"\xEF\xBB\xBF", ""},
        {"18446744073709551616\n", "18446744073709551616: too large for 64 bits\n"},
        {std::string(998, ' ') + "49\n", "49 = 7 x 7\n"},
    };
    for (const auto& [text, expected] : good) {
        const outcome result = run_on(program, text);
        expect(result.status == 0 && lines_of(result.out) == lines_of(expected), result.describe());
    }

    const std::pair<std::string, const char*> bad[] = {
        {"\n" + std::string(1001, '1'), "in.txt: line 2 has more than 1000 bytes"},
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

}  // namespace driver
