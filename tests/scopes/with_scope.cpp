#include "support/support.hpp"
#include "support/virtual_time.hpp"

#include <optional>
#include <string>

namespace {
namespace with_scope_test {

using namespace std::chrono_literals;
using test::after;
using test::outcome;
using test::seconds;

TEST_CASE("with_scope joins its children, whatever happens") {
    ex::test_context context;
    const auto run = [&](int child, int body, bool throws = false) {
        return outcome(context, ex::with_scope([=](ex::nursery& scope) {
                           scope.spawn(ex::unstoppable(after(3s, 0)));
                           scope.spawn(after(9s, 0));
                           scope.spawn(after(2s, child));
                           if (throws) throw std::runtime_error("from the function");
                           return after(1s, body);
                       }));
    };
    CHECK(run(0, 7) == "value(7)");
    CHECK(seconds(context) == 9);
    CHECK(run(-1, 7) == "thrown 1");
    CHECK(run(-1, -7) == "thrown 7");
    CHECK(run(0, 7, true) == "thrown from the function");
    CHECK(seconds(context) == 9 + 3 * 3);
}

ex::task<> branch(ex::nursery scope, int depth, int& leaves) {
    co_await ex::sleep_for(1s);
    if (depth == 0) ++leaves;
    for (int side = 0; side < 2 && depth > 0; ++side) scope.spawn(branch(scope, depth - 1, leaves));
}

TEST_CASE("with_scope lets children spawn more, and says when they were cut short") {
    ex::test_context context;
    int leaves = 0;
    const auto tree =
        ex::with_scope([&](auto scope) { ex::spawn(branch(scope, 4, leaves), scope.get_token()); });
    CHECK(outcome(context, tree) == "value()");
    CHECK(leaves == 16);
    CHECK(outcome(context, tree | ex::timeout(2s)) == "thrown timed out");
    CHECK(leaves == 16);
}

TEST_CASE("with_scope's body can cancel the children and go on") {
    ex::test_context context;
    CHECK(outcome(context, ex::with_scope([](ex::nursery& scope) -> ex::task<int> {
                      scope.spawn(after(1h, -1));
                      const int first = co_await ex::spawn_future(after(1s, 2), scope);
                      scope.request_stop();
                      co_return first + co_await after(1s, 3);
                  })) == "value(5)");
    CHECK(seconds(context) == 2);
}

TEST_CASE("with_scope's function may return nothing, a value, or a sender that it keeps") {
    ex::test_context context;
    CHECK(outcome(context, ex::with_scope([](ex::nursery& scope) { scope.spawn(after(1s, 0)); })) ==
          "value()");
    CHECK(outcome(context, ex::with_scope([](ex::nursery&) { return 7; })) == "value(7)");
    const auto kept = after(1s, 8);
    CHECK(outcome(context, ex::with_scope([&](ex::nursery&) -> const auto& { return kept; })) == "value(8)");
    CHECK(seconds(context) == 2);
}

TEST_CASE("a nursery's child starts on the nursery's scheduler, whichever thread spawns it") {
    test::manual_context home{"home"};
    ex::channel<int> ending{0};
    std::optional<ex::nursery> kept;
    const auto work = test::start(ex::with_scope([&](ex::nursery& scope) {
                                      kept.emplace(scope);
                                      return ending.next();
                                  }),
                                  home.start_env());
    home.run_all();
    std::string places;
    for (int child = 0; child < 2; ++child)
        kept->spawn(ex::just() | ex::then([&] { places += test::current_place; }));
    CHECK(places.empty());
    ending.close();
    home.run_all();
    CHECK(places == "homehome");
    CHECK(work.result() == "value(none)");
}

TEST_CASE("a nursery keeps a function that it is given uncalled, until its task has ended") {
    const test::census values;
    ex::channel<int> gate{0};
    int total = 0;
    const auto all = test::start(ex::with_scope([&](ex::nursery& scope) {
        scope.spawn([&, kept = test::counted(1)]() -> ex::task<> {
            co_await gate.next();
            total += kept.value();
        });
        scope.spawn([&] { total += 10; });
        return scope.spawn_future([kept = test::counted(5)]() -> ex::task<int> { co_return kept.value(); });
    }));
    CHECK((total == 10 && values.alive() == 1));
    gate.close();
    CHECK((all.result() == "value(5)" && total == 11 && values.alive() == 0));
}

}  // namespace with_scope_test
}  // namespace
