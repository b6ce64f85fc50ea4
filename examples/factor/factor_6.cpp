// Chapter 6 of "Using ex": many items, with a limit.
#include <iostream>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <ex/execution.hpp>

#include "answer.hpp"

int main() {
    ex::thread_pool pool;
    const std::vector<std::string> texts = {"18446744073709551557", "1001", "twelve", "4294967297", "42"};
    std::set<std::string> lines;

    const auto answer_one = [&](std::string text) -> ex::task<> {
        std::string line = co_await ex::starts_on(pool.get_scheduler(), answer(std::move(text)));
        lines.insert(std::move(line));  // back on the main thread
    };
    ex::sync_wait(ex::for_each(texts, pool.size(), answer_one));

    for (const std::string& line : lines) std::cout << line << '\n';
}
