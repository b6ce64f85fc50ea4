// Keeping the stack flat changes nothing else. standalone/flat_stack.cpp has the long chains.
#include "support/support.hpp"

#include <cstdint>
#include <random>
#include <set>
#include <string>
#include <vector>

namespace {
namespace depth_test {

using work = ex::any_sender<ex::set_value_t(), test::exception_signature, test::stopped_signature>;

/// A random program on one thread, which writes down the order of its events.
class program {
public:
    explicit program(unsigned seed) : random_(seed) {}

    /// Runs it under a chain of `depth` tasks.
    std::string events_at(int depth) {
        ex::sync_wait(under(depth, 4));
        return events_;
    }

private:
    ex::task<> under(int depth, int height) {
        if (depth != 0) co_return co_await under(depth - 1, height);
        auto tree = make(height) | ex::upon_error([](auto) {}) | ex::upon_stopped([] {});
        co_await std::move(tree);
        note("end");
        items_.close();
        co_await scope_.join();
    }

    void note(const std::string& event) { events_ += event + ' '; }

    ex::task<> in_turn(std::string name, work first, work second) {
        note(name + "(");
        co_await std::move(first);
        note(name + ",");
        co_await std::move(second);
        note(name + ")");
    }

    ex::task<> spawning(std::string name, work child, work rest) {
        const auto here = co_await ex::read_env(ex::get_start_scheduler);
        auto spawned = std::move(child) | ex::upon_error([](auto) noexcept {});
        ex::spawn(std::move(spawned), scope_.get_token(), ex::prop{ex::get_start_scheduler, here});
        note(name + "spawned");
        co_await std::move(rest);
    }

    /// Nothing here waits for ever: the channel has room for every item, and a read can be given up.
    work make(int height) {
        const std::string name = std::to_string(++nodes_);
        const auto noted = ex::then([this, name](auto&&...) { note(name); });
        const auto next = [&] { return make(height - 1); };
        const auto hop = ex::read_env(ex::get_start_scheduler) |
                         ex::let_value([](auto here) { return ex::schedule(here); });
        if (height == 0) {
            switch (random_() % 8) {
                case 0: return hop | noted;
                case 1: return ex::just() | noted | ex::then([] { throw 1; });
                case 2: return items_.send(1) | noted;
                case 3: return ex::when_any(items_.next() | noted, hop);
                case 4: return in_turn(name, ex::just(), ex::just());
                default: return ex::just() | noted;
            }
        }
        const auto kind = random_() % 9;
        work left = next(), right = next();
        switch (kind) {
            case 0: return ex::when_all(std::move(left), std::move(right), ex::just() | noted);
            case 1: return ex::when_any(std::move(left), std::move(right)) | noted;
            case 2: return ex::stop_when(std::move(left), std::move(right)) | noted;
            case 3: return ex::finally(std::move(left), std::move(right)) | noted;
            case 4: return spawning(name, std::move(left), std::move(right));
            case 5: return ex::when_all_range(both(std::move(left), std::move(right))) | noted;
            case 6:
                return ex::for_each(both(std::move(left), std::move(right)), 2, [this, name](work each) {
                    note(name);
                    return each;
                });
            case 7:
                return ex::with_scope([this, name, child = std::move(left),
                                       body = std::move(right)](ex::nursery& scope) mutable {
                    scope.spawn(std::move(child));
                    note(name);
                    return std::move(body);
                });
            default: return in_turn(name, std::move(left), std::move(right));
        }
    }

    static std::vector<work> both(work first, work second) {
        std::vector<work> two;
        two.push_back(std::move(first));
        two.push_back(std::move(second));
        return two;
    }

    std::mt19937 random_;
    int nodes_ = 0;
    std::string events_;
    ex::channel<int> items_{16};
    ex::simple_counting_scope scope_;
};

TEST_CASE("events come in the same order at any depth") {
    for (unsigned seed = 0; seed < 400; ++seed) {
        const std::string shallow = program(seed).events_at(0);
        for (const int depth : {50 + static_cast<int>(seed % 15), 100}) {
            INFO("seed " << seed << ", depth " << depth);
            REQUIRE(program(seed).events_at(depth) == shallow);
        }
    }
}

TEST_CASE("every round of a loop runs at the same depth, from one yield to the next") {
    std::set<std::uintptr_t> positions;
    int rounds = 0;
    const auto round = ex::just() | ex::then([&] {
                           positions.insert(test::stack_position());
                           ++rounds;
                       });
    const auto stopping = [&]() -> ex::task<> {
        auto copy = round;
        co_await std::move(copy);
        co_await ex::just_stopped();
    };
    const auto in_task = [&]() -> ex::task<> {
        for (int count = 0; count < 100; ++count) {
            auto twice = ex::repeat(round, 2);
            co_await std::move(twice);
        }
    };
    const auto with_permit = [&](ex::semaphore& gate) -> ex::task<> {
        co_await gate.acquire();
        auto copy = round;
        co_await std::move(copy);
    };
    const auto children = [&]() -> ex::task<> {
        ex::semaphore gate{1};
        for (int count = 0; count < 200; ++count) co_await with_permit(gate);
    };
    SECTION("child tasks") { ex::sync_wait(children()); }
    SECTION("repeat") { ex::sync_wait(ex::repeat(round, 200)); }
    SECTION("repeat in repeat") { ex::sync_wait(round | ex::repeat(2) | ex::repeat(100)); }
    SECTION("repeat in a task") { ex::sync_wait(in_task()); }
    SECTION("repeat of a task that stops") {
        ex::sync_wait(ex::just() | ex::let_value(stopping) | ex::upon_stopped([] {}) | ex::repeat(200));
    }
    SECTION("retry") {
        CHECK_THROWS_AS(ex::sync_wait(round | ex::then([] { throw 1; }) | ex::retry({.attempts = 200})), int);
    }
    SECTION("for_each") {
        ex::sync_wait(ex::for_each(std::vector<int>(200), 3, [&](int) { return round; }));
    }
    CHECK(rounds == 200);
    CHECK(positions.size() <= 3);  // after a yield, the work goes on from the loop
}

struct frames {
    int alive = 0, most = 0;

    ex::task<int> fibonacci(int n) {
        most = std::max(most, ++alive);
        int result = n;
        if (n >= 2) {
            const auto [a, b] = co_await ex::when_all(fibonacci(n - 1), fibonacci(n - 2));
            result = a + b;
        }
        --alive;
        co_return result;
    }

    ex::task<int> under(int depth) {
        ex::task<int> next = depth == 0 ? fibonacci(16) : under(depth - 1);
        co_return co_await std::move(next);
    }
};

TEST_CASE("a recursion stays depth-first on a deep stack") {
    frames count;
    CHECK(ex::sync_wait(count.under(GENERATE(0, 100))) == std::tuple(987));
    CHECK(count.most <= 2 * 16);  // a yield may open one more branch
}

TEST_CASE("spawns nested in spawns start at once up to a depth of 64, and the rest on a flat stack") {
    ex::simple_counting_scope scope;
    int started = 0, first_deferred = 0;
    std::function<void()> step = [&] {
        const int own = ++started;
        if (own == 100'000) return;
        ex::spawn(ex::just() | ex::then([&]() noexcept { step(); }), scope.get_token());
        if (started == own && first_deferred == 0) first_deferred = own;
    };
    step();
    ex::sync_wait(scope.join());
    CHECK(started == 100'000);
    CHECK(first_deferred > 64);
}

}  // namespace depth_test
}  // namespace
