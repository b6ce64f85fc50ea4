#include "support/support.hpp"

#include <memory>
#include <string>

namespace {
namespace then_test {

using ex::set_error_t, ex::set_stopped_t, ex::set_value_t;
using test::channel, test::declaring, test::exception_signature, test::run, test::sends;

using three_ways = declaring<set_value_t(int), set_error_t(char), set_stopped_t()>;
constexpr auto safe = [](auto&&...) noexcept { return 1.0; };
constexpr auto risky = [](auto&&...) {};
constexpr auto same = [](auto&& value) noexcept -> decltype(auto) {
    return std::forward<decltype(value)>(value);
};

static_assert(
    sends<decltype(three_ways{} | ex::then(safe)), set_value_t(double), set_error_t(char), set_stopped_t()>);
static_assert(sends<decltype(three_ways{} | ex::then(risky) | ex::then(risky)), set_value_t(),
                    exception_signature, set_error_t(char), set_stopped_t()>);
static_assert(sends<decltype(three_ways{} | ex::upon_error(safe)), set_value_t(int), set_value_t(double),
                    set_stopped_t()>);
static_assert(sends<decltype(three_ways{} | ex::upon_stopped(risky)), set_value_t(int), set_value_t(),
                    set_error_t(char), exception_signature>);
static_assert(
    sends<decltype(declaring<set_value_t(int), set_value_t()>{} | ex::then(safe)), set_value_t(double)>);
static_assert(sends<decltype(declaring<set_value_t(int&), set_value_t(const int&)>{} | ex::then(same)),
                    set_value_t(int&), set_value_t(const int&)>);
// A function that is never called adds nothing, and need not be callable.
static_assert(sends<decltype(ex::just_stopped() | ex::then(risky)), set_stopped_t()>);
static_assert(sends<decltype(ex::just() | ex::upon_error([](const std::string&) {})), set_value_t()>);
static_assert(!std::is_invocable_v<ex::then_t, int, decltype(safe)> && !std::is_invocable_v<ex::then_t>);

TEST_CASE("each of then, upon_error and upon_stopped handles its own channel", "[exec.then]") {
    const auto results = [](channel how) {
        test::script child{.how = how, .value = 4};
        const auto twice = [](int n) { return n * 2; };
        std::string all = run(test::play(child) | ex::then(twice));
        all += " " + run(test::play(child) | ex::upon_error(twice));
        return all + " " + run(test::play(child) | ex::upon_stopped([] { return 0; }));
    };
    CHECK(results(channel::value) == "value(8) value(4) value(4)");
    CHECK(results(channel::error) == "error(4) value(8) error(4)");
    CHECK(results(channel::stopped) == "stopped stopped value(0)");
}

TEST_CASE("what the function throws becomes an error", "[exec.then]") {
    const auto fail = [](auto&&...) -> int { throw 9; };
    CHECK(run(ex::just() | ex::then(fail)) == "error(thrown 9)");
    CHECK(run(ex::just_error(1) | ex::upon_error(fail)) == "error(thrown 9)");
    CHECK(run(ex::just_stopped() | ex::upon_stopped(fail)) == "error(thrown 9)");

    // The rest of the pipeline does not run inside the catch block.
    CHECK(run(ex::just() | ex::then(fail) | ex::upon_error([](auto) { return std::current_exception(); })) ==
          "value(null)");
}

int negate(int n) { return -n; }

TEST_CASE("the function is called as an rvalue, through invoke", "[exec.then]") {
    struct point {
        int x;
        int plus(int n) const { return x + n; }
    };
    struct once {
        std::unique_ptr<int> owned;
        std::unique_ptr<int> operator()() && { return std::move(owned); }
    };
    point kept{7};
    CHECK(run(ex::just(1) | ex::then(negate)) == "value(-1)");
    CHECK(run(ex::just(point{1}) | ex::then(&point::x)) == "value(1)");
    CHECK(run(ex::just(&kept, 2) | ex::then(&point::plus)) == "value(9)");
    CHECK(run(ex::just(std::ref(kept)) | ex::then(&point::x)) == "value(7)");
    CHECK(run(ex::just(std::make_unique<point>(kept), 1) | ex::then(&point::plus)) == "value(8)");
    CHECK(run(ex::just() | ex::then(once{std::make_unique<int>(3)})) == "value(3)");
}

TEST_CASE("then passes references and immovable results on as they are", "[exec.then]") {
    struct pinned : ex::immovable {
        int value = 5;
    };
    int target = 1;
    CHECK(run(ex::just() | ex::then([&]() -> int& { return target; }) | ex::then([](int& n) { ++n; })) ==
          "value()");
    CHECK(target == 2);
    CHECK(run(ex::just() | ex::then([] { return pinned{}; }) |
              ex::then([](pinned&& made) { return made.value; })) == "value(5)");

    const test::census census;
    CHECK(run(ex::just(test::counted{1}) | ex::then(same) |
              ex::then([](test::counted taken) { return taken; })) == "value(1)");
    CHECK(census.copies() == 0);
}

}  // namespace then_test
}  // namespace
