#include "support/support.hpp"

#include <memory>
#include <memory_resource>
#include <string>
#include <vector>

namespace {
namespace factories_test {

using ex::set_error_t, ex::set_stopped_t, ex::set_value_t;
using test::get_colour, test::get_secret, test::run, test::sends, test::sends_in;

static_assert(sends<decltype(ex::just()), set_value_t()>);
static_assert(sends<decltype(ex::just(std::declval<const int&>(), std::declval<std::string&>())),
                    set_value_t(int, std::string)>);
static_assert(sends<const decltype(ex::just(test::fragile{}))&, set_value_t(test::fragile)>);
static_assert(sends<decltype(ex::just_error(1)), set_error_t(int)> &&
              sends<decltype(ex::just_stopped()), set_stopped_t()>);
static_assert(!std::is_invocable_v<ex::just_error_t> && !std::is_invocable_v<ex::just_error_t, int, int>);
static_assert(!std::is_invocable_v<ex::just_stopped_t, int> &&
              !std::is_invocable_v<ex::just_t, std::unique_ptr<int>&>);
static_assert(!std::is_invocable_v<ex::just_t, ex::immovable>);
static_assert(noexcept(ex::just(1)) && !noexcept(ex::just(test::fragile{})));
static_assert(test::connects_without_throwing<decltype(ex::just(test::counted{}))>);
static_assert(!test::connects_without_throwing<decltype(ex::just(test::counted{}))&>);
static_assert(!test::connects_without_throwing<decltype(ex::just(test::fragile{}))>);

TEST_CASE("just completes inside start with what it was given", "[exec.just]") {
    constexpr auto constant = ex::just(1, 2);
    CHECK(test::start(constant).result() == "value(1, 2)");
    CHECK(run(ex::just()) == "value()");
    CHECK(run(ex::just(std::make_unique<int>(3))) == "value(3)");
    CHECK(run(ex::just(std::tuple{1, 2}, std::vector{3})) == "value((1, 2), [3])");
    CHECK(run(ex::just_error(std::make_unique<int>(4))) == "error(4)");
    CHECK(run(ex::just_stopped()) == "stopped");
}

TEST_CASE("just copies an lvalue, and is reusable as one", "[exec.just][exec.snd.concepts]") {
    const test::census census;
    test::counted original{1};
    auto sender = ex::just(original, test::counted{2});
    CHECK((original.value() == 1 && census.copies() == 1));
    CHECK(run(sender) == "value(1, 2)");
    const std::string as_rvalue = run(std::move(sender));
    CHECK(as_rvalue == "value(1, 2)");
    CHECK(census.copies() == 3);
}

struct throwing_query {
    int operator()(const auto&) const { throw 3; }
};
struct void_query {
    void operator()(const auto&) const noexcept {}
};
using read_colour = decltype(ex::read_env(get_colour));
static_assert(ex::dependent_sender<read_colour> && !ex::sender_in<read_colour, ex::env<>>);
static_assert(sends_in<read_colour, test::user_env, set_value_t(int)>);
static_assert(sends_in<decltype(ex::read_env(throwing_query{})), ex::env<>, set_value_t(int),
                       test::exception_signature>);
static_assert(!ex::sender_in<decltype(ex::read_env(void_query{})), ex::env<>>);

TEST_CASE("read_env asks its query in start", "[exec.read.env]") {
    int colour = 1;
    test::operation op{ex::read_env(get_colour), ex::prop{get_colour, std::ref(colour)}};
    colour = 2;
    op.start();
    CHECK(op.result() == "value(2)");
    CHECK(run(ex::read_env(get_secret), test::user_env{}) == "value(2)");
    CHECK(run(ex::read_env(throwing_query{})) == "error(thrown 3)");

    // The answer refers into an environment that get_env returned by value.
    const auto lending = [](const auto& env) noexcept -> const std::string& { return env.query(get_colour); };
    CHECK(run(ex::read_env(lending), ex::prop{get_colour, std::string(40, 'c')}) ==
          "value(" + std::string(40, 'c') + ")");
}

static_assert(!std::is_invocable_v<decltype(ex::write_env), int, ex::env<>>);
static_assert(!ex::dependent_sender<decltype(ex::write_env(ex::just(), test::user_env{}))>);
static_assert(!ex::sender_in<decltype(ex::write_env(ex::read_env(get_secret), ex::env<>{})), test::user_env>);

TEST_CASE("the written environment wins, and the outer one is filtered", "[exec.write.env]") {
    const auto colour = ex::read_env(get_colour);
    CHECK(run(ex::write_env(colour, ex::prop{get_colour, 5}), test::user_env{}) == "value(5)");
    CHECK(run(ex::write_env(colour, ex::prop{get_secret, 5}), test::user_env{}) == "value(1)");
    CHECK(run(ex::write_env(ex::read_env(get_secret), ex::prop{get_secret, 5})) == "value(5)");
    CHECK(run(colour | ex::write_env(ex::prop{get_colour, 5}) | ex::write_env(ex::prop{get_colour, 6})) ==
          "value(5)");

    const auto peek = [](const auto& env) noexcept { return *env.query(get_colour); };
    CHECK(run(ex::write_env(ex::read_env(peek), ex::prop{get_colour, std::make_unique<int>(7)})) ==
          "value(7)");
}

static_assert(sends_in<decltype(ex::unstoppable(ex::read_env(ex::get_stop_token))), test::stoppable_env,
                       set_value_t(const ex::never_stop_token&)>);
static_assert(sends_in<decltype(ex::unstoppable(ex::schedule(test::manual_scheduler{}))), test::stoppable_env,
                       set_value_t()>);

TEST_CASE("unstoppable hides a stop request", "[exec.unstoppable]") {
    ex::inplace_stop_source source;
    test::script child{.value = 1, .when = test::timing::later};
    auto op = test::start(test::play(child) | ex::unstoppable, test::stop_env(source));
    source.request_stop();
    CHECK(child.finish());
    CHECK(op.result() == "value(1)");
}

/// A value, and a function, that tell whether they were built with an allocator.
struct allocator_aware {
    using allocator_type = test::arena_allocator<>;
    allocator_aware() = default;
    allocator_aware(std::allocator_arg_t, const allocator_type& allocator, const allocator_aware&)
        : source(allocator.source) {}
    auto operator()(auto&&...) const { return ex::just(source != nullptr); }
    test::arena* source = nullptr;
};

TEST_CASE("stored data is built with the receiver's allocator", "[exec.snd.expos]") {
    test::arena arena;
    const ex::prop env{ex::get_allocator, test::arena_allocator<>{arena}};
    const auto flatten = ex::let_value([](auto& sender) { return sender; });
    const auto values =
        ex::just(1, allocator_aware{}) | ex::let_value([](int, allocator_aware& value) { return value(); });
    CHECK(run(values, env) == "value(true)");
    CHECK(run(values) == "value(false)");
    CHECK(run(ex::just() | ex::then(allocator_aware{}) | flatten, env) == "value(true)");
    CHECK(run(ex::just_stopped() | ex::upon_stopped(allocator_aware{}) | flatten, env) == "value(true)");
}

}  // namespace factories_test
}  // namespace
