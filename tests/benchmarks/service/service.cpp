// What a service spends its day on: channels, selects, locks and timeouts. service.go and tokio/ do the same
// with the same arguments, and ../compare_service.py runs all three.
//
//     service WORKLOAD THREADS WIDTH ROOM ROUNDS EXTRA [PARENT]
//
// WIDTH counts tasks or pairs of them, ROOM is a channel's capacity, and ROUNDS is how often each task does
// its step. Each workload says what EXTRA is. PARENT is what holds the tasks together.
#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <exception>
#include <fstream>
#include <functional>
#include <iostream>
#include <map>
#include <optional>
#include <ranges>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include <ex/execution.hpp>
#include <ex/extras.hpp>

namespace {

using namespace std::chrono_literals;
using clock_type = std::chrono::steady_clock;
using line = ex::channel<std::uint64_t>;
using figures = std::vector<double>;
using task_maker = std::function<ex::task<>(std::size_t)>;

struct settings {
    ex::thread_pool::scheduler_type workers;
    std::size_t width, room, rounds, extra;
    std::string parent;
};

void require(bool is_right) {
    if (!is_right) throw std::logic_error("wrong result");
}

double nanoseconds_since(clock_type::time_point began) {
    return std::chrono::duration<double, std::nano>(clock_type::now() - began).count();
}

/// Runs `count` tasks side by side on the pool.
ex::task<> run_all(const settings& given, std::size_t count, task_maker make) {
    const auto indices = std::views::iota(std::size_t{0}, count);
    const auto on_pool = [&](std::size_t index) { return ex::starts_on(given.workers, make(index)); };
    const auto in_nursery = ex::with_scope([&](ex::nursery& scope) {
        for (const std::size_t index : indices) scope.spawn(on_pool(index));
    });
    if (given.parent == "nursery") {
        co_await in_nursery;
    } else if (given.parent == "timeout") {
        co_await ex::timeout(in_nursery, 1h);
    } else if (given.parent == "when_all") {
        co_await ex::when_all_range(indices | std::views::transform(on_pool));
    } else if (given.parent == "for_each") {
        co_await ex::for_each(indices, count, on_pool);
    } else if (given.parent == "counting_scope") {
        ex::counting_scope scope;
        const auto give_up =
            ex::upon_error([](const std::exception_ptr& /*error*/) noexcept { std::terminate(); });
        for (const std::size_t index : indices) ex::spawn(on_pool(index) | give_up, scope.get_token());
        co_await scope.join();
    } else {
        throw std::invalid_argument("there is no parent called " + given.parent);
    }
}

ex::task<figures> time_each_of(std::size_t units, ex::task<> work) {
    const clock_type::time_point began = clock_type::now();
    co_await std::move(work);
    co_return figures{nanoseconds_since(began) / static_cast<double>(units)};
}

/// Work that cannot be skipped or shortened. It gives zero only for zero.
std::uint64_t scramble(std::uint64_t bits, std::size_t steps) {
    for (; steps != 0; --steps) {
        bits ^= bits << 7U;
        bits ^= bits >> 9U;
    }
    return bits;
}

struct connection {
    explicit connection(std::size_t room) : questions(room), answers(room) {}
    line questions, answers;
};

ex::task<> serve(connection& link, const settings& given) {
    while (const auto question = co_await link.questions.next())
        co_await link.answers.send(scramble(*question, given.extra));
}

ex::task<> ask(connection& link, const settings& given) {
    for (std::uint64_t round = 1; round <= given.rounds; ++round) {
        co_await link.questions.send(round);
        require((co_await link.answers.next()).value_or(0) != 0);
    }
    link.questions.close();
}

ex::task<> ask_with_timeout(connection& link, const settings& given) {
    for (std::uint64_t round = 1; round <= given.rounds; ++round) {
        co_await link.questions.send(round);
        require((co_await ex::timeout(link.answers.next(), 1min)).value_or(0) != 0);
    }
    link.questions.close();
}

// In these two, the task only waits for a loop of senders.

ex::task<> serve_by_senders(connection& link, const settings& given) {
    const auto answer = ex::let_value([&](std::optional<std::uint64_t> question) {
        return link.answers.send(scramble(question.value_or(0), given.extra));
    });
    co_await ex::repeat(link.questions.next() | answer, given.rounds);
}

ex::task<> ask_by_senders(connection& link, const settings& given) {
    const auto receive = ex::let_value([&] { return link.answers.next(); });
    const auto check =
        ex::then([](std::optional<std::uint64_t> answer) { require(answer.value_or(0) != 0); });
    co_await ex::repeat(link.questions.send(1) | receive | check, given.rounds);
}

/// Pairs of a client and a server. EXTRA is the steps of work in each answer.
template <auto Client, auto Server>
ex::task<figures> converse(const settings& given) {
    std::deque<connection> links;
    while (links.size() != given.width) links.emplace_back(given.room);
    const task_maker make = [&](std::size_t index) {
        return (index % 2 == 0 ? Client : Server)(links[index / 2], given);
    };
    co_return co_await time_each_of(given.width * given.rounds, run_all(given, 2 * given.width, make));
}

ex::task<> send_ones(line& out, std::size_t count) {
    for (; count != 0; --count) co_await out.send(1);
}

template <class Next>
ex::task<> receive_ones(Next next, std::size_t count) {
    for (; count != 0; --count) require(co_await next() == 1U);
}

ex::task<figures> fan_in(const settings& given) {
    const std::size_t items = given.width * given.rounds;
    line shared{given.room};
    const task_maker make = [&](std::size_t index) {
        return index < given.width ? send_ones(shared, given.rounds)
                                   : receive_ones([&] { return shared.next(); }, items);
    };
    co_return co_await time_each_of(items, run_all(given, given.width + 1, make));
}

ex::task<figures> select_of_two(const settings& given) {
    const std::size_t items = given.width * given.rounds;
    line even{given.room}, odd{given.room};
    const task_maker make = [&](std::size_t index) {
        return index < given.width
                   ? send_ones(index % 2 == 0 ? even : odd, given.rounds)
                   : receive_ones([&] { return ex::when_any(even.next(), odd.next()); }, items);
    };
    co_return co_await time_each_of(items, run_all(given, given.width + 1, make));
}

ex::task<> count_under(ex::mutex& lock, std::size_t& counted, std::size_t rounds) {
    for (; rounds != 0; --rounds) {
        const auto held = co_await lock.lock();
        ++counted;
    }
}

ex::task<figures> share_lock(const settings& given) {
    ex::mutex lock;
    std::size_t counted = 0;
    const task_maker make = [&](std::size_t /*index*/) { return count_under(lock, counted, given.rounds); };
    figures time = co_await time_each_of(given.width * given.rounds, run_all(given, given.width, make));
    require(counted == given.width * given.rounds);
    co_return time;
}

ex::task<figures> spawn_empty(const settings& given) {
    return time_each_of(given.width,
                        run_all(given, given.width, [](std::size_t /*index*/) -> ex::task<> { co_return; }));
}

double resident_bytes() {
    std::ifstream status("/proc/self/status");
    for (std::string word; status >> word;) {
        if (double kibibytes = 0; word == "VmRSS:" && status >> kibibytes) return kibibytes * 1024;
    }
    throw std::runtime_error("memory can be measured only on Linux");
}

/// Gives bytes for each task. EXTRA is how many milliseconds they sleep, and memory is read halfway through.
ex::task<figures> sleep_idle(const settings& given) {
    const std::chrono::milliseconds pause(given.extra);
    const double before = resident_bytes();
    double during = 0;
    const auto sleeper = [](std::chrono::milliseconds length) -> ex::task<> {
        co_await ex::sleep_for(length);
    };
    const task_maker make = [&](std::size_t /*index*/) { return sleeper(pause); };
    const auto weigh = ex::sleep_for(pause / 2) | ex::then([&] { during = resident_bytes(); });
    co_await ex::when_all(weigh, run_all(given, given.width, make));
    co_return figures{(during - before) / static_cast<double>(given.width)};
}

constexpr auto waker_is_away = 1ms;

void compute() {
    for (const auto end = clock_type::now() + waker_is_away; clock_type::now() < end;) {
    }
}

void block() { std::this_thread::sleep_for(waker_is_away); }

/// Gives the median and the 99th percentile of the time that a woken task waits, while its waker keeps the
/// thread. Up to EXTRA quick exchanges come just before each one that is timed, more in each round.
template <auto KeepThread>
ex::task<figures> wake_delay(const settings& given) {
    connection link(given.room);
    clock_type::time_point sent;
    figures delays;
    const auto waker = [&]() -> ex::task<> {
        for (std::size_t round = 0; round != given.rounds; ++round) {
            co_await ex::sleep_for(waker_is_away);
            for (std::size_t left = given.extra * round / given.rounds; left != 0; --left) {
                co_await link.questions.send(0);
                co_await link.answers.next();
            }
            sent = clock_type::now();
            co_await link.questions.send(1);
            KeepThread();
            co_await link.answers.next();
        }
        link.questions.close();
    };
    const auto woken = [&]() -> ex::task<> {
        while (const auto is_timed = co_await link.questions.next()) {
            if (*is_timed == 1) delays.push_back(nanoseconds_since(sent));
            co_await link.answers.send(0);
        }
    };
    const task_maker make = [&](std::size_t index) { return index == 0 ? waker() : woken(); };
    co_await run_all(given, 2, make);
    std::ranges::sort(delays);
    co_return figures{delays.at(delays.size() / 2), delays.at(delays.size() * 99 / 100)};
}

}  // namespace

