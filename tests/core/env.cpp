#include "support/support.hpp"

#include <functional>
#include <memory>

namespace {
namespace env_test {

using ex::set_error_t, ex::set_stopped_t, ex::set_value_t;
using test::get_colour, test::get_secret;

// [exec.fwd.env]
struct silent_query {};
struct derived_query : ex::forwarding_query_t {};
struct refusing_query : ex::forwarding_query_t {
    static constexpr bool query(ex::forwarding_query_t) noexcept { return false; }
};
static_assert(!ex::forwarding_query(silent_query{}) && ex::forwarding_query(derived_query{}));
struct unqualified_query {
    constexpr bool query(ex::forwarding_query_t) noexcept { return true; }
};
static_assert(ex::forwarding_query(unqualified_query{}));
static_assert(!ex::forwarding_query(refusing_query{}) && ex::forwarding_query(get_colour));

template <class... Queries>
constexpr bool all_forward = (ex::forwarding_query(Queries{}) && ...);
static_assert(all_forward<ex::get_allocator_t, ex::get_stop_token_t, ex::get_domain_t, ex::get_scheduler_t,
                          ex::get_start_scheduler_t, ex::get_delegation_scheduler_t,
                          ex::get_completion_scheduler_t<set_value_t>,
                          ex::get_completion_scheduler_t<set_error_t>, ex::get_completion_domain_t<>,
                          ex::get_completion_domain_t<set_stopped_t>, ex::get_await_completion_adaptor_t>);
static_assert(!ex::forwarding_query(ex::get_forward_progress_guarantee));

// Only the stop token and the domain have defaults.
template <class Env, class... Queries>
constexpr bool answers_none = (!std::is_invocable_v<Queries, Env> && ...);
static_assert(answers_none<ex::env<>, ex::get_allocator_t, ex::get_scheduler_t, ex::get_start_scheduler_t,
                           ex::get_delegation_scheduler_t, ex::get_await_completion_adaptor_t,
                           ex::get_forward_progress_guarantee_t, ex::get_completion_scheduler_t<set_value_t>,
                           ex::get_completion_domain_t<>>);
static_assert(std::is_same_v<ex::stop_token_of_t<ex::env<>>, ex::never_stop_token>);
static_assert(std::is_same_v<ex::stop_token_of_t<const test::stoppable_env&>, ex::inplace_stop_token>);
static_assert(std::is_same_v<decltype(ex::get_domain(ex::env<>{})), ex::default_domain>);

// [exec.get.start.scheduler]: neither scheduler query falls back to the other.
static_assert(answers_none<ex::prop<ex::get_scheduler_t, test::manual_scheduler>, ex::get_start_scheduler_t>);
static_assert(answers_none<ex::prop<ex::get_start_scheduler_t, test::manual_scheduler>, ex::get_scheduler_t>);

// [exec.get.env]
struct lends_env {
    test::user_env kept;
    const test::user_env& get_env() const noexcept { return kept; }
};
struct mutable_env {
    test::user_env get_env() noexcept { return {}; }
};
static_assert(std::is_same_v<ex::env_of_t<int>, ex::env<>>);
static_assert(std::is_same_v<ex::env_of_t<lends_env>, const test::user_env&>);
static_assert(std::is_same_v<ex::env_of_t<mutable_env&>, ex::env<>>);
static_assert(std::is_nothrow_invocable_v<ex::get_env_t, lends_env>);

// [exec.prop]
constexpr ex::prop red{get_colour, 7};
static_assert(get_colour(red) == 7 && red.query(get_colour, "more", 1) == 7);
static_assert(std::is_same_v<decltype(red.query(get_colour)), const int&> && noexcept(red.query(get_colour)));
static_assert(get_colour(ex::prop(get_colour, 8)) == 8);
static_assert(answers_none<decltype(red), decltype(get_secret)>);
static_assert(!std::is_copy_assignable_v<test::stoppable_env> &&
              !std::is_move_assignable_v<test::stoppable_env>);

// [exec.env]
static_assert(get_colour(ex::env{red, test::user_env{}}) == 7 &&
              get_colour(ex::env{test::user_env{}, red}) == 1);
static_assert(get_secret(ex::env{red, ex::env{}, ex::env{red, test::user_env{}}}) == 2);
static_assert(answers_none<decltype(ex::env{red, red}), decltype(get_secret)>);
static_assert(std::is_same_v<decltype(ex::env{}), ex::env<>> && std::is_empty_v<ex::env<>>);
static_assert(!std::is_copy_assignable_v<ex::env<>> && !std::is_move_assignable_v<ex::env<test::user_env>>);

struct adding_env {
    constexpr int query(silent_query, int a, int b) const { return a + b; }
};
static_assert(ex::env{red, adding_env{}}.query(silent_query{}, 2, 3) == 5);
static_assert(!noexcept(ex::env{red, adding_env{}}.query(silent_query{}, 2, 3)));
static_assert(noexcept(ex::env{adding_env{}, red}.query(get_colour)));

TEST_CASE("prop and env unwrap std::ref, and hold move-only values", "[exec.prop][exec.env]") {
    int colour = 1;
    const ex::prop by_reference{get_colour, std::ref(colour)};
    const ex::env joined{std::cref(by_reference), ex::prop{get_secret, std::make_unique<int>(9)}};
    colour = 5;
    CHECK(get_colour(joined) == 5);
    CHECK(&joined.query(get_colour) == &colour);
    CHECK(*joined.query(get_secret) == 9);
}

TEST_CASE("the standard queries return what the environment holds", "[exec.queries]") {
    test::manual_context a, b, c;
    test::arena arena;
    const ex::inplace_stop_source source;
    const ex::env env{ex::prop{ex::get_scheduler, a.get_scheduler()},
                      b.start_env(),
                      ex::prop{ex::get_delegation_scheduler, c.get_scheduler()},
                      ex::prop{ex::get_allocator, test::arena_allocator<>{arena}},
                      test::stop_env(source),
                      ex::prop{ex::get_await_completion_adaptor, 4}};
    CHECK(ex::get_scheduler(env).context == &a);
    CHECK(ex::get_start_scheduler(env).context == &b);
    CHECK(ex::get_delegation_scheduler(env).context == &c);
    CHECK(ex::get_allocator(env).source == &arena);
    CHECK((ex::get_stop_token(env) == source.get_token()));
    CHECK(ex::get_await_completion_adaptor(env) == 4);
}

/// A scheduler that stands for another.
struct deputy {
    using scheduler_concept = ex::scheduler_tag;
    auto schedule() const noexcept { return ex::schedule(principal); }
    auto query(ex::get_forward_progress_guarantee_t) const noexcept {
        return ex::forward_progress_guarantee::concurrent;
    }
    auto query(ex::get_completion_scheduler_t<set_value_t>) const noexcept { return principal; }
    bool operator==(const deputy&) const = default;
    test::manual_scheduler principal;
};

/// A scheduler that answers no completion query.
struct reticent {
    using scheduler_concept = ex::scheduler_tag;
    static test::declaring<set_value_t()> schedule() noexcept { return {}; }
    static auto query(ex::get_forward_progress_guarantee_t) noexcept {
        return ex::forward_progress_guarantee::parallel;
    }
    bool operator==(const reticent&) const = default;
};

static_assert(!std::is_invocable_v<ex::get_completion_scheduler_t<set_value_t>, reticent>);
static_assert(
    std::is_same_v<decltype(ex::get_completion_scheduler<set_value_t>(reticent{}, ex::env<>{})), reticent>);
static_assert(std::is_same_v<decltype(ex::get_scheduler(ex::prop{ex::get_scheduler, reticent{}})), reticent>);
static_assert(!std::is_invocable_v<ex::get_completion_scheduler_t<int>, reticent, ex::env<>>);
static_assert(std::is_same_v<decltype(ex::get_scheduler(ex::prop{ex::get_scheduler, ex::inline_scheduler{}})),
                             ex::inline_scheduler>);

TEST_CASE("the scheduler found is asked in turn where it completes",
          "[exec.get.compl.sched][exec.get.scheduler]") {
    test::manual_context a;
    const deputy standing_in{a.get_scheduler()};
    const ex::prop attributes{ex::get_completion_scheduler<set_error_t>, standing_in};
    CHECK(ex::get_completion_scheduler<set_error_t>(attributes).context == &a);
    CHECK(ex::get_completion_scheduler<set_error_t>(attributes, ex::env<>{}).context == &a);
    CHECK(ex::get_scheduler(ex::prop{ex::get_scheduler, standing_in}).context == &a);
    CHECK(ex::get_completion_scheduler<set_value_t>(ex::inline_scheduler{}, a.start_env()).context == &a);
    CHECK(ex::get_completion_scheduler<set_value_t>(ex::inline_scheduler{},
                                                    ex::prop{ex::get_scheduler, standing_in})
              .context == &a);
    CHECK(ex::get_forward_progress_guarantee(standing_in) == ex::forward_progress_guarantee::concurrent);
}

// [exec.get.domain], [exec.get.compl.domain]
struct near_domain {};
struct far_domain {};
using far_scheduler = test::basic_manual_scheduler<false, far_domain>;
using on_far = ex::prop<ex::get_scheduler_t, far_scheduler>;

template <class Query, class... Args>
using answer = std::invoke_result_t<Query, Args...>;
static_assert(std::is_same_v<answer<ex::get_domain_t, on_far>, far_domain>);
static_assert(
    std::is_same_v<answer<ex::get_domain_t, ex::env<on_far, ex::prop<ex::get_domain_t, near_domain>>>,
                   near_domain>);
static_assert(
    std::is_same_v<answer<ex::get_domain_t, ex::prop<ex::get_scheduler_t, reticent>>, ex::default_domain>);
static_assert(std::is_same_v<answer<ex::get_completion_domain_t<>, far_scheduler>, far_domain>);
static_assert(std::is_same_v<test::domain_of<set_value_t, ex::schedule_result_t<far_scheduler>>, far_domain>);
static_assert(std::is_same_v<answer<ex::get_completion_domain_t<set_value_t>, reticent, ex::env<>>,
                             ex::default_domain>);
static_assert(!std::is_invocable_v<ex::get_completion_domain_t<set_value_t>, reticent>);
static_assert(!std::is_invocable_v<ex::get_completion_domain_t<int>, far_scheduler>);
static_assert(std::is_same_v<decltype(ex::get_completion_domain<set_value_t>(ex::inline_scheduler{},
                                                                             std::declval<on_far>())),
                             far_domain>);

// The start scheduler is asked before get_scheduler, unless its domain is the default one.
template <class Scheduler>
using started_on = ex::env<on_far, ex::prop<ex::get_start_scheduler_t, Scheduler>>;
static_assert(
    std::is_same_v<answer<ex::get_domain_t, started_on<test::basic_manual_scheduler<false, near_domain>>>,
                   near_domain>);
static_assert(std::is_same_v<answer<ex::get_domain_t, started_on<reticent>>, far_domain>);

// A scheduler's own get_domain is what work started on it sees.
struct starts_near : reticent {
    static near_domain query(ex::get_domain_t) noexcept { return {}; }
    using reticent::query;
};
static_assert(test::sends_in<decltype(ex::starts_on(starts_near{}, ex::read_env(ex::get_domain))), ex::env<>,
                             set_value_t(near_domain)>);

}  // namespace env_test
}  // namespace
