#include "support/support.hpp"

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace {
namespace bulk_test {

using ex::set_error_t, ex::set_stopped_t, ex::set_value_t;
using test::channel, test::declaring, test::run, test::sends;

constexpr auto safe = [](auto&&...) noexcept {};
constexpr auto risky = [](auto&&...) {};
using child = declaring<set_value_t(int&), set_value_t(), set_stopped_t()>;

template <class Algorithm>
constexpr bool checks_its_arguments() {
    using owning = decltype([owned = std::unique_ptr<int>()](auto...) {});
    using function = decltype(safe);
    static_assert(!std::is_invocable_v<Algorithm, child, int, function>);
    static_assert(!std::is_invocable_v<Algorithm, child, int, int, function>);
    static_assert(!std::is_invocable_v<Algorithm, child, ex::parallel_policy, double, function>);
    static_assert(!std::is_invocable_v<Algorithm, child, ex::parallel_policy, int, owning>);
    static_assert(sends<decltype(Algorithm{}(child{}, ex::par, 1, safe)), set_value_t(int&), set_value_t(),
                        set_stopped_t()>);
    static_assert(sends<decltype(Algorithm{}(ex::just(), ex::seq, 1, risky)), set_value_t(),
                        test::exception_signature>);
    return sends<decltype(Algorithm{}(ex::just_stopped(), ex::seq, 1, risky)), set_stopped_t()>;
}
static_assert(checks_its_arguments<ex::bulk_t>() && checks_its_arguments<ex::bulk_chunked_t>() &&
              checks_its_arguments<ex::bulk_unchunked_t>());
static_assert(ex::is_execution_policy_v<ex::sequenced_policy> &&
              ex::is_execution_policy_v<ex::parallel_policy>);
static_assert(ex::is_execution_policy_v<ex::unsequenced_policy> &&
              ex::is_execution_policy<ex::parallel_unsequenced_policy>::value);
static_assert(!ex::is_execution_policy_v<int>);

template <class Policy, class Shape>
std::string visits(Policy policy, Shape shape) {
    const auto one = [](Shape index, std::vector<long>& seen) { seen.push_back(static_cast<long>(index)); };
    const auto range = [](Shape begin, Shape end, std::vector<long>& seen) {
        seen.insert(seen.end(), {static_cast<long>(begin), static_cast<long>(end)});
    };
    const auto start = ex::just(std::vector<long>{});
    return run(ex::when_all(start | ex::bulk(policy, shape, one),
                            start | ex::bulk_unchunked(policy, shape, one),
                            start | ex::bulk_chunked(policy, shape, range)));
}

TEST_CASE("by default bulk is serial, and makes no call for an empty shape", "[exec.bulk]") {
    CHECK(visits(ex::par, 3) == "value([0, 1, 2], [0, 1, 2], [0, 3])");
    CHECK(visits(ex::par, 0) == "value([], [], [])");
    CHECK(visits(ex::par, -2) == "value([], [], [])");
    CHECK(visits(ex::seq, std::uint8_t{1}) == "value([0], [0], [0, 1])");
}

TEST_CASE("bulk reaches the largest index of its shape's type", "[exec.bulk]") {
    const auto count = [](std::int8_t, int& calls) { ++calls; };
    CHECK(run(ex::just(0) | ex::bulk(ex::par_unseq, std::int8_t{127}, count) |
              ex::bulk_unchunked(ex::unseq, std::int8_t{127}, count)) == "value(254)");
}

TEST_CASE("bulk's function cannot disturb the loop, and may have state", "[exec.bulk]") {
    const auto greedy = [calls = 0](auto&& index, std::unique_ptr<int>& total) mutable {
        *total += ++calls;
        index = 100;
    };
    CHECK(run(ex::just(std::make_unique<int>(0)) | ex::bulk_unchunked(ex::seq, 3, greedy)) == "value(6)");
    CHECK(run(ex::just(std::make_unique<int>(0)) | ex::bulk(ex::seq, 3, greedy)) == "value(6)");
}

TEST_CASE("bulk stops at an exception, and passes errors and stopped on", "[exec.bulk]") {
    const auto check = [](auto algorithm) {
        int calls = 0;
        test::script input{.value = 1};
        const auto work = test::play(input) | algorithm(ex::par, 5, [&](auto...) { throw ++calls; });
        CHECK(run(work) == "error(thrown 1)");
        input.how = channel::error;
        CHECK(run(work) == "error(1)");
        input.how = channel::stopped;
        CHECK(run(work) == "stopped");
        CHECK(calls == 1);
    };
    check(ex::bulk);
    check(ex::bulk_chunked);
    check(ex::bulk_unchunked);
}

}  // namespace bulk_test
}  // namespace
