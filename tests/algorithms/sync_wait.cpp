#include "support/support.hpp"

#include <memory>
#include <string>
#include <system_error>
#include <thread>

namespace {
namespace sync_wait_test {

using ex::set_value_t;
using test::channel, test::describe, test::script, test::timing;

static_assert(std::is_same_v<ex::this_thread::sync_wait_t, ex::sync_wait_t>);
static_assert(std::is_same_v<ex::this_thread::sync_wait_with_variant_t, ex::sync_wait_with_variant_t>);
static_assert(std::is_same_v<decltype(ex::this_thread::sync_wait), const ex::sync_wait_t>);
static_assert(
    std::is_same_v<decltype(ex::this_thread::sync_wait_with_variant), const ex::sync_wait_with_variant_t>);
static_assert(std::is_same_v<decltype(ex::sync_wait(test::declaring<set_value_t(const int&, char&&)>{})),
                             std::optional<std::tuple<int, char>>>);
static_assert(
    std::is_same_v<decltype(ex::sync_wait_with_variant(test::declaring<set_value_t(int&), set_value_t()>{})),
                   std::optional<std::variant<std::tuple<int>, std::tuple<>>>>);
static_assert(!std::is_invocable_v<ex::sync_wait_t, int>);

TEST_CASE("sync_wait returns values, throws errors, and is empty on stop",
          "[exec.sync.wait][exec.sync.wait.var]") {
    script child{.value = 4, .when = GENERATE(timing::at_once, timing::elsewhere)};
    const auto work = test::play(child);
    CHECK(describe(ex::sync_wait(work)) == "(4)");
    CHECK(describe(ex::sync_wait_with_variant(work)) == "(4)");
    child.how = channel::error;
    CHECK_THROWS_AS(ex::sync_wait(work), int);
    CHECK_THROWS_AS(ex::sync_wait_with_variant(work), int);
    CHECK(describe(ex::sync_wait_with_variant(work | ex::upon_error([](int) {}))) == "()");
    child.how = channel::stopped;
    CHECK(describe(ex::sync_wait(work)) == "none");
    CHECK(describe(ex::sync_wait_with_variant(work)) == "none");
    CHECK(describe(ex::sync_wait(ex::just(std::make_unique<int>(1), std::tuple<>{}))) == "(1, ())");
    CHECK(describe(ex::sync_wait(ex::just(std::tuple{1}))) == "((1))");
}

TEST_CASE("sync_wait turns each kind of error into an exception", "[exec.sync.wait][exec.general]") {
    const auto thrown = [](auto error) {
        script stops{.how = channel::stopped};
        try {
            ex::sync_wait(test::play(stops) | ex::stopped_as_error(std::move(error)));
        } catch (const std::system_error& failure) {
            return "system " + describe(failure.code());
        } catch (...) {
            return describe(std::current_exception());
        }
        return std::string("nothing");
    };
    CHECK(thrown(std::make_exception_ptr(3)) == "thrown 3");
    CHECK(thrown(std::error_code(2, std::generic_category())) == "system code 2");
    CHECK(thrown(std::runtime_error("text")) == "thrown text");
    CHECK(thrown(std::exception_ptr{}).starts_with("thrown"));
}

TEST_CASE("sync_wait throws what a copy or a move of the result throws", "[exec.sync.wait]") {
    for (const channel how : {channel::value, channel::error}) {
        for (long step = 1;; ++step) {
            const test::census census;
            const test::fail_at failure{step};
            script child{.how = how, .value = 1};
            std::string got;
            try {
                got = describe(ex::sync_wait(test::scripted<test::fragile&, test::fragile&>{&child}));
            } catch (...) {
                got = describe(std::current_exception());
            }
            CHECK(census.alive() == 0);
            CHECK(got == (failure.fired() ? "thrown injected" : how == channel::value ? "(1)" : "thrown 1"));
            if (!failure.fired()) break;
        }
    }
}

TEST_CASE("sync_wait's loop answers the scheduler queries and runs on the caller", "[exec.sync.wait]") {
    ex::thread_pool pool{1};
    const auto caller = std::this_thread::get_id();
    const auto work =
        ex::when_all(ex::read_env(ex::get_scheduler), ex::read_env(ex::get_start_scheduler),
                     ex::read_env(ex::get_delegation_scheduler)) |
        ex::let_value([&](auto suggested, auto start, auto delegation) {
            return ex::schedule(pool.get_scheduler()) | ex::continues_on(delegation) | ex::then([=] {
                       return suggested == start && start == delegation &&
                              std::this_thread::get_id() == caller;
                   });
        });
    CHECK(describe(ex::sync_wait(work)) == "(true)");
    static_assert(std::is_same_v<decltype(ex::sync_wait(ex::read_env(ex::get_stop_token))),
                                 std::optional<std::tuple<ex::never_stop_token>>>);
}

TEST_CASE("sync_wait passes on a stop token, and nests", "[exec.sync.wait]") {
    ex::inplace_stop_source source;
    script waits{.when = timing::later};
    std::thread requester{[&] {
        while (waits.starts == 0) std::this_thread::yield();
        source.request_stop();
    }};
    CHECK(describe(ex::sync_wait(test::play(waits), source.get_token())) == "none");
    requester.join();
    CHECK(describe(ex::sync_wait(ex::just(1), source.get_token())) == "(1)");
    CHECK(describe(ex::sync_wait(ex::just(2) | ex::then([](int n) { return ex::sync_wait(ex::just(n)); }))) ==
          "((2))");
}

}  // namespace sync_wait_test
}  // namespace
