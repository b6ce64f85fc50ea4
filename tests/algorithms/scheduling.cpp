#include "support/support.hpp"

#include <string>

namespace {
namespace scheduling_test {

using ex::set_error_t, ex::set_stopped_t, ex::set_value_t;
using test::channel, test::declaring, test::exception_signature, test::play, test::run, test::script;
using test::names_scheduler, test::scheduler_of, test::sends, test::sends_in, test::timing;

constexpr test::manual_scheduler reliable{};
constexpr test::fallible_scheduler fallible{};
using start_env = ex::prop<ex::get_start_scheduler_t, test::manual_scheduler>;
using fallible_start_env = ex::prop<ex::get_start_scheduler_t, test::fallible_scheduler>;
constexpr auto where = [](auto&&...) noexcept { return test::current_place; };

struct places {
    test::manual_context a{"a"}, b{"b"}, home{"home"};
    ex::inplace_stop_source source;

    auto env() { return ex::env{home.start_env(), test::stop_env(source)}; }

    /// Runs the sender from `home`; gives its result and where that arrived.
    template <class Sender>
    std::string journey(Sender&& sender) {
        test::operation op{std::forward<Sender>(sender), env()};
        test::current_place = "home";
        op.start();
        test::current_place = "";
        test::drain(a, b, home);
        return op.result() + " on " + op.place();
    }
};

static_assert(sends_in<decltype(ex::starts_on(reliable, ex::just(1))), ex::env<>, set_value_t(int)>);
static_assert(sends_in<decltype(ex::starts_on(reliable, ex::just(1))), test::stoppable_env, set_value_t(int),
                       set_stopped_t()>);
static_assert(sends_in<decltype(ex::starts_on(fallible, ex::just(1))), ex::env<>, set_value_t(int),
                       set_error_t(int), set_stopped_t()>);
static_assert(ex::sender_in<decltype(ex::starts_on(reliable, ex::just(1)))>);
static_assert(!std::is_invocable_v<ex::starts_on_t, decltype(ex::just()), test::manual_scheduler>);

TEST_CASE_METHOD(places, "starts_on connects and starts its child after the hop, and does not hop back",
                 "[exec.starts.on]") {
    script child{.value = 1};
    auto op = test::start(ex::starts_on(a.get_scheduler(), play(child)), env());
    CHECK(child.connects == 0);
    CHECK(a.run_all() == 1);
    CHECK(op.result() + op.place() + child.started_at == "value(1)aa");

    // It changes get_start_scheduler, and leaves get_scheduler alone.
    const auto schedulers =
        ex::when_all(ex::read_env(ex::get_start_scheduler), ex::read_env(ex::get_scheduler)) |
        ex::then([&](auto start, auto suggested) { return start.context == &a && suggested.context == &b; });
    CHECK(journey(ex::starts_on(a.get_scheduler(), schedulers) |
                  ex::write_env(ex::prop{ex::get_scheduler, b.get_scheduler()})) == "value(true) on a");
}

TEST_CASE_METHOD(places, "if the hop fails, starts_on never starts its child", "[exec.starts.on]") {
    script child;
    const auto work = ex::starts_on(a.get_fallible_scheduler(), play(child));
    {
        const test::fail_at child_connect{2};
        CHECK(journey(work) == "error(thrown injected) on a");
    }
    source.request_stop();
    CHECK(journey(work) == "stopped on a");
    a.error = 5;
    CHECK(journey(work) == "error(5) on a");
    CHECK(child.starts == 0);
}

static_assert(
    sends_in<decltype(ex::continues_on(
                 declaring<set_value_t(int&), set_value_t(int), set_error_t(const char&)>{}, reliable)),
             ex::env<>, set_value_t(int), set_error_t(char)>);
static_assert(sends_in<decltype(ex::continues_on(declaring<set_value_t(test::counted&)>{}, reliable)),
                       ex::env<>, set_value_t(test::counted), exception_signature>);
static_assert(
    sends<decltype(ex::continues_on(ex::just_stopped(), fallible)), set_error_t(int), set_stopped_t()>);
static_assert(sends<decltype(ex::schedule_from(declaring<set_value_t(int&)>{})), set_value_t(int&)>);
static_assert(!test::connects_without_throwing<decltype(ex::continues_on(ex::just(), fallible))>);
static_assert(!std::is_invocable_v<ex::continues_on_t, decltype(ex::just()), int>);

TEST_CASE_METHOD(places, "every completion makes continues_on's hop, and so does a failed copy",
                 "[exec.continues.on][exec.schedule.from]") {
    script child{.value = 1};
    const auto work =
        test::scripted<test::counted&, test::counted&>{&child} | ex::continues_on(a.get_scheduler());
    CHECK(journey(work) == "value(1) on a");
    CHECK(std::string(child.started_at) == "home");
    child.how = channel::stopped;
    CHECK(journey(work) == "stopped on a");
    child.how = channel::error;
    CHECK(journey(work) == "error(1) on a");
    for (const channel how : {channel::value, channel::error}) {
        child.how = how;
        const test::fail_at copy{2};
        CHECK(journey(work) == "error(thrown injected) on a");
    }
    CHECK(journey(ex::schedule_from(ex::just(1))) == "value(1) on home");
}

TEST_CASE_METHOD(places, "the hop's own error or stop replaces continues_on's result",
                 "[exec.continues.on]") {
    const auto work = ex::just(1) | ex::continues_on(a.get_fallible_scheduler());
    {
        const test::fail_at hop_connect{1};
        CHECK_THROWS_AS(test::operation{work}, test::injected_failure);
    }
    source.request_stop();
    CHECK(journey(work) == "stopped on a");
    a.error = 5;
    CHECK(journey(work) == "error(5) on a");
}

using there_and_back = decltype(ex::on(reliable, ex::just(1)));
using detour = decltype(ex::just(1) | ex::on(reliable, ex::then(where)));
static_assert(ex::dependent_sender<there_and_back> && !ex::sender_in<there_and_back, ex::env<>>);
static_assert(!ex::sender_in<there_and_back, ex::prop<ex::get_scheduler_t, test::manual_scheduler>>);
static_assert(sends_in<there_and_back, start_env, set_value_t(int)>);
static_assert(!ex::sender_in<detour, ex::env<>> && sends_in<detour, start_env, set_value_t(const char*)>);
static_assert(ex::sender_in<decltype(ex::schedule(reliable) | ex::on(reliable, ex::then(where))), ex::env<>>);
static_assert(!std::is_invocable_v<ex::on_t, test::manual_scheduler, int>);
static_assert(!std::is_invocable_v<ex::on_t, decltype(ex::just()), test::manual_scheduler, decltype(where)>);

TEST_CASE_METHOD(places, "on runs work elsewhere and comes back", "[exec.on]") {
    const auto here = ex::just() | ex::then(where);
    CHECK(journey(ex::on(a.get_scheduler(), here)) == "value(a) on home");
    CHECK(journey(ex::on(a.get_scheduler(), ex::just_error(1))) == "error(1) on home");
    CHECK(journey(ex::on(a.get_scheduler(), ex::on(b.get_scheduler(), here) | ex::then(where))) ==
          "value(a) on home");
    CHECK(journey(ex::starts_on(b.get_scheduler(), ex::on(a.get_scheduler(), here))) == "value(a) on b");
}

TEST_CASE_METHOD(places, "on with a closure comes back to where its input completed", "[exec.on]") {
    const auto on_a = ex::on(a.get_scheduler(), ex::then(where));
    CHECK(journey(ex::just() | on_a) == "value(a) on home");
    CHECK(journey(ex::schedule(b.get_scheduler()) | on_a) == "value(a) on b");
    CHECK(journey(ex::starts_on(b.get_scheduler(), ex::just() | on_a)) == "value(a) on b");
    CHECK(journey(ex::starts_on(b.get_scheduler(), ex::just()) | on_a) == "value(a) on b");
    CHECK(journey(ex::just() | on_a | ex::on(b.get_scheduler(), ex::then(where))) == "value(b) on home");
    CHECK(journey(ex::on(b.get_scheduler(), ex::just()) | on_a) == "value(a) on home");
}

using affine_int = decltype(ex::affine(declaring<set_value_t(int&)>{}));
static_assert(ex::dependent_sender<affine_int> && !ex::sender_in<affine_int, ex::env<>>);
static_assert(!ex::sender_in<affine_int, fallible_start_env>);
static_assert(sends_in<affine_int, ex::env<start_env, test::stoppable_env>, set_value_t(int)>);

struct knows_affine : declaring<set_value_t(int)> {
    auto affine() const noexcept { return ex::just(7); }
};

TEST_CASE_METHOD(places, "affine completes on the start scheduler, and stop cannot lose the result",
                 "[exec.affine]") {
    script child{.value = 1, .heeds_stop = false};
    const auto away = ex::unstoppable(ex::schedule(a.get_scheduler())) |
                      ex::let_value([&] { return play(child); }) | ex::affine;
    source.request_stop();
    CHECK(journey(away) == "value(1) on home");
    CHECK(child.saw_stop);
    child.how = channel::error;
    CHECK(journey(away) == "error(1) on home");
    child.how = channel::stopped;
    CHECK(journey(away) == "stopped on home");

    // No hop for a sender that stays where it is, or that has its own way.
    CHECK(test::start(ex::affine(ex::just(1)), env()).result() == "value(1)");
    CHECK(test::start(ex::affine(knows_affine{}), env()).result() == "value(7)");
}

// [exec.snd.general]: a sender names a scheduler only if every completion of that kind happens there.
struct split_attributes : declaring<set_value_t(), set_error_t(int), set_stopped_t()> {
    auto get_env() const noexcept {
        return ex::env{ex::prop{ex::get_completion_scheduler<set_value_t>, values},
                       ex::prop{ex::get_completion_scheduler<set_error_t>, errors}};
    }
    test::manual_scheduler values, errors;
};
constexpr auto risky = [](auto&&...) {};
constexpr auto hop = [](auto&&...) noexcept { return ex::schedule(reliable); };
constexpr split_attributes split{};
static_assert(!names_scheduler<set_error_t, decltype(split | ex::then(risky)), ex::env<>>);
static_assert(!names_scheduler<set_error_t, decltype(split | ex::bulk(ex::seq, 1, risky)), ex::env<>>);
static_assert(!names_scheduler<set_value_t, decltype(split | ex::upon_error(where)), ex::env<>>);
static_assert(!names_scheduler<set_value_t, decltype(split | ex::upon_stopped(where)), ex::env<>>);
static_assert(!names_scheduler<set_value_t, decltype(split | ex::let_value(hop)), ex::env<>>);
static_assert(!names_scheduler<set_value_t, decltype(split | ex::let_error(hop)), ex::env<>>);
static_assert(!names_scheduler<set_error_t, decltype(split | ex::stopped_as_error(1)), ex::env<>>);
static_assert(
    !names_scheduler<set_value_t, decltype(ex::when_all(split, ex::schedule(reliable))), ex::env<>>);
static_assert(!names_scheduler<set_error_t, decltype(split | ex::continues_on(fallible)), ex::env<>>);
static_assert(
    !names_scheduler<set_value_t, decltype(ex::starts_on(reliable, test::scripted<>{})), ex::env<>>);
// Nor does it answer for a kind that it never sends.
static_assert(!names_scheduler<set_error_t, decltype(split | ex::upon_error(where)), ex::env<>>);
static_assert(!names_scheduler<set_value_t, decltype(ex::just_error(1)), start_env>);
static_assert(!names_scheduler<set_value_t, decltype(ex::just())>);

TEST_CASE_METHOD(places, "senders tell where they complete", "[exec.snd.general][exec.get.compl.sched]") {
    const split_attributes child{{}, a.get_scheduler(), b.get_scheduler()};
    const auto values_on = [&](const auto& sender) {
        return scheduler_of<set_value_t>(sender, env()).context;
    };
    const auto errors_on = [&](const auto& sender) {
        return scheduler_of<set_error_t>(sender, env()).context;
    };
    CHECK(scheduler_of<set_value_t>(child | ex::then(risky)).context == &a);
    CHECK(scheduler_of<set_value_t>(child | ex::continues_on(b.get_scheduler())).context == &b);
    CHECK(errors_on(child | ex::then(where)) == &b);
    CHECK(errors_on(ex::schedule(a.get_scheduler()) | ex::then(risky)) == &a);
    CHECK(errors_on(child | ex::continues_on(a.get_scheduler())) == &a);
    CHECK(errors_on(ex::just_error(1)) == &home);
    CHECK(values_on(child | ex::bulk(ex::par, 1, risky) | ex::into_variant | ex::unstoppable) == &a);
    CHECK(values_on(child | ex::stopped_as_error(1)) == &a);
    CHECK(values_on(child | ex::continues_on(ex::inline_scheduler{})) == &a);
    CHECK(values_on(ex::just()) == &home);
    CHECK(values_on(ex::read_env(ex::get_stop_token)) == &home);
    CHECK(values_on(ex::just_error(1) | ex::upon_error(where)) == &home);
    CHECK(values_on(ex::starts_on(a.get_scheduler(), ex::just())) == &a);
    CHECK(values_on(ex::starts_on(b.get_scheduler(), child)) == &a);
    CHECK(values_on(ex::on(a.get_scheduler(), ex::just())) == &home);
    CHECK(values_on(child | ex::on(b.get_scheduler(), ex::then(where))) == &a);
    CHECK(values_on(child | ex::affine) == &home);
    CHECK(values_on(ex::just() | ex::write_env(b.start_env())) == &b);
}

}  // namespace scheduling_test
}  // namespace
