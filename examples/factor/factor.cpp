// Prints the prime factors of each number in a file, with the parts of "Using ex". Usage: factor FILE
#include <chrono>
#include <cstdint>
#include <exception>
#include <iostream>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>

#include <ex/extras.hpp>
#include <ex/interrupt.hpp>

#include "factors.hpp"
#include "line_reader.hpp"

constexpr std::chrono::seconds time_limit{1};

ex::task<std::string> factorise(std::uint64_t number) {
    const auto token = co_await ex::read_env(ex::get_stop_token);
    factor_search search(number);
    while (!search.is_done()) {
        if (token.stop_requested()) co_await ex::just_stopped();
        search.advance();
    }
    co_return search.result();
}

ex::task<std::string> answer(std::string text) {
    try {
        const std::uint64_t number = parse_number(text);
        const std::string factors = co_await (factorise(number) | ex::timeout(time_limit));
        co_return text + " = " + factors;
    } catch (const std::invalid_argument& reason) {
        co_return text + ": " + reason.what();
    } catch (const ex::timeout_error&) {
        co_return text + ": too hard";
    }
}

ex::task<> read_lines(std::string path, ex::channel<std::string>& lines) {
    line_reader file(std::move(path));
    const auto read_one = [&file] { return file.read(); };
    while (std::optional<std::string> line = co_await ex::blocking(read_one)) {
        co_await lines.send(std::move(*line));
    }
}

ex::task<> print_answers(ex::channel<std::string>& lines, ex::thread_pool& pool) {
    const auto answer_one = [&pool](std::string text) -> ex::task<> {
        const std::string line = co_await ex::starts_on(pool.get_scheduler(), answer(std::move(text)));
        std::cout << line << '\n' << std::flush;
    };
    co_await ex::for_each(lines, pool.size(), answer_one);
}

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
