#include "support/support.hpp"

#include <memory>
#include <optional>
#include <thread>

namespace {
namespace counting_scope_test {

using ex::set_error_t, ex::set_stopped_t, ex::set_value_t;
using test::play, test::script, test::timing;

constexpr ex::prop here{ex::get_start_scheduler, ex::inline_scheduler{}};

template <class Scope>
using association_of = decltype(std::declval<Scope&>().get_token().try_associate());

struct bool_token {
    static bool try_associate() { return true; }
    template <class Sender>
    static Sender wrap(Sender sender) {
        return sender;
    }
};
static_assert(!ex::scope_token<bool_token> && !ex::scope_token<int> &&
              !ex::scope_association<std::unique_ptr<int>>);

template <class Scope>
constexpr bool has_the_shape_of_a_scope() {
    using join = decltype(std::declval<Scope&>().join());
    static_assert(ex::scope_token<typename Scope::token> && ex::scope_association<association_of<Scope>>);
    static_assert(!std::is_copy_constructible_v<association_of<Scope>> &&
                  !std::is_move_constructible_v<Scope>);
    static_assert(std::is_nothrow_default_constructible_v<Scope> && noexcept(std::declval<Scope&>().join()));
    static_assert(ex::dependent_sender<join> && !ex::sender_in<join, ex::env<>>);
    static_assert(test::sends_in<join, std::decay_t<decltype(here)>, set_value_t()>);
    static_assert(test::sends_in<join, ex::prop<ex::get_start_scheduler_t, test::fallible_scheduler>,
                                 set_value_t(), set_error_t(int), set_stopped_t()>);
    return Scope::max_associations > 1'000'000;
}
static_assert(has_the_shape_of_a_scope<ex::simple_counting_scope>() &&
              has_the_shape_of_a_scope<ex::counting_scope>());
static_assert(std::is_same_v<decltype(std::declval<ex::simple_counting_scope::token>().wrap(
                                 std::declval<test::scripted<>&>())),
                             test::scripted<>&>);

TEMPLATE_TEST_CASE("an association is owned by one object", "[exec.scope.concepts]",
                   ex::simple_counting_scope, ex::counting_scope) {
    TestType scope, other;
    association_of<TestType> none;
    CHECK((!none && !none.try_associate()));

    auto first = scope.get_token().try_associate();
    auto second = first.try_associate();
    auto moved = std::move(first);
    CHECK((!first && second && moved));  // NOLINT(bugprone-use-after-move): the state is specified

    auto joining = test::start(scope.join(), here);
    second = other.get_token().try_associate();
    CHECK_FALSE(joining.done());
    moved = std::move(second);
    CHECK(joining.result() == "value()");
    moved = {};
    CHECK(test::start(other.join(), here).result() == "value()");
}

TEMPLATE_TEST_CASE("join completes inline when no work is left", "[exec.counting.scopes.general]",
                   ex::simple_counting_scope, ex::counting_scope) {
    test::manual_context never_run;
    TestType scope;
    if (GENERATE(false, true)) CHECK(static_cast<bool>(scope.get_token().try_associate()));
    if (GENERATE(false, true)) scope.close();
    for (int again = 0; again < 2; ++again) {
        CHECK(test::start(scope.join(), never_run.start_env()).result() == "value()");
        CHECK_FALSE(static_cast<bool>(scope.get_token().try_associate()));
    }
}

TEMPLATE_TEST_CASE("join does not close, and waiting joins complete on their schedulers",
                   "[exec.simple.counting.mem]", ex::simple_counting_scope, ex::counting_scope) {
    test::manual_context a{"a"}, b{"b"};
    TestType scope;
    const auto token = scope.get_token();
    auto held = token.try_associate();
    {
        const test::operation never_started{scope.join(), a.start_env()};
    }
    auto first = test::start(scope.join(), a.start_env());
    auto second = test::start(scope.join(), ex::prop{ex::get_start_scheduler, b.get_fallible_scheduler()});
    b.error = 3;

    auto late = token.try_associate();
    CHECK(static_cast<bool>(late));
    if (GENERATE(false, true)) {
        scope.close();
        CHECK((!token.try_associate() && !late.try_associate()));
    }
    held = {};
    CHECK(test::drain(a, b) == 0);
    late = {};
    CHECK((!token.try_associate() && !first.done()));
    test::drain(a, b);
    CHECK(first.result() + first.place() + second.result() == "value()aerror(3)");
}

TEMPLATE_TEST_CASE("completing one join may destroy the scope while others wait",
                   "[exec.simple.counting.mem]", ex::simple_counting_scope, ex::counting_scope) {
    auto scope = std::make_unique<TestType>();
    auto held = scope->get_token().try_associate();
    const auto join_and_destroy = scope->join() | ex::then([&]() noexcept { scope.reset(); });
    auto first = test::start(join_and_destroy, here);
    auto second = test::start(join_and_destroy, here);
    held = {};
    CHECK(first.result() + second.result() == "value()value()");
}

TEMPLATE_TEST_CASE("an unused scope needs no join, closed or not", "[exec.simple.counting.ctor]",
                   ex::simple_counting_scope, ex::counting_scope) {
    const TestType untouched;
    TestType closed;
    closed.close();
    CHECK_FALSE(static_cast<bool>(closed.get_token().try_associate()));
}

TEST_CASE("wrapped work hears the scope and its receiver", "[exec.scope.counting][exec.stop.when]") {
    ex::counting_scope scope;
    ex::inplace_stop_source source;
    script child{.when = timing::later}, other{.when = timing::later};
    auto both = test::start(scope.get_token().wrap(play(child)), test::stop_env(source));
    auto scope_only = test::start(scope.get_token().wrap(play(other)));
    if (GENERATE(false, true)) {
        source.request_stop();
        CHECK((both.done() && !scope_only.done()));
    }
    scope.request_stop();
    CHECK(both.result() + scope_only.result() == "stoppedstopped");

    // The request neither closes nor joins, and later work hears it too.
    script late{.when = timing::later};
    CHECK(test::run(ex::associate(play(late), scope.get_token())) == "stopped");
    CHECK(late.starts == 1);
    ex::sync_wait(scope.join());
}

TEST_CASE("a callback runs once, though both tokens fire", "[exec.stop.when]") {
    ex::counting_scope scope;
    ex::inplace_stop_source source;
    const bool early = GENERATE(false, true);
    const auto request_both = [&] {
        scope.request_stop();
        source.request_stop();
    };
    const auto count_calls =
        ex::read_env(ex::get_stop_token) | ex::then([&](auto token) {
            int calls = 0;
            const auto count = [&calls]() noexcept { ++calls; };
            if (early) request_both();
            const ex::stop_callback_for_t<decltype(token), decltype(count)> listener{token, count};
            request_both();
            return token.stop_possible() && token.stop_requested() ? calls : -1;
        });
    CHECK(test::run(scope.get_token().wrap(count_calls), test::stop_env(source)) == "value(1)");
}

TEST_CASE("the scope may be destroyed inside its own stop request", "[exec.scope.counting]") {
    auto scope = std::make_unique<ex::counting_scope>();
    script first{.when = timing::later}, second{.when = timing::later};
    const auto ignore = [](int) noexcept {};
    for (script* plan : {&first, &second})
        ex::spawn(play(*plan) | ex::then(ignore) | ex::upon_error(ignore), scope->get_token());
    auto joining = test::start(scope->join() | ex::then([&]() noexcept { scope.reset(); }), here);
    scope->request_stop();
    CHECK(joining.result() == "value()");
}

}  // namespace counting_scope_test
}  // namespace
