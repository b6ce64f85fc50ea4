// Three stages joined by two small channels: a quick reader, two workers and a slow writer. The writer sets
// the pace, and however long the input is, only a few items exist at once.
//
// It runs first in virtual time, to show the reader being held back, and then on a pool.

#include <chrono>
#include <iostream>
#include <optional>
#include <stdexcept>
#include <string>

#include <ex/execution.hpp>
#include <ex/testing.hpp>

namespace {

using namespace std::chrono_literals;

struct settings {
    int items = 0;
    std::chrono::seconds write_time = 0s;  // if it is not zero, each step is printed
    int bad_item = -1;
};

ex::task<> report(const settings& how, const char* step, long item) {
    if (how.write_time == 0s) co_return;
    const auto clock = co_await ex::read_env(ex::get_time_scheduler);
    std::cout << ex::now(clock).time_since_epoch() / 1s << " s: " << step << ' ' << item << '\n';
}

ex::task<> read(ex::channel<std::string>& lines, const settings& how) {
    for (int item = 1; item <= how.items; ++item) {
        std::string line = item == how.bad_item ? "?" : std::to_string(item);
        co_await lines.send(std::move(line));
        co_await report(how, "read", item);
    }
    lines.close();
}

long square(const std::string& line) {
    if (line == "?") throw std::invalid_argument("not a number: " + line);
    return std::stol(line) * std::stol(line);
}

template <ex::scheduler Scheduler>
ex::task<> compute(ex::channel<std::string>& lines, ex::channel<long>& squares, Scheduler workers) {
    const auto one = [&](const std::string& line) {
        return ex::schedule(workers) | ex::then([&] { return square(line); }) |
               ex::let_value([&](long result) { return squares.send(result); });
    };
    co_await ex::for_each(lines, 2, one);
    squares.close();
}

ex::task<long> write(ex::channel<long>& squares, const settings& how) {
    long total = 0;
    while (const std::optional<long> result = co_await squares.next()) {
        if (how.write_time != 0s) co_await ex::sleep_for(how.write_time);
        co_await report(how, "wrote", *result);
        total += *result;
    }
    co_return total;
}

template <ex::scheduler Scheduler>
ex::task<long> pipeline(Scheduler workers, settings how) {
    ex::channel<std::string> lines{1};
    ex::channel<long> squares{1};
    co_return co_await ex::when_all(read(lines, how), compute(lines, squares, workers), write(squares, how));
}

}  // namespace

int main() {
    ex::test_context context;
    context.run(pipeline(context.get_scheduler(), {.items = 8, .write_time = 1s}));

    ex::thread_pool pool{2};
    const auto [total] = ex::sync_wait(pipeline(pool.get_scheduler(), {.items = 1000})).value();
    std::cout << "on the pool, the total is " << total << '\n';

    try {
        ex::sync_wait(pipeline(pool.get_scheduler(), {.items = 1'000'000'000, .bad_item = 500}));
    } catch (const std::invalid_argument& error) {
        std::cout << "one stage failed, and all three ended: " << error.what() << '\n';
    }
}