int main(int argc, char** argv) try {
    const std::map<std::string, ex::task<figures> (*)(const settings&)> workloads{
        {"requests", converse<ask, serve>},
        {"sender_requests", converse<ask_by_senders, serve_by_senders>},
        {"deadlines", converse<ask_with_timeout, serve>},
        {"fan_in", fan_in},
        {"select", select_of_two},
        {"lock", share_lock},
        {"spawn", spawn_empty},
        {"idle", sleep_idle},
        {"wake_computing", wake_delay<compute>},
        {"wake_blocking", wake_delay<block>}};
    const std::vector<std::string> words(argv + 1, argv + argc);
    if (words.size() < 6 || words.size() > 7 || !workloads.contains(words[0]))
        throw std::invalid_argument("usage: service WORKLOAD THREADS WIDTH ROOM ROUNDS EXTRA [PARENT]");
    const auto number = [&](std::size_t index) -> std::size_t { return std::stoul(words[index]); };

    ex::thread_pool pool{number(1)};
    const settings given{pool.get_scheduler(),
                         number(2),
                         number(3),
                         number(4),
                         number(5),
                         words.size() == 7 ? words[6] : "nursery"};
    const auto [measured] =
        ex::sync_wait(ex::starts_on(given.workers, workloads.at(words[0])(given))).value();
    for (const double figure : measured) std::cout << figure << '\n';
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
