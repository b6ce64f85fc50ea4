// A task that awaits when_all or when_all_range of other tasks takes a path of its own, which must mean the
// same as the algorithms.
#include "support/support.hpp"
#include "support/virtual_time.hpp"

#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <memory>
#include <numeric>
#include <random>
#include <span>
#include <stdexcept>
#include <string>
#include <tuple>
#include <vector>

namespace {
namespace fork_join_test {

using namespace std::chrono_literals;
using pool_scheduler = ex::thread_pool::scheduler_type;
using queued_task = decltype(ex::starts_on(std::declval<pool_scheduler>(), std::declval<ex::task<int>>()));

ex::task<int> number(int value) { co_return value; }
ex::task<> nothing() { co_return; }
ex::task<std::unique_ptr<int>> boxed(int value) { co_return std::make_unique<int>(value); }

ex::task<int> failure(const char* text) {
    throw std::runtime_error(text);
    co_return 0;
}

ex::task<int> for_ever() {
    co_await ex::sleep_for(24h);
    co_return 0;
}

template <class Sender>
ex::task<std::string> outcome_of(Sender work) {
    try {
        co_await std::move(work);
    } catch (const std::runtime_error& error) {
        co_return error.what();
    }
    co_return "value";
}

template <class Scheduler>
ex::task<int> fibonacci(Scheduler workers, int n) {
    if (n < 2) co_return n;
    const auto [left, right] = co_await ex::when_all(ex::starts_on(workers, fibonacci(workers, n - 1)),
                                                     ex::starts_on(workers, fibonacci(workers, n - 2)));
    co_return left + right;
}

TEST_CASE("a task gets the results of its children in order, without those that have none") {
    const auto body = [](pool_scheduler workers) -> ex::task<int> {
        co_await ex::when_all(nothing(), ex::starts_on(workers, nothing()));
        const int only = co_await ex::when_all(nothing(), ex::starts_on(workers, number(1)));
        const auto [second, third] =
            co_await ex::when_all(ex::starts_on(workers, boxed(2)), nothing(), number(3));
        std::vector<queued_task> none;
        std::vector<ex::task<std::unique_ptr<int>>> boxes;
        boxes.push_back(boxed(4));
        boxes.push_back(boxed(5));
        const std::vector<int> empty = co_await ex::when_all_range(std::move(none));
        const auto opened = co_await ex::when_all_range(std::move(boxes));
        co_return empty.empty()
            ? (only * 10'000) + (*second * 1'000) + (third * 100) + (*opened[0] * 10) + *opened[1]
            : 0;
    };
    ex::thread_pool pool(GENERATE(1, 3));
    const pool_scheduler workers = pool.get_scheduler();
    CHECK(ex::sync_wait(body(workers)) == std::tuple(12'345));
    CHECK(ex::sync_wait(ex::starts_on(workers, body(workers))) == std::tuple(12'345));
    CHECK(ex::sync_wait(ex::starts_on(workers, fibonacci(workers, 18))) == std::tuple(2'584));
}

TEST_CASE("a child task that fails stops its siblings, and its error goes before their stop") {
    ex::thread_pool pool(GENERATE(1, 3));
    const pool_scheduler workers = pool.get_scheduler();
    const auto queued = [&](ex::task<int> work) { return ex::starts_on(workers, std::move(work)); };
    const auto outcome = [&](auto work) {
        return std::get<0>(ex::sync_wait(ex::starts_on(workers, outcome_of(std::move(work)))).value());
    };
    CHECK(outcome(ex::when_all(queued(failure("first")), for_ever())) == "first");
    CHECK(outcome(ex::when_all(for_ever(), queued(for_ever()), queued(failure("last")))) == "last");
    CHECK(outcome(ex::when_all(failure("first"), failure("second"))) == "first");

    std::vector<queued_task> many;
    many.reserve(9);
    for (int index = 0; index < 9; ++index)
        many.push_back(queued(index == 4 ? failure("fifth") : for_ever()));
    // NOLINTNEXTLINE(bugprone-use-after-move): the macro evaluates it once
    CHECK(outcome(ex::when_all_range(std::move(many))) == "fifth");
}

TEST_CASE("a stop request, or a deadline, reaches the child tasks and ends their parent") {
    ex::thread_pool pool(2);
    const pool_scheduler workers = pool.get_scheduler();
    const auto parent = [&] {
        return ex::starts_on(workers,
                             outcome_of(ex::when_all(ex::starts_on(workers, for_ever()), for_ever())));
    };
    CHECK(!ex::sync_wait(parent() | ex::stop_when(ex::sleep_for(1ms))));
    CHECK_THROWS_AS(ex::sync_wait(parent() | ex::timeout(1ms)), ex::timeout_error);
}

TEST_CASE("a queued child task does not begin once its sibling has failed") {
    ex::thread_pool pool(1);
    const pool_scheduler workers = pool.get_scheduler();
    bool has_begun = false;
    const auto late = [](bool& flag) -> ex::task<> {
        flag = true;
        co_return;
    };
    auto both = ex::when_all(ex::starts_on(workers, late(has_begun)), failure("early"));
    // NOLINTNEXTLINE(bugprone-use-after-move): the macro evaluates it once
    CHECK(ex::sync_wait(ex::starts_on(workers, outcome_of(std::move(both)))) == std::tuple("early"));
    CHECK(!has_begun);
}

TEST_CASE("a permit that one child task has got goes back as soon as another fails") {
    using permit =
        std::tuple_element_t<0,
                             decltype(ex::sync_wait(std::declval<ex::semaphore&>().acquire()))::value_type>;
    const auto take = [](ex::semaphore& from) -> ex::task<permit> { co_return co_await from.acquire(); };
    const auto insist = [](ex::semaphore& from) -> ex::task<> { co_await ex::unstoppable(from.acquire()); };
    ex::semaphore single(1);
    CHECK(ex::sync_wait(outcome_of(ex::when_all(take(single), insist(single), failure("after")))) ==
          std::tuple("after"));
    const auto take_anyway = [&] {
        return [](ex::task<permit> work) -> ex::task<permit> {
            co_return co_await ex::unstoppable(std::move(work));
        }(take(single));
    };
    CHECK(ex::sync_wait(outcome_of(ex::when_all(failure("before"), take_anyway(), insist(single)))) ==
          std::tuple("before"));
}

TEST_CASE("each child task stays on its own scheduler, and their parent goes on where it was") {
    const auto stays_on = [](pool_scheduler home) -> ex::task<bool> {
        const bool began_there = home.running_in_this_thread();
        co_await ex::sleep_for(1ms);
        co_return began_there&& home.running_in_this_thread();
    };
    const auto parent = [&](pool_scheduler home, pool_scheduler away) -> ex::task<bool> {
        const auto [first, second, third] = co_await ex::when_all(
            ex::starts_on(home, stays_on(home)), stays_on(home), ex::starts_on(away, stays_on(away)));
        co_return first && second && third&& home.running_in_this_thread();
    };
    const auto off_the_pool = [&](pool_scheduler away) -> ex::task<bool> {
        const std::thread::id before = std::this_thread::get_id();
        const auto [first, second] =
            co_await ex::when_all(ex::starts_on(away, stays_on(away)), ex::starts_on(away, stays_on(away)));
        co_return first && second && std::this_thread::get_id() == before;
    };
    // A parent that is itself a queued child has the worker to itself, and so may run children in place.
    const auto grandparent = [&](pool_scheduler home, pool_scheduler away) -> ex::task<bool> {
        co_return co_await ex::when_all(ex::starts_on(home, parent(home, away)));
    };
    ex::thread_pool home(GENERATE(1, 2));
    ex::thread_pool away(1);
    CHECK(ex::sync_wait(ex::starts_on(
              home.get_scheduler(), parent(home.get_scheduler(), away.get_scheduler()))) == std::tuple(true));
    CHECK(ex::sync_wait(grandparent(home.get_scheduler(), away.get_scheduler())) == std::tuple(true));
    CHECK(ex::sync_wait(off_the_pool(away.get_scheduler())) == std::tuple(true));
}

TEST_CASE("queued child tasks run at the same time, whatever their parent's caller has left to do") {
    ex::thread_pool pool(3);
    const pool_scheduler workers = pool.get_scheduler();
    test::meeting all(3);
    const auto attend = [&]() -> ex::task<> {
        all.attend();
        co_return;
    };
    const auto two = [&]() -> ex::task<> {
        co_await ex::when_all(ex::starts_on(workers, attend()), ex::starts_on(workers, attend()));
    };
    const auto beside_a_task = [&]() -> ex::task<> { co_await ex::when_all(two(), attend()); };
    const auto third = ex::just() | ex::then([&] { all.attend(); });
    SECTION("a sibling that is a task") { ex::sync_wait(ex::starts_on(workers, beside_a_task())); }
    SECTION("a sibling that is not") { ex::sync_wait(ex::starts_on(workers, ex::when_all(two(), third))); }
    SECTION("the rest of a function that spawns") {
        ex::counting_scope scope;
        ex::sync_wait(ex::schedule(workers) | ex::then([&] {
                          auto here = ex::write_env(two(), ex::prop(ex::get_start_scheduler, workers));
                          ex::spawn(std::move(here) | ex::upon_error([](auto) noexcept {}),
                                    scope.get_token());
                          all.attend();
                      }));
        ex::sync_wait(scope.join());
    }
    CHECK(all.took_place());
}

TEST_CASE("a child task may block in sync_wait on its own pool") {
    ex::thread_pool pool(1);
    const pool_scheduler workers = pool.get_scheduler();
    const auto blocker = [&]() -> ex::task<int> {
        co_return std::get<0>(ex::sync_wait(ex::starts_on(workers, fibonacci(workers, 6))).value());
    };
    const auto parent = [&]() -> ex::task<int> {
        const auto [first, second] =
            co_await ex::when_all(ex::starts_on(workers, blocker()), ex::starts_on(workers, blocker()));
        co_return first + second + co_await fibonacci(workers, 6);
    };
    CHECK(ex::sync_wait(ex::starts_on(workers, parent())) == std::tuple(24));
}

ex::task<int> length_of_chain(int links) {
    if (links == 0) co_return 0;
    const auto [rest, one] = co_await ex::when_all(length_of_chain(links - 1), number(1));
    co_return rest + one;
}

TEST_CASE("child tasks nest far deeper than a stack would hold") {
    CHECK(ex::sync_wait(length_of_chain(50'000)) == std::tuple(50'000));
}

/// Would take years, unless it is stopped.
template <class Scheduler>
ex::task<int> endless(Scheduler workers, std::atomic<bool>& has_begun) {
    has_begun = true;
    co_return co_await fibonacci(workers, 90);
}

TEST_CASE("a recursion on a pool's only worker leaves turns for everything else") {
    ex::thread_pool pool(1);
    const pool_scheduler workers = pool.get_scheduler();
    std::atomic<bool> has_begun{false};
    ex::counting_scope scope;
    const auto recurse_on = [&](auto where) {
        ex::spawn(ex::starts_on(where, endless(where, has_begun)) | ex::then([](int) noexcept {}) |
                      ex::upon_error([](auto) noexcept {}),
                  scope.get_token());
    };
    SECTION("with no priority") { recurse_on(workers); }
    SECTION("with a priority") {
        recurse_on(pool.get_scheduler(GENERATE(ex::priority::high, ex::priority::low)));
    }
    REQUIRE(test::eventually([&] { return has_begun.load(); }));

    CHECK(ex::sync_wait(ex::schedule(workers)));
    CHECK(ex::sync_wait(ex::schedule_after(workers, 1ms)));
    CHECK(ex::sync_wait(ex::schedule(pool.get_scheduler(ex::priority::high))));
    CHECK(ex::sync_wait(ex::schedule(pool.get_scheduler(ex::priority::low))));
    scope.request_stop();
    ex::sync_wait(scope.join());
}

TEST_CASE("child tasks with a priority take the direct path, and keep to that priority") {
    using priority_scheduler = ex::thread_pool::priority_scheduler_type;
    STATIC_REQUIRE(
        ex::detail::can_fork<decltype(ex::starts_on(std::declval<priority_scheduler>(), number(1)))>);

    const ex::priority level = GENERATE(ex::priority::high, ex::priority::normal, ex::priority::low);
    ex::thread_pool several(3);
    CHECK(ex::sync_wait(ex::starts_on(several.get_scheduler(level),
                                      fibonacci(several.get_scheduler(level), 18))) == std::tuple(2'584));

    ex::thread_pool pool(1);
    std::string order;
    const auto child = [&](ex::priority wanted, char name) {
        const auto note = [](priority_scheduler where, std::string& log, char own) -> ex::task<> {
            const auto start = co_await ex::read_env(ex::get_start_scheduler);
            log += start == where ? own : '?';
        };
        return ex::starts_on(pool.get_scheduler(wanted), note(pool.get_scheduler(wanted), order, name));
    };
    const auto parent = [&]() -> ex::task<> {
        co_await ex::when_all(child(ex::priority::high, 'h'), child(ex::priority::normal, 'n'),
                              child(ex::priority::low, 'l'));
    };
    ex::sync_wait(ex::starts_on(pool.get_scheduler(level), parent()));
    CHECK(order == "hnl");
}

template <class Sender>
constexpr bool takes_direct_path = ex::detail::has_direct_awaiter<Sender, ex::task<>::promise_type>;

TEST_CASE("a then after the children keeps the direct path, and gets their values") {
    const auto body = [](pool_scheduler workers) -> ex::task<int> {
        const auto add = ex::then([](std::unique_ptr<int> left, int right) { return *left + right; });
        auto sum = ex::when_all(ex::starts_on(workers, boxed(1)), nothing(), number(2)) | add;
        auto chain = std::move(sum) | ex::then([](int value) { return std::make_unique<int>(value * 10); });
        static_assert(takes_direct_path<decltype(sum)> && takes_direct_path<decltype(chain)>);
        int total = *co_await std::move(chain);

        co_await (ex::when_all(nothing()) | ex::then([&] { total += 100; }) |
                  ex::then([&] { total += 100; }));

        std::array tasks{number(1'000), number(2'000), number(4'000)};
        std::array<int, 1> last{};
        total += co_await (ex::when_all_range(std::span(tasks).first(2)) |
                           ex::then([](std::vector<int> both) { return both[0] + both[1]; }));
        co_return co_await (ex::when_all_range(std::span(tasks).last(1), last) |
                            ex::then([&] { return total + last[0]; }));
    };
    ex::thread_pool pool(GENERATE(1, 3));
    CHECK(ex::sync_wait(body(pool.get_scheduler())) == std::tuple(7'230));
    CHECK(ex::sync_wait(ex::starts_on(pool.get_scheduler(), body(pool.get_scheduler()))) ==
          std::tuple(7'230));
}

TEST_CASE("a then after the children is skipped if one fails or stops, and may throw") {
    int calls = 0;
    const auto count = ex::then([&](auto... /*values*/) { ++calls; });
    const auto fail = ex::then([](int /*value*/) { throw std::runtime_error("in then"); });
    ex::test_context context;
    const auto outcome = [&](auto work) { return test::outcome(context, outcome_of(std::move(work))); };
    const auto stops = []() -> ex::task<> { co_await ex::just_stopped(); };
    CHECK(outcome(ex::when_all(number(1), failure("child")) | count) == "value(child)");
    CHECK(outcome(ex::when_all(number(1), stops()) | count) == "stopped");
    CHECK(outcome(ex::when_all(number(1)) | fail | count) == "value(in then)");
    CHECK(calls == 0);
}

TEST_CASE("a then after the children runs where the last one ends, as it does without the direct path") {
    const auto body = [](pool_scheduler home, pool_scheduler away) -> ex::task<bool> {
        // The child ends only once this task's worker is free again, and so after the task has suspended.
        const auto child = [](pool_scheduler parents) -> ex::task<> { co_await ex::schedule(parents); };
        const bool was_away = co_await (ex::when_all(ex::starts_on(away, child(home))) |
                                        ex::then([&] { return away.running_in_this_thread(); }));
        co_return (was_away && home.running_in_this_thread());
    };
    ex::thread_pool home(1), away(1);
    CHECK(ex::sync_wait(ex::starts_on(home.get_scheduler(),
                                      body(home.get_scheduler(), away.get_scheduler()))) == std::tuple(true));
}

/// What a node of a random tree does, and in which order, as a function of its seed alone.
struct tree_run {
    bool is_direct;
    std::string events;

    ex::task<int> node(unsigned seed, int depth) {
        std::minstd_rand random(seed);
        random.discard(1);
        const auto pick = [&](unsigned below) { return static_cast<unsigned>(random() % below); };
        const auto child = [&] { return node(pick(1'000'000) + 1, depth - 1); };
        const test::counted local;
        events += " " + std::to_string(seed);
        if (pick(4) == 0) co_await ex::schedule(co_await ex::read_env(ex::get_start_scheduler));
        if (pick(40) == 0) throw std::runtime_error(std::to_string(seed));
        if (pick(40) == 0) co_await ex::just_stopped();
        if (depth == 0) co_return 1;

        // An adaptor that changes nothing hides the algorithm from the task.
        const auto hidden = [](auto work) { return ex::write_env(std::move(work), ex::env<>{}); };
        std::vector<ex::task<int>> children;
        for (unsigned left = pick(4); left != 0; --left) children.push_back(child());
        std::vector<int> counts;
        if (children.size() == 2 && pick(2) == 0) {
            auto both = ex::when_all(std::move(children[0]), std::move(children[1]));
            std::tuple<int, int> pair;
            if (is_direct) {
                pair = co_await std::move(both);
            } else {
                pair = co_await hidden(std::move(both));
            }
            counts = {std::get<0>(pair), std::get<1>(pair)};
        } else if (pick(2) == 0) {
            counts.resize(children.size());
            auto all = ex::when_all_range(std::span(children), counts) | ex::then([&, fails = pick(40) == 0] {
                           events += " then";
                           if (fails) throw std::runtime_error("then");
                       });
            if (is_direct) {
                co_await std::move(all);
            } else {
                co_await hidden(std::move(all));
            }
        } else if (is_direct) {
            counts = co_await ex::when_all_range(std::move(children));
        } else {
            counts = co_await hidden(ex::when_all_range(std::move(children)));
        }
        events += " /" + std::to_string(seed);
        co_return std::accumulate(counts.begin(), counts.end(), 1);
    }

    /// The tree hangs from a chain of `padding` tasks, so that it meets the limit of the stack somewhere.
    ex::task<int> below(int padding, unsigned seed) {
        ex::task<int> next = padding == 0 ? node(seed, 5) : below(padding - 1, seed);
        co_return co_await std::move(next);
    }

    std::string story(int padding, unsigned seed) {
        try {
            const auto result = ex::sync_wait(below(padding, seed));
            return events + (result ? " = " + std::to_string(std::get<0>(*result)) : " stopped");
        } catch (const std::runtime_error& error) {
            return events + " error " + error.what();
        }
    }
};

TEST_CASE("random trees of tasks do the same, in the same order, with and without the direct path") {
    const test::census values;
    for (unsigned seed = 1; seed <= 400; ++seed) {
        const std::string expected = tree_run{false, {}}.story(0, seed);
        for (const int padding : {0, 59, 62, 100}) {
            CAPTURE(seed, padding);
            REQUIRE(tree_run{true, {}}.story(padding, seed) == expected);
        }
    }
    CHECK(values.alive() == 0);
}

}  // namespace fork_join_test
}  // namespace
