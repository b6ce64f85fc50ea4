#include "support/support.hpp"

#include <memory>
#include <string>
#include <system_error>

namespace {
namespace task_test {

using ex::set_error_t, ex::set_value_t;
using test::channel, test::describe, test::exception_signature, test::play, test::script, test::sends;
using test::stopped_signature, test::timing;

constexpr ex::prop here{ex::get_start_scheduler, ex::inline_scheduler{}};

constexpr auto run = [](auto sender) { return test::run(std::move(sender), here); };

struct with_codes {
    using error_types = ex::completion_signatures<set_error_t(std::error_code), set_error_t(test::counted)>;
};
struct unbound {
    using start_scheduler_type = ex::inline_scheduler;
};

// [task.class], [task.members]
static_assert(std::is_same_v<ex::task<>, ex::task<void, ex::env<>>>);
static_assert(std::is_same_v<ex::task<>::allocator_type, std::allocator<std::byte>>);
static_assert(std::is_same_v<ex::task<>::start_scheduler_type, ex::task_scheduler>);
static_assert(std::is_same_v<ex::task<>::stop_source_type, ex::inplace_stop_source>);
static_assert(std::is_same_v<ex::task<>::stop_token_type, ex::inplace_stop_token>);
static_assert(std::is_same_v<ex::task<>::error_types, ex::completion_signatures<exception_signature>>);
static_assert(std::is_same_v<ex::task<int, unbound>::start_scheduler_type, ex::inline_scheduler>);
static_assert(sends<ex::task<>, set_value_t(), exception_signature, stopped_signature>);
static_assert(sends<ex::task<int&>, set_value_t(int&), exception_signature, stopped_signature>);
static_assert(sends<ex::task<int, with_codes>, set_value_t(int), set_error_t(std::error_code),
                    set_error_t(test::counted), stopped_signature>);
static_assert(ex::sender<ex::task<>> && !ex::sender<ex::task<>&> &&
              std::is_nothrow_move_constructible_v<ex::task<>>);
static_assert(!std::is_default_constructible_v<ex::task<>> && !std::is_copy_constructible_v<ex::task<>>);
static_assert(std::is_same_v<decltype(ex::with_error{1})::type, int>);
static_assert(std::is_same_v<ex::with_error<const int&>::type, int>);

ex::task<int> relay(script& plan, test::counted /*parameter*/ = test::counted{}) {
    const test::counted local;
    co_return co_await play(plan) + 1;
}

ex::task<int> relay_twice(script& plan) {
    const test::counted local;
    co_return co_await relay(plan) + 1;
}

TEST_CASE("a task is lazy, and frees its frame if it is never started", "[task.members][task.state]") {
    const test::census census;
    script child;
    {
        ex::task<int> first = relay(child);
        const ex::task<int> second = std::move(first);
        const test::operation connected{relay(child), here};
        CHECK(census.alive() == 2);
    }
    CHECK((census.alive() == 0 && child.connects == 0));
}

TEST_CASE("a task's frame is destroyed before it completes, on every path", "[task.promise]") {
    const test::census census;
    const auto expected =
        GENERATE(std::pair{channel::value, "value(6)"}, std::pair{channel::error, "error(thrown 4)"},
                 std::pair{channel::stopped, "stopped"});
    script child{.how = expected.first,
                 .value = 4,
                 .when = GENERATE(timing::at_once, timing::elsewhere, timing::later)};
    auto plain = test::start(relay_twice(child), here);
    child.finish();
    CHECK(plain.result() == expected.second);

    const auto alive = [&](auto&&...) noexcept { return census.alive(); };
    auto watched = test::start(
        relay_twice(child) | ex::then(alive) | ex::upon_error(alive) | ex::upon_stopped(alive), here);
    child.finish();
    CHECK(watched.result() == "value(0)");
    CHECK(child.destructions == 2);
}

TEST_CASE("a task returns nothing, values, references and braced lists", "[task.promise]") {
    int target = 1;
    const auto borrow = [](int& kept) -> ex::task<int&> { co_return kept; };
    CHECK(run(borrow(target) | ex::then([&](int& got) { return &got == &target; })) == "value(true)");
    CHECK(run([]() -> ex::task<> { co_return; }()) == "value()");
    CHECK(run([]() -> ex::task<std::tuple<int, std::string>> { co_return {1, "a"}; }()) == "value((1, a))");
    CHECK(run([]() -> ex::task<std::exception_ptr> { co_return std::make_exception_ptr(1); }()) ==
          "value(thrown 1)");

    const auto owning = []() -> ex::task<std::unique_ptr<int>> {
        auto owned = co_await ex::just(std::make_unique<int>(2));
        co_return owned;
    };
    CHECK(run([](auto inner) -> ex::task<long> { co_return *co_await inner(); }(owning)) == "value(2)");

    const auto copying = [](const test::fragile& original) -> ex::task<test::fragile> { co_return original; };
    const test::fragile original{3};
    CHECK(run(copying(original)) == "value(3)");
    const test::fail_at copy{1};
    CHECK(run(copying(original)) == "error(thrown injected)");
}

TEST_CASE("a task catches errors, and can turn a stop into a value", "[task.promise][exec.stopped.opt]") {
    const auto careful = [](script& plan) -> ex::task<std::string> {
        try {
            co_return describe(co_await ex::stopped_as_optional(relay(plan)));
        } catch (int error) {
            co_return "caught " + describe(error);
        }
    };
    script child{.how = channel::error, .value = 4};
    CHECK(run(careful(child)) == "value(caught 4)");
    child.how = channel::stopped;
    CHECK(run(careful(child)) == "value(none)");
}

ex::task<int, with_codes> fail_with(bool code) {
    test::counted local{7};
    if (code) co_yield ex::with_error{std::error_code(2, std::generic_category())};
    co_yield ex::with_error{std::move(local)};
    co_return 0;
}

TEST_CASE("co_yield with_error ends a task with that error", "[task.promise]") {
    const test::census census;
    CHECK(run(fail_with(true)) == "error(code 2)");
    CHECK(run(fail_with(false)) == "error(7)");
    CHECK(run(fail_with(true) | ex::upon_error([&](auto&&) { return census.alive(); })) == "value(0)");
    CHECK(run([]() -> ex::task<int> { co_return co_await fail_with(false); }()) == "error(thrown 7)");
    CHECK(run([]() -> ex::task<> { co_yield ex::with_error{std::make_exception_ptr(5)}; }()) ==
          "error(thrown 5)");

    struct with_long {
        using error_types = ex::completion_signatures<set_error_t(long), exception_signature>;
    };
    CHECK(run([]() -> ex::task<void, with_long> { co_yield ex::with_error{short{6}}; }()) == "error(6)");
    CHECK(census.alive() == 0);
}

template <class Environment>
ex::task<std::string, Environment> visit(test::manual_scheduler there) {
    const auto report = ex::just() | ex::then([] { return test::current_place; });
    std::string trail = test::current_place;
    co_await ex::schedule(there);
    trail += test::current_place;
    trail += co_await ex::starts_on(there, report);
    try {
        co_await ex::starts_on(there, ex::just_error(1));
    } catch (int) {
        trail += test::current_place;
    }
    co_return trail;
}

TEST_CASE("a task resumes on its own scheduler, unless that is inline_scheduler",
          "[task.promise][exec.affine]") {
    struct concrete {
        using start_scheduler_type = test::manual_scheduler;
    };
    test::manual_context home{"H"}, away{"A"};
    const auto journey = [&](auto task) {
        auto op = test::start(ex::starts_on(home.get_scheduler(), std::move(task)));
        test::drain(home, away);
        return op.result() + op.place();
    };
    CHECK(journey(visit<ex::env<>>(away.get_scheduler())) == "value(HHAH)H");
    CHECK(journey(visit<concrete>(away.get_scheduler())) == "value(HHAH)H");
    CHECK(journey(visit<unbound>(away.get_scheduler())) == "value(HAAA)A");

    // A child that wanders off does not take its parent with it.
    const auto parent = [](test::manual_scheduler there) -> ex::task<std::string> {
        const std::string trail = co_await visit<unbound>(there);
        co_return trail + test::current_place;
    };
    CHECK(journey(parent(away.get_scheduler())) == "value(HAAAH)H");
    CHECK(test::run([]() -> ex::task<int, unbound> { co_return co_await ex::just(1); }()) == "value(1)");
}

TEST_CASE("a stop request reaches what a task awaits, and loses no result on the way back",
          "[task.promise][exec.affine]") {
    test::manual_context home{"home"};
    ex::inplace_stop_source source;
    const bool heeds = GENERATE(true, false);
    script child{.value = 1, .when = timing::later, .heeds_stop = heeds};
    auto op = test::start(relay_twice(child), ex::env{home.start_env(), test::stop_env(source)});
    source.request_stop();
    child.finish();
    home.run_all();
    CHECK(op.result() + op.place() == (heeds ? "stoppedhome" : "value(3)home"));
}

#ifdef __cpp_lib_jthread
TEST_CASE("a task relays a stop token of another type", "[task.state]") {
    struct with_std_source {
        using stop_source_type = std::stop_source;
    };
    const auto middle = [](script& plan) -> ex::task<int, with_std_source> {
        const std::stop_token token = co_await ex::read_env(ex::get_stop_token);
        co_return token.stop_possible() ? co_await relay(plan) : 0;
    };
    const auto outer = [](auto inner, script& plan) -> ex::task<int> { co_return co_await inner(plan); };
    std::stop_source source;
    script child{.when = timing::later};
    auto op =
        test::start(outer(middle, child), ex::env{here, ex::prop{ex::get_stop_token, source.get_token()}});
    CHECK(op.result() == "pending");
    source.request_stop();
    CHECK(op.result() == "stopped");
}
#endif

struct with_arena {
    using allocator_type = test::arena_allocator<>;
};

ex::task<int> in_arena(std::allocator_arg_t, test::arena_allocator<>, int value) { co_return value; }

struct owner {
    ex::task<int> member(std::allocator_arg_t, test::arena_allocator<char>) const { co_return value; }
    int value;
};

TEST_CASE("the frame's allocator follows allocator_arg", "[task.promise]") {
    test::arena arena;
    const test::arena_allocator<> allocator{arena};
    const owner object{2};
    {
        auto both = ex::when_all(in_arena(std::allocator_arg, allocator, 1),
                                 object.member(std::allocator_arg, allocator));
        CHECK((arena.made == 2 && arena.outstanding_bytes > 0));
        const std::string result = run(std::move(both));
        CHECK(result == "value(1, 2)");
    }
    CHECK(arena.outstanding_bytes == 0);
    const test::fail_at allocation{1};
    CHECK_THROWS_AS(in_arena(std::allocator_arg, allocator, 1), std::bad_alloc);
}

TEST_CASE("get_allocator in a task is the receiver's", "[task.promise]") {
    test::arena frames, receivers;
    const auto ask = [](std::allocator_arg_t, test::arena_allocator<>) -> ex::task<test::arena*, with_arena> {
        co_return (co_await ex::read_env(ex::get_allocator)).source;
    };
    CHECK(test::run(ask(std::allocator_arg, test::arena_allocator<>{frames}) |
                        ex::then([&](test::arena* found) { return found == &receivers; }),
                    ex::env{here, ex::prop{ex::get_allocator, test::arena_allocator<>{receivers}}}) ==
          "value(true)");
}

struct from_receiver {
    template <class Env>
        requires std::is_invocable_v<test::user_query<true>, Env>
    explicit from_receiver(const Env& env) : colour(test::get_colour(env) + 10) {}
    int query(test::user_query<true>) const noexcept { return colour; }
    static int query(test::user_query<false>) noexcept { return 99; }
    int colour;
};
struct from_own_env {
    template <class Env>
    struct env_type {
        Env kept;  // an aggregate is built from the receiver's environment too
        int colour = test::get_colour(kept) + 20;
    };
    template <class Env>
    explicit from_own_env(const env_type<Env>& own) : colour(&own.colour) {}
    int query(test::user_query<true>) const noexcept { return *colour; }
    const int* colour;
};

template <class Environment>
ex::task<int, Environment> colour_and_secret() {
    co_return co_await ex::read_env(test::or_zero<test::get_colour>{}) +
        co_await ex::read_env(test::or_zero<test::get_secret>{});
}

TEST_CASE("other queries go to the task's Environment, if they forward", "[task.state][task.promise]") {
    const ex::env env{here, test::user_env{}};
    CHECK(test::run(colour_and_secret<ex::env<>>(), env) == "value(0)");
    CHECK(test::run(colour_and_secret<test::user_env>(), here) == "value(1)");
    CHECK(test::run(colour_and_secret<from_receiver>(), env) == "value(11)");
    CHECK(test::run(colour_and_secret<from_own_env>(), env) == "value(21)");
    CHECK(
        test::run(
            []() -> ex::task<int, from_receiver> { co_return co_await colour_and_secret<from_receiver>(); }(),
            env) == "value(21)");
}

struct refusing_env {
    refusing_env() = default;
    template <class Env>
        requires std::invocable<ex::get_start_scheduler_t, const Env&>
    explicit refusing_env(const Env& /*outer*/) {
        throw std::range_error("refused");
    }
};
struct with_refusing_own_env {
    template <class Env>
    using env_type = refusing_env;
};

TEMPLATE_TEST_CASE("what a task's Environment throws comes out of connect", "[task.state]", refusing_env,
                   with_refusing_own_env) {
    CHECK_THROWS_AS(ex::sync_wait(colour_and_secret<TestType>()), std::range_error);
    CHECK_THROWS_AS(
        ex::sync_wait(ex::just() | ex::let_value([]() noexcept { return colour_and_secret<TestType>(); })),
        std::range_error);
}

ex::task<int> descend(int depth, script& bottom) {
    const test::counted local;
    if (depth == 0) co_return co_await play(bottom);
    co_return co_await descend(depth - 1, bottom) + 1;
}

TEST_CASE("tasks nest deeply on a flat stack", "[task.promise]") {
    const test::census census;
    const auto expected =
        GENERATE(std::pair{channel::value, "value(30000)"}, std::pair{channel::error, "error(thrown 0)"},
                 std::pair{channel::stopped, "stopped"});
    script bottom{.how = expected.first, .when = GENERATE(timing::at_once, timing::later)};
    auto op = test::start(descend(30'000, bottom), here);
    bottom.finish_on_thread();
    CHECK(op.result() == expected.second);
    CHECK(census.alive() == 0);
}

TEST_CASE("sync_wait inside deeply nested tasks makes progress", "[task.promise][exec.sync.wait]") {
    struct blocking {
        static ex::task<int> at(int depth) {
            script bottom;
            const int own = std::get<0>(ex::sync_wait(descend(3, bottom)).value());
            if (depth == 0) co_return own;
            co_return own + co_await at(depth - 1);
        }
    };
    CHECK(run(blocking::at(299)) == "value(900)");
}

TEST_CASE("sync_wait deep in tasks finds that the siblings before it have run", "[exec.sync.wait]") {
    struct siblings {
        static ex::task<int> take(ex::channel<int>& between) {
            co_return std::get<0>(ex::sync_wait(between.next()).value()).value();
        }
        static ex::task<> give(ex::channel<int>& between) { co_await between.send(7); }
        static ex::task<int> at(int depth) {
            if (depth != 0) co_return co_await at(depth - 1);
            ex::channel<int> between{1};
            co_return co_await ex::when_all(give(between), take(between));
        }
    };
    CHECK(run(siblings::at(100)) == "value(7)");
}

TEST_CASE("a task that awaits a task resumes with its result, on every path and at home", "[task.promise]") {
    const test::census census;
    const auto expected =
        GENERATE(std::pair{channel::value, "value(2)"}, std::pair{channel::error, "error(thrown 0)"},
                 std::pair{channel::stopped, "stopped"});
    test::manual_context home{"home"};
    script plan{.how = expected.first, .when = timing::later};
    auto op = test::start(relay_twice(plan), home.start_env());
    plan.finish_on_thread();
    CHECK(op.result() == "pending");
    home.run_all();
    CHECK(op.result() == expected.second);
    CHECK(op.place() == "home");
    CHECK(census.alive() == 0);
}

// [exec.task.scheduler]
using erased_hop = ex::schedule_result_t<ex::task_scheduler>;
static_assert(ex::scheduler<ex::task_scheduler> && !std::is_default_constructible_v<ex::task_scheduler>);
static_assert(!std::is_convertible_v<ex::inline_scheduler, ex::task_scheduler> &&
              !std::is_constructible_v<ex::task_scheduler, int>);
static_assert(test::sends_in<erased_hop, ex::env<>, set_value_t()>);
static_assert(test::sends_in<erased_hop, test::stoppable_env, set_value_t(), stopped_signature>);

/// Too large to be stored in place, as is its operation.
struct large_scheduler {
    using scheduler_concept = ex::scheduler_tag;
    struct ballast {
        char bytes[512]{};
        void operator()() const noexcept {}
    };
    auto schedule() const noexcept { return ex::schedule(inner) | ex::then(ballast{}); }
    static auto query(ex::get_forward_progress_guarantee_t) noexcept {
        return ex::forward_progress_guarantee::concurrent;
    }
    bool operator==(const large_scheduler&) const = default;

    test::manual_scheduler inner;
    char bytes[512]{};
};

TEST_CASE("task_scheduler stands for the scheduler that it wraps", "[exec.task.scheduler]") {
    test::manual_context a{"a"}, b;
    test::arena arena;
    {
        const ex::task_scheduler small{a.get_scheduler(), test::arena_allocator<>{arena}};
        CHECK(arena.made == 0);
        const ex::task_scheduler large{large_scheduler{a.get_scheduler()}, test::arena_allocator<>{arena}};
        CHECK(arena.made == 1);
        CHECK((small == a.get_scheduler() && a.get_scheduler() == small &&
               small == ex::task_scheduler{a.get_scheduler()}));
        CHECK((small != b.get_scheduler() && small != ex::inline_scheduler{} && small != large));
        CHECK((large == large_scheduler{a.get_scheduler()}));
        CHECK(ex::get_forward_progress_guarantee(small) == ex::forward_progress_guarantee::parallel);
        CHECK(ex::get_forward_progress_guarantee(large) == ex::forward_progress_guarantee::concurrent);

        ex::task_scheduler assigned{ex::inline_scheduler{}};
        for (const ex::task_scheduler& source : {large, small, large}) {
            assigned = source;
            CHECK((test::scheduler_of<set_value_t>(ex::schedule(assigned)) == source));
            ex::inplace_stop_source stop;
            auto plain = test::start(ex::schedule(assigned) | ex::bulk(ex::par, 2, [](int) {}));
            auto cancelled = test::start(ex::schedule(assigned), test::stop_env(stop));
            stop.request_stop();
            a.run_all();
            CHECK(plain.result() + plain.place() + cancelled.result() == "value()astopped");
        }
    }
    CHECK(arena.outstanding_bytes == 0);
}

}  // namespace task_test
}  // namespace
