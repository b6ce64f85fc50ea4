// Chapter 8 of "Using ex": shutting down. Usage: factor_8 FILE
#include <exception>
#include <iostream>
#include <string>
#include <utility>

#include <ex/extras.hpp>
#include <ex/interrupt.hpp>

#include "stages.hpp"

int main(int count, char** arguments) try {
    if (count != 2) throw std::invalid_argument("give one file, with a number on each line");
    ex::thread_pool pool;
    ex::channel<std::string> lines{4};

    int status = 0;
    const auto note_interrupt = [&] {
        std::cerr << "interrupted: finishing the lines that are queued\n";
        status = 130;
    };
    std::exception_ptr failure;
    const auto keep_failure = [&](std::exception_ptr error) { failure = std::move(error); };

    // clang-format off
    auto reading = read_lines(arguments[1], lines)
        | ex::stop_when(ex::interrupt_token())
        | ex::upon_stopped(note_interrupt)
        | ex::upon_error(keep_failure)
        | ex::finally([&] { lines.close(); });
    // clang-format on
    ex::sync_wait(ex::when_all(std::move(reading), print_answers(lines, pool)));

    if (failure) std::rethrow_exception(failure);
    return status;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
