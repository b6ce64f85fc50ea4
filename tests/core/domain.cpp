#include "support/support.hpp"

#include <string>

namespace {
namespace domain_test {

using ex::set_error_t, ex::set_stopped_t, ex::set_value_t;
using test::run;

template <class Sender, class Tag>
concept made_by = std::is_same_v<ex::tag_of_t<Sender>, Tag>;

template <class Sender>
concept has_tag = requires { typename ex::tag_of_t<Sender>; };

constexpr auto nothing = [](auto&&...) noexcept {};
constexpr auto one = [](auto&&...) noexcept { return ex::just(1); };
constexpr ex::inline_scheduler here;

// [exec.snd.concepts]: every library sender names its algorithm.
static_assert(made_by<decltype(ex::just()), ex::just_t> && made_by<const decltype(ex::just(1))&, ex::just_t>);
static_assert(made_by<decltype(ex::just_error(1)), ex::just_error_t>);
static_assert(made_by<decltype(ex::just_stopped()), ex::just_stopped_t>);
static_assert(made_by<decltype(ex::read_env(ex::get_stop_token)), std::decay_t<decltype(ex::read_env)>>);
static_assert(made_by<decltype(ex::write_env(one(), ex::env<>{})), std::decay_t<decltype(ex::write_env)>>);
static_assert(made_by<decltype(ex::then(one(), nothing)), ex::then_t>);
static_assert(made_by<decltype(ex::upon_error(one(), nothing)), ex::upon_error_t>);
static_assert(made_by<decltype(ex::upon_stopped(one(), nothing)), ex::upon_stopped_t>);
static_assert(made_by<decltype(ex::let_value(one(), one)), ex::let_value_t>);
static_assert(made_by<decltype(ex::let_error(one(), one)), ex::let_error_t>);
static_assert(made_by<decltype(ex::let_stopped(one(), one)), ex::let_stopped_t>);
static_assert(made_by<decltype(ex::starts_on(here, one())), ex::starts_on_t>);
static_assert(made_by<decltype(ex::continues_on(one(), here)), ex::continues_on_t>);
static_assert(made_by<decltype(ex::schedule_from(one())), ex::schedule_from_t>);
static_assert(made_by<decltype(ex::on(here, one())), ex::on_t>);
static_assert(made_by<decltype(ex::on(one(), here, ex::then(nothing))), ex::on_t>);
static_assert(made_by<decltype(ex::affine(one())), ex::affine_t>);
static_assert(made_by<decltype(ex::bulk(one(), ex::par, 1, nothing)), ex::bulk_t>);
static_assert(made_by<decltype(ex::bulk_chunked(one(), ex::par, 1, nothing)), ex::bulk_chunked_t>);
static_assert(made_by<decltype(ex::bulk_unchunked(one(), ex::par, 1, nothing)), ex::bulk_unchunked_t>);
static_assert(made_by<decltype(ex::when_all(one(), one())), ex::when_all_t>);
static_assert(made_by<decltype(ex::when_all_with_variant(one())), ex::when_all_with_variant_t>);
static_assert(made_by<decltype(ex::into_variant(one())), ex::into_variant_t>);
static_assert(made_by<decltype(ex::stopped_as_optional(one())), ex::stopped_as_optional_t>);
static_assert(made_by<decltype(ex::stopped_as_error(one(), 1)), ex::stopped_as_error_t>);
static_assert(
    made_by<decltype(ex::associate(one(), std::declval<ex::counting_scope::token>())), ex::associate_t>);
static_assert(made_by<decltype(ex::spawn_future(one(), std::declval<ex::counting_scope::token>())),
                      ex::spawn_future_t>);
static_assert(!has_tag<test::scripted<>> && !has_tag<test::declaring<>>);

TEST_CASE("library senders unpack as tag, data and children", "[exec.snd.expos]") {
    auto&& [just_tag, values] = ex::just(1, 2);
    auto&& [first, second] = values;
    CHECK(first * 10 + second == 12);

    auto&& [then_tag, function, child] = ex::just(3) | ex::then([](int n) { return n * 2; });
    CHECK(function(4) == 8);
    CHECK(run(then_tag(child, function)) == "value(6)");

    auto&& [let_tag, factory, let_child] = ex::just(3) | ex::let_value(one);
    CHECK(run(let_tag(let_child, factory)) == "value(1)");

    auto&& [bulk_tag, data, bulk_child] = ex::just(3) | ex::bulk(ex::par, 5, [](int i, int& n) { n += i; });
    auto&& [policy, shape, body] = data;
    CHECK(run(bulk_tag(bulk_child, policy, shape, body)) == "value(13)");

    auto&& [all_tag, no_data, left, right] = ex::when_all(ex::just(1), ex::just(2));
    CHECK(run(all_tag(right, left)) == "value(2, 1)");

    auto&& [variant_tag, none, only] = ex::when_all_with_variant(ex::just(1));
    CHECK(run(variant_tag(only)) == "value((1))");

    auto&& [starts_tag, scheduler, started] = ex::starts_on(here, ex::just(1));
    CHECK(run(starts_tag(scheduler, started)) == "value(1)");

    auto&& [continues_tag, target, leaving] = ex::continues_on(ex::just(1), here);
    auto&& [from_tag, from_data, source] = leaving;
    static_assert(made_by<decltype(leaving), ex::schedule_from_t>);
    CHECK(run(continues_tag(source, target)) == "value(1)");

    auto&& [on_tag, on_data, on_child] = ex::on(ex::just(1), here, ex::then(nothing));
    auto&& [on_scheduler, closure] = on_data;
    CHECK(run(ex::continues_on(on_child, on_scheduler) | closure) == "value()");

    auto&& [error_tag, error, stoppable] = ex::stopped_as_error(ex::just_stopped(), 7);
    CHECK(run(error_tag(stoppable, error)) == "error(7)");

    auto&& [write_tag, written, reader] = ex::write_env(ex::read_env(test::get_colour), test::user_env{});
    CHECK(run(reader, written) == "value(1)");
}

/// Replaces the senders of one algorithm, in one pass, by a sender of `Mark`.
template <class Pass, class Algorithm, int Mark>
struct marking_domain {
    template <made_by<Algorithm> Sender, class Env>
    static auto transform_sender(Pass, Sender&&, const Env&) noexcept {
        return ex::just(Mark, "replaced");
    }
};

template <class Domain>
using scheduler_in = test::basic_manual_scheduler<false, Domain>;

TEST_CASE("the domain where a sender completes replaces it when it is connected", "[exec.snd.transform]") {
    test::manual_context context;
    const scheduler_in<marking_domain<set_value_t, ex::then_t, 1>> scheduler{&context};
    const auto finish = [&](auto&& sender, auto... env) {
        auto op = test::start(sender, env...);
        context.run_all();
        return op.result();
    };

    const auto work = ex::schedule(scheduler) | ex::then(nothing);
    static_assert(made_by<decltype(work), ex::then_t>, "calling an algorithm consults no domain");
    static_assert(made_by<decltype(ex::transform_sender(work, ex::env<>{})), ex::just_t>);
    static_assert(test::sends_in<decltype(work), ex::env<>, set_value_t(int, const char*)>);
    CHECK(finish(work) == "value(1, replaced)");
    CHECK(finish(ex::when_all(work, ex::just(2))) == "value(1, replaced, 2)");

    // The domain follows the work through hops, adaptors and environments, and no further.
    const auto inner = ex::just() | ex::then(nothing);
    CHECK(finish(ex::just() | ex::continues_on(scheduler) | ex::upon_stopped(nothing) | ex::then(nothing)) ==
          "value(1, replaced)");
    CHECK(finish(ex::starts_on(scheduler, inner)) == "value(1, replaced)");
    CHECK(finish(ex::starts_on(scheduler, ex::just()) | ex::then(nothing)) == "value(1, replaced)");
    CHECK(finish(ex::schedule(scheduler) | ex::let_value([&] { return inner; })) == "value(1, replaced)");
    CHECK(finish(ex::schedule(scheduler) | ex::let_value(one) | ex::then(nothing)) == "value(1, replaced)");
    CHECK(finish(ex::just() | ex::let_value([&] { return ex::schedule(scheduler); }) | ex::then(nothing)) ==
          "value(1, replaced)");
    CHECK(finish(ex::when_all(ex::schedule(scheduler), ex::schedule(scheduler)) | ex::then(nothing)) ==
          "value(1, replaced)");
    CHECK(finish(ex::just() | ex::on(scheduler, ex::then(nothing)), context.start_env()) ==
          "value(1, replaced)");
    CHECK(finish(inner, ex::prop{ex::get_scheduler, scheduler}) == "value(1, replaced)");
    CHECK(finish(inner | ex::continues_on(scheduler)) == "value()");
    CHECK(finish(ex::schedule(scheduler) | ex::continues_on(context.get_scheduler()) | ex::then(nothing)) ==
          "value()");
    CHECK(finish(ex::on(scheduler, ex::just()) | ex::then(nothing), context.start_env()) == "value()");
}

TEST_CASE("a domain sees the algorithms that others are built from",
          "[exec.snd.transform][exec.schedule.from][exec.bulk]") {
    test::manual_context context;
    const auto finish = [&](auto&& sender) {
        auto op = test::start(sender);
        context.run_all();
        return op.result();
    };
    const scheduler_in<marking_domain<set_value_t, ex::schedule_from_t, 1>> leaving{&context};
    CHECK(finish(ex::schedule(leaving) | ex::continues_on(context.get_scheduler())) == "value(1, replaced)");
    CHECK(finish(ex::just() | ex::continues_on(leaving)) == "value()");

    const scheduler_in<marking_domain<set_value_t, ex::continues_on_t, 2>> entering{&context};
    CHECK(finish(ex::just() | ex::continues_on(entering)) == "value(2, replaced)");

    const scheduler_in<marking_domain<set_value_t, ex::bulk_chunked_t, 3>> chunking{&context};
    CHECK(finish(ex::schedule(chunking) | ex::bulk(ex::par, 1, nothing)) == "value(3, replaced)");
    CHECK(finish(ex::schedule(chunking) | ex::bulk_unchunked(ex::par, 1, nothing)) == "value()");

    const scheduler_in<marking_domain<set_value_t, ex::bulk_t, 4>> looping{&context};
    CHECK(finish(ex::schedule(looping) | ex::bulk(ex::par, 1, nothing)) == "value(4, replaced)");

    const scheduler_in<marking_domain<set_value_t, ex::when_all_t, 5>> joining{&context};
    CHECK(finish(ex::when_all_with_variant(ex::schedule(joining))) == "value(5, replaced)");

    const scheduler_in<marking_domain<set_value_t, ex::starts_on_t, 6>> starting{&context};
    CHECK(finish(ex::starts_on(starting, ex::just())) == "value(6, replaced)");
}

/// An algorithm of a user's own, which its tag lowers one step at a time.
struct countdown_t {
    template <class Sender, class Env>
    static auto transform_sender(set_value_t, Sender&& sender, const Env&) {
        return sender.lower();
    }
};
template <int Steps>
struct countdown {
    using sender_concept = ex::sender_tag;
    countdown_t algorithm;
    std::string trail;

