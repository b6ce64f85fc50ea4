// Chapter 7 of "Using ex": channels. Usage: factor_7 FILE
#include <exception>
#include <iostream>
#include <string>
#include <utility>

#include <ex/extras.hpp>

#include "stages.hpp"

int main(int count, char** arguments) try {
    if (count != 2) throw std::invalid_argument("give one file, with a number on each line");
    ex::thread_pool pool;
    ex::channel<std::string> lines{4};

    auto reading = read_lines(arguments[1], lines) | ex::finally([&] { lines.close(); });
    ex::sync_wait(ex::when_all(std::move(reading), print_answers(lines, pool)));
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
