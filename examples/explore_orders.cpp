// A cache that passes its test, and the order of events in which it is wrong.
#include <ex/testing.hpp>
#include <iostream>
#include <optional>

/// A database of one number. A request and its reply each take a turn on the scheduler.
struct database {
    ex::test_context::scheduler_type network;
    int stored = 1;

    ex::task<int> read() {
        co_await ex::schedule(network);
        const int value = stored;
        co_await ex::schedule(network);
        co_return value;
    }

    ex::task<> write(int value) {
        co_await ex::schedule(network);
        stored = value;
        co_await ex::schedule(network);
    }
};

struct cache {
    database& behind;
    bool checks_version;
    std::optional<int> copy{};
    int version = 0;

    ex::task<int> get() {
        if (copy) co_return *copy;
        const int version_asked = version;
        const int value = co_await behind.read();
        // Without the check, a reply that was overtaken by a write is kept for ever.
        if (!checks_version || version == version_asked) copy = value;
        co_return value;
    }

    ex::task<> set(int value) {
        // Even if it is cancelled the write may have happened, so the copy goes in any case.
        co_await ex::stopped_as_optional(behind.write(value) | ex::then([] { return true; }));
        ++version;
        copy.reset();
    }
};

/// After a read and a write at the same time, the cache must agree with the database.
bool stays_fresh(ex::test_context& context, bool checks_version) {
    database data{context.get_scheduler()};
    cache front{data, checks_version};
    context.run(ex::when_all(front.get(), front.set(2)));
    return !front.copy || *front.copy == data.stored;
}

int main() {
    const auto first_attempt = [](ex::test_context& context) { return stays_fresh(context, false); };
    const auto repaired = [](ex::test_context& context) { return stays_fresh(context, true); };

    ex::test_context plain;
    std::cout << "a plain run " << (first_attempt(plain) ? "passes" : "fails") << '\n';

    try {
        ex::explore(first_attempt);
    } catch (const ex::explore_failure& failure) {
        std::cout << failure.what() << '\n';
    }

    const ex::explore_report report = ex::explore(repaired);
    std::cout << "repaired, it passes " << (report.exhaustive ? "all " : "") << report.runs << " runs\n";
}