    auto lower() const {
        if constexpr (Steps == 0) {
            return ex::just(trail) | ex::upon_stopped(nothing);
        } else {
            return countdown<Steps - 1>{{}, trail + std::to_string(Steps)};
        }
    }
};

TEST_CASE("transforms repeat until the type settles, then the start domain has its turn",
          "[exec.snd.transform][exec.domain.default]") {
    const countdown<3> work{{}, "from "};
    static_assert(made_by<countdown<3>, countdown_t>);
    CHECK(run(work) == "value(from 321)");
    CHECK(run(work, ex::prop{ex::get_domain, marking_domain<ex::start_t, ex::upon_stopped_t, 1>{}}) ==
          "value(1, replaced)");
    CHECK(run(work, ex::prop{ex::get_domain, marking_domain<ex::start_t, countdown_t, 1>{}}) ==
          "value(from 321)");

    auto plain = ex::just(1);
    CHECK(&ex::transform_sender(plain, ex::env<>{}) == &plain);
    CHECK(&ex::default_domain::transform_sender(ex::set_value, plain, ex::env<>{}) == &plain);
    static_assert(std::is_same_v<decltype(ex::transform_sender(ex::just(1), ex::env<>{})), decltype(plain)>);
    static_assert(noexcept(ex::transform_sender(plain, ex::env<>{})));
}

struct waiting_domain {
    template <class Sender>
    static auto apply_sender(ex::sync_wait_t, Sender&&) {
        return std::optional<std::tuple<int>>{99};
    }
    template <class Sender>
    static auto apply_sender(ex::sync_wait_with_variant_t, Sender&&) {
        return std::optional<std::variant<std::tuple<int>>>{std::tuple<int>{98}};
    }
};
struct measure_t {
    template <class Sender>
    static int apply_sender(Sender&&, int amount) noexcept {
        return amount;
    }
};

TEST_CASE("a domain may replace a consumer", "[exec.snd.apply][exec.sync.wait][exec.sync.wait.var]") {
    test::manual_context never_run;
    const auto work = ex::just(1) | ex::continues_on(scheduler_in<waiting_domain>{&never_run});
    CHECK(test::describe(ex::sync_wait(work)) == "(99)");
    CHECK(test::describe(ex::sync_wait_with_variant(work)) == "(98)");
    CHECK(test::describe(ex::apply_sender(ex::default_domain{}, ex::sync_wait, ex::just(1))) == "(1)");
    CHECK(ex::apply_sender(waiting_domain{}, measure_t{}, work, 4) == 4);
    static_assert(noexcept(ex::apply_sender(waiting_domain{}, measure_t{}, work, 4)));
}

// [exec.domain.indeterminate], [exec.snd.general]
struct red {};
struct blue {};
struct dark_red : red {};
template <class... Domains>
using either = ex::indeterminate_domain<Domains...>;
static_assert(std::is_same_v<std::common_type_t<either<>, red>, red>);
static_assert(std::is_same_v<std::common_type_t<either<red>, blue>, either<red, blue>>);
static_assert(std::is_same_v<std::common_type_t<either<red, blue>, either<blue>>, either<red, blue>>);

template <class Left, class Right>
using joined =
    decltype(ex::when_all(ex::schedule(scheduler_in<Left>{}), ex::schedule(scheduler_in<Right>{})));
static_assert(std::is_same_v<test::domain_of<set_value_t, joined<red, red>, ex::env<>>, red>);
static_assert(std::is_same_v<test::domain_of<set_value_t, joined<dark_red, red>, ex::env<>>, red>);
static_assert(std::is_same_v<test::domain_of<set_value_t, joined<red, blue>, ex::env<>>, either<red, blue>>);

TEST_CASE("work of mixed domains runs with the default algorithms", "[exec.domain.indeterminate]") {
    test::manual_context context;
    auto op = test::start(
        ex::when_all(ex::schedule(scheduler_in<red>{&context}), ex::schedule(scheduler_in<blue>{&context})) |
        ex::bulk(ex::par, 2, nothing) | ex::then([] { return 1; }));
    context.run_all();
    CHECK(op.result() == "value(1)");
}

}  // namespace domain_test
}  // namespace
