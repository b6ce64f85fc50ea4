// An adaptor on the kit is as good as the library's own. tests/contract and tests/compile_fail have the rest.
#include <ex/inspect.hpp>
#include <string>

#include "../../examples/extending/tap.hpp"
#include "copied/then.hpp"
#include "support/support.hpp"

namespace {
namespace adaptors_test {

constexpr auto nothing = [](auto&&...) noexcept {};

static_assert(!std::is_same_v<copied::then_t, ex::then_t>);
static_assert(test::sends<decltype(ex::just(1) | copied::then(nothing)), ex::set_value_t()>);
static_assert(test::sends<decltype(ex::just(1) | tap(nothing)), ex::set_value_t(int)>);
static_assert(
    test::sends<decltype(ex::just(1) | tap([](int) {})), ex::set_value_t(int), test::exception_signature>);

TEST_CASE("a user's adaptor takes a dependent sender", "[kit]") {
    const auto colour = ex::read_env(test::get_colour);
    const auto work = colour | copied::then([](int value) { return value + 1; }) | tap(nothing);
    STATIC_REQUIRE(ex::dependent_sender<decltype(work)>);
    CHECK(test::run(work, test::user_env{}) == "value(2)");
}

TEST_CASE("a user's adaptor shows in describe, with its child", "[kit]") {
    const std::string tree = ex::describe(ex::just(1) | tap(nothing) | copied::then(nothing));
    CHECK_THAT(tree, Catch::Matchers::StartsWith("then -> value()"));
    CHECK(tree.find("\n`- tap -> value(int)") != std::string::npos);
    CHECK(tree.find("\n   `- just -> value(int)") != std::string::npos);
}

TEST_CASE("a bulk that follows a user's adaptor stays parallel", "[kit]") {
    ex::thread_pool pool{2};
    test::meeting both{2};
    ex::sync_wait(ex::schedule(pool.get_scheduler()) | copied::then(nothing) | tap(nothing) |
                  ex::bulk_unchunked(ex::par, 2, [&](int) { both.attend(); }));
    CHECK(both.took_place());
}

TEST_CASE("a read under a user's adaptor still takes part in a select", "[kit]") {
    ex::channel<int> left{1}, right{1};
    ex::sync_wait(ex::when_all(left.send(1), right.send(2)));
    const auto read = [](ex::channel<int>& from) {
        return from.next() | tap(nothing) | copied::then([](std::optional<int> item) { return *item; });
    };
    CHECK(std::get<0>(ex::sync_wait(ex::when_any(read(left), read(right))).value()) == 1);
    right.close();
    CHECK(std::get<0>(ex::sync_wait(right.next()).value()) == 2);
}

}  // namespace adaptors_test
}  // namespace
