// The two stages of the factor program. Chapter 7 of "Using ex" explains them.
#pragma once

#include <iostream>
#include <optional>
#include <string>
#include <utility>

#include <ex/extras.hpp>

#include "answer.hpp"
#include "line_reader.hpp"

inline ex::task<> read_lines(std::string path, ex::channel<std::string>& lines) {
    line_reader file(std::move(path));
    const auto read_one = [&file] { return file.read(); };
    while (std::optional<std::string> line = co_await ex::blocking(read_one)) {
        co_await lines.send(std::move(*line));
    }
}

inline ex::task<> print_answers(ex::channel<std::string>& lines, ex::thread_pool& pool) {
    const auto answer_one = [&pool](std::string text) -> ex::task<> {
        const std::string line = co_await ex::starts_on(pool.get_scheduler(), answer(std::move(text)));
        std::cout << line << '\n' << std::flush;
    };
    co_await ex::for_each(lines, pool.size(), answer_one);
}
