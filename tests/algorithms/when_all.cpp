#include "support/support.hpp"

#include <algorithm>
#include <array>
#include <memory>
#include <string>

namespace {
namespace when_all_test {

using ex::set_error_t, ex::set_stopped_t, ex::set_value_t;
using test::channel, test::declaring, test::exception_signature, test::play, test::run, test::script;
using test::sends, test::sends_in, test::timing;

template <class... Senders>
using all_of = std::invoke_result_t<ex::when_all_t, Senders...>;

static_assert(!std::is_invocable_v<ex::when_all_t> && !std::is_invocable_v<ex::when_all_t, int>);
static_assert(!std::is_invocable_v<ex::when_all_with_variant_t>);
static_assert(sends<all_of<declaring<set_value_t(int&, char)>, declaring<set_value_t()>,
                           declaring<set_value_t(const long&)>>,
                    set_value_t(int, char, long)>);
static_assert(sends_in<all_of<declaring<set_value_t()>>, test::stoppable_env, set_value_t()>);
static_assert(
    sends<all_of<declaring<set_value_t(int)>, declaring<set_error_t(int&)>, declaring<set_error_t(int)>>,
          set_error_t(int)>);
static_assert(sends<all_of<declaring<set_value_t(int)>, declaring<set_stopped_t()>>, set_stopped_t()>);
static_assert(sends<all_of<declaring<set_value_t(test::counted)>>, set_value_t(test::counted)>);
static_assert(
    sends<all_of<declaring<set_value_t(test::counted&)>>, set_value_t(test::counted), exception_signature>);
static_assert(
    sends<all_of<declaring<set_error_t(test::counted&)>>, set_error_t(test::counted), exception_signature>);
// The children see a token that can be stopped, whatever the receiver's is.
static_assert(sends_in<all_of<ex::schedule_result_t<test::manual_scheduler>>, ex::env<>, set_value_t(),
                       set_stopped_t()>);
static_assert(sends_in<all_of<decltype(ex::read_env(ex::get_stop_token))>, ex::env<>,
                       set_value_t(ex::inplace_stop_token)>);

TEST_CASE("when_all joins values in argument order", "[exec.when.all]") {
    CHECK(run(ex::when_all(ex::just())) == "value()");
    CHECK(run(ex::when_all(ex::just(1, 2), ex::just(),
                           ex::when_all(ex::just(std::make_unique<int>(3)), ex::just(4)))) ==
          "value(1, 2, 3, 4)");
    CHECK(run(ex::when_all(ex::just(std::tuple{1}), ex::just(std::tuple<>{}))) == "value((1), ())");
    CHECK(run(ex::when_all(ex::just(1), ex::just_error(2), ex::just_error(3))) == "error(2)");
    CHECK(run(ex::when_all(ex::just(1), ex::just_stopped())) == "stopped");
}

TEST_CASE("when_all in every order of every outcome", "[exec.when.all]") {
    for (int outcomes = 0; outcomes < 27; ++outcomes) {
        std::array<std::size_t, 3> order{0, 1, 2};
        do {
            std::array<script, 3> children;
            for (int index = 0, rest = outcomes; script& child : children) {
                child.how = static_cast<channel>(rest % 3);
                child.value = index++;
                child.when = timing::later;
                child.heeds_stop = false;
                rest /= 3;
            }
            auto op = test::start(ex::when_all(play(children[0]), play(children[1]), play(children[2])));

            std::string expected = "value(0, 1, 2)";
            for (const std::size_t next : order) {
                script& child = children[next];
                REQUIRE_FALSE(op.done());
                REQUIRE(child.saw_stop == !expected.starts_with("value"));
                child.finish();
                if (child.how == channel::value || expected.starts_with("error")) continue;
                expected = child.how == channel::error ? "error(" + std::to_string(next) + ")" : "stopped";
            }
            REQUIRE(op.result() == expected);
        } while (std::next_permutation(order.begin(), order.end()));
    }
}

TEST_CASE("when_all starts every child, even after a failure or a stop request", "[exec.when.all]") {
    script fails{.how = channel::error, .value = 1}, sibling{.when = timing::later};
    CHECK(run(ex::when_all(play(fails), play(sibling))) == "error(1)");
    CHECK((sibling.starts == 1 && sibling.saw_stop));

    ex::inplace_stop_source source;
    source.request_stop();
    script deaf{.value = 2, .heeds_stop = false};
    CHECK(run(ex::when_all(play(deaf), ex::just(3)), test::stop_env(source)) == "value(2, 3)");
    CHECK(deaf.saw_stop);
}

TEST_CASE("when_all relays a stop request, and sends none outwards", "[exec.when.all]") {
    ex::inplace_stop_source source;
    script a{.when = timing::later}, b{.when = timing::later};
    CHECK(run(ex::when_all(ex::just_error(1)), test::stop_env(source)) == "error(1)");
    CHECK_FALSE(source.stop_requested());

    auto op = test::start(ex::when_all(ex::when_all(play(a)), play(b)), test::stop_env(source));
    source.request_stop();
    CHECK(op.result() == "stopped");
}

TEST_CASE("when_all copies a result that is sent by reference", "[exec.when.all]") {
    test::counted original{1};
    const auto lend = ex::just() | ex::then([&]() noexcept -> test::counted& { return original; });
    CHECK(run(ex::when_all(lend, lend) | ex::then([&](test::counted&& a, test::counted&& b) {
                  return &a != &original && &a != &b;
              })) == "value(true)");
    CHECK(original.value() == 1);

    // A copy that throws is an error like any other, for a value and for an error.
    for (const channel how : {channel::value, channel::error}) {
        script sibling{.when = timing::later}, lender{.how = how};
        const test::fail_at copy{3};
        CHECK(run(ex::when_all(play(sibling), test::scripted<test::counted&, test::counted&>{&lender})) ==
              "error(thrown injected)");
        CHECK(sibling.saw_stop);
    }
}

using two_ways = declaring<set_value_t(int), set_value_t(const int&), set_value_t(), set_error_t(char)>;
using either = std::variant<std::tuple<int>, std::tuple<>>;
static_assert(sends<decltype(ex::into_variant(two_ways{})), set_value_t(either), set_error_t(char)>);
static_assert(sends<decltype(ex::when_all_with_variant(two_ways{}, two_ways{})), set_value_t(either, either),
                    set_error_t(char)>);
static_assert(sends<decltype(ex::into_variant(declaring<set_value_t(test::counted&)>{})),
                    set_value_t(std::variant<std::tuple<test::counted>>), exception_signature>);
static_assert(sends<decltype(ex::into_variant(ex::just_stopped())), set_stopped_t()>);

TEST_CASE("into_variant and when_all_with_variant keep whichever values came",
          "[exec.into.variant][exec.when.all]") {
    script child{.value = 4};
    const auto varied = play(child) | ex::upon_stopped([] { return std::string("none"); });
    CHECK(run(varied | ex::into_variant) == "value((4))");
    CHECK(run(ex::when_all_with_variant(varied, ex::just(), ex::just(1, 2))) == "value((4), (), (1, 2))");
    child.how = channel::stopped;
    CHECK(run(varied | ex::into_variant) == "value((none))");
    child.how = channel::error;
    CHECK(run(varied | ex::into_variant) == "error(4)");
    CHECK(run(ex::when_all_with_variant(ex::just(1), ex::just_stopped())) == "stopped");
    CHECK(run(ex::into_variant(ex::just(std::tuple{1}))) == "value(((1)))");
}

using stoppable = declaring<set_value_t(int&), set_error_t(char), set_stopped_t()>;
static_assert(sends<decltype(ex::stopped_as_optional(stoppable{})), set_value_t(std::optional<int>),
                    set_error_t(char)>);
static_assert(sends<decltype(ex::stopped_as_optional(ex::just(1, 'a'))),
                    set_value_t(std::optional<std::tuple<int, char>>)>);
static_assert(sends<decltype(ex::stopped_as_error(stoppable{}, 1L)), set_value_t(int&), set_error_t(char),
                    set_error_t(long)>);
static_assert(sends<decltype(ex::stopped_as_error(ex::just(), 1L)), set_value_t()>);
static_assert(!ex::sender_in<decltype(ex::read_env(ex::get_stop_token) | ex::then([](auto) {}) |
                                      ex::stopped_as_optional),
                             ex::env<>>);

TEST_CASE("stopped_as_optional and stopped_as_error leave no stopped completion",
          "[exec.stopped.opt][exec.stopped.err]") {
    const auto results = [](channel how) {
        script child{.how = how, .value = 4};
        const std::string first = run(play(child) | ex::stopped_as_optional);
        return first + " " + run(play(child) | ex::stopped_as_error(std::make_unique<int>(9)));
    };
    CHECK(results(channel::value) == "value(4) value(4)");
    CHECK(results(channel::error) == "error(4) error(4)");
    CHECK(results(channel::stopped) == "value(none) error(9)");
    CHECK(run(ex::just(1, 2) | ex::stopped_as_optional) == "value((1, 2))");

    // An empty optional that the child sent is a value, and not a stop.
    CHECK(run(ex::just(std::optional<int>{}) | ex::stopped_as_optional |
              ex::then([](std::optional<std::optional<int>> outer) { return outer.has_value(); })) ==
          "value(true)");
}

}  // namespace when_all_test
}  // namespace
