#include "support/support.hpp"

#include <memory>
#include <string>

namespace {
namespace let_test {

using ex::set_error_t, ex::set_stopped_t, ex::set_value_t;
using test::channel, test::declaring, test::exception_signature, test::run, test::sends, test::timing;

using three_ways = declaring<set_value_t(int), set_error_t(char), set_stopped_t()>;
constexpr auto safe = [](auto&&...) noexcept { return ex::just(1.0); };
constexpr auto risky = [](auto&&...) { return ex::just(); };
constexpr auto echo = [](auto&... values) noexcept { return ex::just(values...); };

static_assert(sends<decltype(three_ways{} | ex::let_value(safe)), set_value_t(double), set_error_t(char),
                    set_stopped_t()>);
static_assert(sends<decltype(three_ways{} | ex::let_error(safe)), set_value_t(int), set_value_t(double),
                    set_stopped_t()>);
static_assert(sends<decltype(three_ways{} | ex::let_stopped(safe)), set_value_t(int), set_value_t(double),
                    set_error_t(char)>);
static_assert(
    sends<decltype(declaring<set_value_t(int), set_value_t(int&), set_value_t()>{} | ex::let_value(echo)),
          set_value_t(int), set_value_t()>);
static_assert(sends<decltype(ex::just_stopped() | ex::let_value(risky)), set_stopped_t()>);

// An error is added if the call, the copy or the second connect can throw, and only then.
static_assert(sends<decltype(ex::just() | ex::let_value(risky)), set_value_t(), exception_signature>);
static_assert(
    sends<decltype(declaring<set_value_t(test::counted)>{} | ex::let_value(safe)), set_value_t(double)>);
static_assert(sends<decltype(declaring<set_value_t(test::counted&)>{} | ex::let_value(safe)),
                    set_value_t(double), exception_signature>);
static_assert(sends<decltype(ex::just() | ex::let_value([]() noexcept { return test::scripted<>{}; })),
                    set_value_t(int), set_error_t(int), set_stopped_t(), exception_signature>);
static_assert(!std::is_invocable_v<ex::let_stopped_t, three_ways, void (*)(int)>);
static_assert(ex::dependent_sender<decltype(ex::just() |
                                            ex::let_value([] { return ex::read_env(test::get_colour); }))>);

TEST_CASE("each of let_value, let_error and let_stopped handles its own channel", "[exec.let]") {
    const auto results = [](channel first, channel second) {
        test::script child{.how = first, .value = 4}, next{.how = second, .value = 5};
        const auto go_on = [&](auto&...) { return test::play(next); };
        std::string all = run(test::play(child) | ex::let_value(go_on));
        all += " " + run(test::play(child) | ex::let_error(go_on));
        return all + " " + run(test::play(child) | ex::let_stopped(go_on));
    };
    CHECK(results(channel::value, channel::value) == "value(5) value(4) value(4)");
    CHECK(results(channel::value, channel::error) == "error(5) value(4) value(4)");
    CHECK(results(channel::error, channel::stopped) == "error(4) stopped error(4)");
    CHECK(results(channel::stopped, channel::value) == "stopped stopped value(5)");
}

TEST_CASE("let stores copies, destroys the first operation, calls, connects and starts", "[exec.let]") {
    const test::census census;
    test::script first{.value = 4}, second{.when = timing::later};
    int destroyed_before_call = 0;
    auto op =
        test::start(test::scripted<const test::counted&>{&first} | ex::let_value([&](test::counted& copy) {
                        destroyed_before_call = first.destructions;
                        return test::play(second) | ex::then([&copy](int) { return copy.value(); });
                    }));
    CHECK(destroyed_before_call == 1);
    CHECK((census.alive() == 1 && second.starts == 1));
    second.finish();
    CHECK(op.result() == "value(4)");
    CHECK(census.alive() == 0);
}

TEST_CASE("let's copies and its function outlive the second operation", "[exec.let]") {
    struct reads_when_destroyed {
        reads_when_destroyed(const test::counted& first, const test::counted& second)
            : a(&first), b(&second) {}
        reads_when_destroyed(const reads_when_destroyed&) = default;
        ~reads_when_destroyed() { (void)(a->value() + b->value()); }
        int operator()() const { return a->value() + b->value(); }
        const test::counted *a, *b;
    };
    CHECK(run(ex::just(test::counted{1}) | ex::let_value([captured = test::counted{2}](test::counted& copy) {
                  return ex::just() | ex::then(reads_when_destroyed{copy, captured});
              })) == "value(3)");
}

TEST_CASE("a throwing copy, call or connect in let becomes an error", "[exec.let]") {
    for (const long step : {2, 3, 4}) {
        test::script first, second;
        const test::fail_at failure{step};
        CHECK(run(test::scripted<const test::counted&>{&first} | ex::let_value([&](test::counted&) {
                      test::failure_point();
                      return test::play(second);
                  })) == "error(thrown injected)");
        CHECK(second.starts == 0);
    }
}

TEST_CASE("let takes move-only values and functions, and senders returned by reference", "[exec.let]") {
    CHECK(run(ex::just(std::make_unique<int>(1)) |
              ex::let_value([other = std::make_unique<int>(2)](std::unique_ptr<int>& value) mutable {
                  return ex::just(std::move(value), std::move(other));
              })) == "value(1, 2)");

    auto kept = ex::just(test::counted{3});
    const auto lend = ex::just() | ex::let_value([&]() -> auto& { return kept; });
    CHECK(run(lend) + run(lend) == "value(3)value(3)");

    // The first and the second operation may have the same sender type.
    CHECK(run(ex::just(1) | ex::let_value(echo) | ex::let_value(echo)) == "value(1)");
}

TEST_CASE("the second sender starts where the first completed", "[exec.let]") {
    test::manual_context a{"a"}, outer{"outer"};
    const auto is_started_on = [](test::manual_context& expected) {
        return [&expected](auto&...) {
            return ex::read_env(ex::get_start_scheduler) |
                   ex::then([&expected](test::manual_scheduler found) { return found.context == &expected; });
        };
    };
    auto hopped =
        test::start(ex::schedule(a.get_scheduler()) | ex::let_value(is_started_on(a)), outer.start_env());
    a.run_all();
    CHECK(hopped.result() == "value(true)");
    CHECK(run(ex::just() | ex::let_value(is_started_on(outer)), outer.start_env()) == "value(true)");
    CHECK(run(ex::just_error(1) | ex::let_error(is_started_on(outer)), outer.start_env()) == "value(true)");
    CHECK(run(ex::just() | ex::let_value(is_started_on(a)), ex::prop{ex::get_scheduler, a.get_scheduler()}) ==
          "value(true)");
}

}  // namespace let_test
}  // namespace
