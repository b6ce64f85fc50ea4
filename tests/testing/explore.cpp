#include <ex/testing.hpp>
#include <set>
#include <stdexcept>
#include <string>

#include "support/support.hpp"

namespace {
namespace explore_test {

/// Writes each of `letters` in a job of its own.
ex::task<> write(ex::test_context& context, std::string& log, std::string letters) {
    for (const char letter : letters) {
        co_await ex::schedule(context.get_scheduler());
        log += letter;
    }
}

/// The order in which the letters came, with a `!` if the work was stopped.
std::string interleave(ex::test_context& context, const std::string& first, const std::string& second) {
    std::string log;
    if (!context.run(ex::when_all(write(context, log, first), write(context, log, second)))) log += '!';
    return log;
}

template <class Test>
ex::explore_failure failure_of(Test test, const ex::explore_options& options = {}) {
    try {
        ex::explore(test, options);
    } catch (const ex::explore_failure& failure) {
        return failure;
    }
    throw std::logic_error("explore found no failure");
}

TEST_CASE("explore tries every order exactly once") {
    std::multiset<std::string> seen;
    const ex::explore_report report =
        ex::explore([&](ex::test_context& context) { seen.insert(interleave(context, "ab", "xy")); },
                    {.stop_requests = false});
    CHECK(seen == std::multiset<std::string>{"abxy", "axby", "axyb", "xaby", "xayb", "xyab"});
    CHECK(report.runs == 6);
    CHECK(report.exhaustive);
}

TEST_CASE("explore requests stop at every step") {
    std::set<std::string> seen;
    ex::explore([&](auto& context) { seen.insert(interleave(context, "ab", "x")); });
    CHECK(seen == std::set<std::string>{"!", "a!", "x!", "ab!", "ax!", "xa!", "abx", "axb", "xab"});
}

TEST_CASE("a failure's token replays that run and no other") {
    const bool stop_requests = GENERATE(true, false);
    const bool sampled = GENERATE(true, false);
    const std::string bad = stop_requests ? "xya!" : "xyazbc";
    int runs = 0;
    const auto test = [&](ex::test_context& context) {
        ++runs;
        if (interleave(context, "abc", "xyz") == bad) throw std::range_error("bad order");
    };
    const ex::explore_failure failure =
        failure_of(test, {.max_runs = sampled ? 2U : 1000U, .samples = 5000, .stop_requests = stop_requests});
    CHECK_THAT(failure.what(), test::contains('"' + failure.token() + '"') && test::contains("bad order"));
    CHECK_THROWS_AS(std::rethrow_exception(failure.cause()), std::range_error);
    CHECK(failure.token().size() <= 20);

    runs = 0;
    CHECK_THROWS_WITH(ex::replay(failure.token(), test), failure.what());
    CHECK_THROWS_WITH(ex::explore(test, {.replay = failure.token()}), failure.what());
    CHECK(runs == 2);
}

TEST_CASE("past its bound explore samples, and the seed decides how") {
    const auto orders_for = [](std::uint64_t seed) {
        std::string orders;
        const auto report =
            ex::explore([&](ex::test_context& context) { orders += interleave(context, "abcd", "wxyz"); },
                        {.max_runs = 10, .samples = 20, .seed = seed});
        CHECK(report.runs == 30);
        CHECK_FALSE(report.exhaustive);
        return orders;
    };
    CHECK(orders_for(1) == orders_for(1));
    CHECK(orders_for(1) != orders_for(2));
}

TEST_CASE("a test may return a bool or a sender, or make its own context") {
    const auto own_context = [] {
        ex::test_context context;
        return interleave(context, "a", "x") != "xa";
    };
    CHECK(failure_of(own_context).cause() == nullptr);
    CHECK(ex::explore(ex::just()).exhaustive);

    test::script stuck{.when = test::timing::later};
    CHECK_THAT(failure_of([&] { return test::play(stuck); }).what(), test::contains("deadlock"));
}

TEST_CASE("replay refuses a token that is malformed or made for another test") {
    const auto test = [](ex::test_context& context) { interleave(context, "a", "x"); };
    const std::string token =
        GENERATE("", "x", "s", "s-1", "d1", "d1.", "d1.1-", "d1,1", "d99.1", "d0.7", "s99999999999999999999");
    CHECK_THROWS_AS(ex::replay(token, test), std::invalid_argument);
}

}  // namespace explore_test
}  // namespace
