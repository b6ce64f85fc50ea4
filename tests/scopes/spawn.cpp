#include "support/support.hpp"

#include <functional>
#include <memory>
#include <optional>
#include <string>

namespace {
namespace spawn_test {

using ex::set_error_t, ex::set_stopped_t, ex::set_value_t;
using test::channel, test::declaring, test::play, test::run, test::script, test::timing;

/// A user's own scope. Associating is a failure point, and releasing calls `on_release`.
struct own_scope {
    class association {
    public:
        association() = default;
        explicit association(own_scope* owner) noexcept : scope_(owner) { ++scope_->count; }
        association(association&& other) noexcept : scope_(std::exchange(other.scope_, nullptr)) {}
        association& operator=(association other) noexcept {
            std::swap(scope_, other.scope_);
            return *this;
        }
        ~association() {
            if (scope_ == nullptr) return;
            --scope_->count;
            scope_->on_release();
        }
        explicit operator bool() const noexcept { return scope_ != nullptr; }
        association try_associate() const {
            return scope_ != nullptr ? token{scope_}.try_associate() : association{};
        }

    private:
        own_scope* scope_ = nullptr;
    };

    struct token {
        association try_associate() const {
            test::failure_point();
            return scope->open ? association{scope} : association{};
        }
        template <ex::sender Sender>
        auto wrap(Sender&& sender) const {
            return ex::write_env(std::forward<Sender>(sender), ex::prop{test::get_colour, 5});
        }
        own_scope* scope;
    };

    token get_token() noexcept { return {this}; }

    int count = 0;
    bool open = true;
    std::function<void()> on_release = [] {};
};

static_assert(ex::scope_token<own_scope::token> && ex::scope_association<own_scope::association>);

constexpr auto ignore = [](auto&&...) noexcept {};
auto detached(script& plan) { return play(plan) | ex::then(ignore) | ex::upon_error(ignore); }

using token = ex::simple_counting_scope::token;
template <class... Signatures>
using associated = std::invoke_result_t<ex::associate_t, declaring<Signatures...>, token>;
template <class... Signatures>
using future = std::invoke_result_t<ex::spawn_future_t, declaring<Signatures...>, token>;

static_assert(test::sends<associated<set_value_t(int&)>, set_value_t(int&), set_stopped_t()>);
static_assert(test::connects_without_throwing<associated<set_value_t()>>);
static_assert(!std::is_copy_constructible_v<decltype(ex::associate(ex::just(std::unique_ptr<int>()),
                                                                   std::declval<token>()))>);
static_assert(!std::is_invocable_v<ex::associate_t, declaring<>, int> &&
              !std::is_invocable_v<ex::spawn_t, declaring<>, int>);
static_assert(!std::is_invocable_v<ex::spawn_future_t, int, token> &&
              !std::is_invocable_v<ex::spawn_t, int, token>);
static_assert(std::is_void_v<std::invoke_result_t<ex::spawn_t, declaring<set_value_t()>, token>>);
static_assert(test::sends<future<set_value_t(int&), set_error_t(const char&)>, set_value_t(int),
                          set_error_t(char), set_stopped_t()>);
static_assert(test::sends<future<set_value_t(test::counted&)>, set_value_t(test::counted),
                          test::exception_signature, set_stopped_t()>);
static_assert(!std::is_copy_constructible_v<future<set_value_t()>> &&
              std::is_nothrow_move_constructible_v<future<set_value_t()>>);

TEST_CASE("associate associates when it is called, and again for each copy", "[exec.associate]") {
    own_scope scope;
    const test::census census;
    {
        auto first = ex::just(test::counted{1}) | ex::associate(scope.get_token());
        CHECK(scope.count == 1);
        auto second = first;
        auto moved = std::move(second);
        CHECK(scope.count == 2);
        {
            const test::operation from_lvalue{first};
            CHECK(scope.count == 3);
        }
        scope.open = false;
        const auto refused = first;
        CHECK(run(refused) + run(first) == "stoppedstopped");
        const std::string of_moved = run(std::move(moved));
        CHECK(of_moved == "value(1)");
        CHECK((scope.count == 1 && census.alive() == 1));

        scope.open = true;
        CHECK(run(refused) == "stopped");
    }
    CHECK((scope.count == 0 && census.alive() == 0));
    CHECK(run(ex::associate(ex::read_env(test::get_colour), scope.get_token())) == "value(5)");
}

TEST_CASE("associate releases only after its child is destroyed", "[exec.associate]") {
    own_scope scope;
    const test::census census;
    long alive_at_release = -1;
    scope.on_release = [&] { alive_at_release = census.alive(); };
    const auto make = [&] { return ex::associate(ex::just(test::counted{}), scope.get_token()); };
    SECTION("an operation") {
        std::optional<test::operation> op;
        op.emplace(make());
        op->start();
    }
    SECTION("a sender that is never connected") { (void)make(); }
    CHECK(alive_at_release == 0);
}

TEST_CASE("spawn starts at once, or drops the work unstarted if it is refused", "[exec.spawn]") {
    own_scope scope;
    script child{.how = GENERATE(channel::value, channel::stopped), .when = timing::later};
    ex::spawn(detached(child), scope.get_token());
    CHECK((child.starts == 1 && scope.count == 1));
    child.finish();
    CHECK((child.destructions == 1 && scope.count == 0));

    scope.open = false;
    ex::spawn(detached(child), scope.get_token());
    CHECK((child.connects == 2 && child.starts == 1 && child.destructions == 2));
    CHECK(run(ex::spawn_future(detached(child), scope.get_token())) == "stopped");
    CHECK((child.starts == 1 && child.destructions == 3));
}

/// Names an allocator in its attributes.
template <class Sender>
struct with_allocator : Sender {
    auto get_env() const noexcept { return ex::prop{ex::get_allocator, test::arena_allocator<>{*arena}}; }
    test::arena* arena;
};

struct notes_allocator : declaring<set_value_t()> {
    template <class Receiver>
    auto connect(Receiver receiver) const {
        *seen = ex::get_allocator(ex::get_env(receiver)).source;
        return ex::connect(ex::just(), std::move(receiver));
    }
    test::arena** seen;
};

TEST_CASE("the allocator comes from the environment, or else from the sender",
          "[exec.spawn][exec.spawn.future]") {
    ex::counting_scope scope;
    test::arena of_env, of_sender;
    test::arena* seen = nullptr;
    const with_allocator<notes_allocator> work{{{}, &seen}, &of_sender};
    const ex::prop env{ex::get_allocator, test::arena_allocator<>{of_env}};

    ex::spawn(work, scope.get_token(), env);
    CHECK(std::exchange(seen, nullptr) == &of_env);
    CHECK(run(ex::spawn_future(work, scope.get_token(), env)) == "value()");
    CHECK(std::exchange(seen, nullptr) == &of_env);
    ex::spawn(work, scope.get_token());
    CHECK(std::exchange(seen, nullptr) == &of_sender);
    CHECK(run(ex::spawn_future(work, scope.get_token())) == "value()");
    CHECK(seen == &of_sender);
    CHECK((of_env.made == 2 && of_sender.made == 2 && of_env.outstanding_bytes == 0 &&
           of_sender.outstanding_bytes == 0));
    ex::sync_wait(scope.join());
}

TEST_CASE("the association is released last, and an exception leaks nothing",
          "[exec.spawn][exec.spawn.future]") {
    const int form = GENERATE(0, 1, 2);
    for (long step = 1;; ++step) {
        own_scope scope;
        test::arena arena;
        script child{.when = timing::later, .heeds_stop = false};
        const ex::prop env{ex::get_allocator, test::arena_allocator<>{arena}};
        bool released_early = false, threw = false;
        scope.on_release = [&] {
            released_early = arena.outstanding_bytes != 0 || child.destructions != child.connects;
        };

        const test::fail_at failure{step};
        try {
            if (form == 0) {
                ex::spawn(detached(child), scope.get_token(), env);
            } else if (auto result = ex::spawn_future(detached(child), scope.get_token(), env); form == 1) {
                child.finish();
                run(std::move(result));
            }
        } catch (const std::exception&) {
            threw = true;
        }
        child.finish();
        CHECK((threw == failure.fired() && child.starts == (threw ? 0 : 1)));
        CHECK((scope.count == 0 && arena.outstanding_bytes == 0 && !released_early));
        if (!threw) {
            CHECK(step == 4);  // allocating, connecting and associating have each failed
            break;
        }
    }
}

TEST_CASE("spawned work sees the environment argument", "[exec.spawn][exec.spawn.future]") {
    ex::simple_counting_scope scope;
    ex::inplace_stop_source source;
    test::manual_context home;
    script first{.when = timing::later}, second{.when = timing::later};
    ex::spawn(detached(first), scope.get_token(), test::stop_env(source));
    auto result = ex::spawn_future(play(second), scope.get_token(), test::stop_env(source));
    source.request_stop();
    CHECK(first.completions == 1);
    const std::string of_future = run(std::move(result));
    CHECK(of_future == "stopped");
    CHECK(run(ex::spawn_future(ex::read_env(test::get_colour), scope.get_token(), test::user_env{})) ==
          "value(1)");

    bool ran = false;
    const auto task = [](bool& flag) -> ex::task<> { flag = co_await ex::just(true); };
    ex::spawn(task(ran) | ex::upon_error(ignore), scope.get_token(), home.start_env());
    CHECK(ran);
    ex::sync_wait(scope.join());
}

TEST_CASE("a future gives the result, whichever side is first", "[exec.spawn.future]") {
    own_scope scope;
    const test::census census;
    const auto expected =
        GENERATE(std::pair{channel::value, "value(4)"}, std::pair{channel::error, "error(4)"},
                 std::pair{channel::stopped, "stopped"});
    script child{.how = expected.first, .value = 4, .when = timing::later};
    auto result = ex::spawn_future(test::scripted<test::counted&, test::counted&>{&child}, scope.get_token());
    CHECK(child.starts == 1);
    if (GENERATE(false, true)) child.finish();
    auto op = test::start(std::move(result));

    const bool copy_fails = !op.done() && expected.first != channel::stopped && GENERATE(false, true);
    const test::fail_at copy{copy_fails ? 1 : 0};
    child.finish();
    CHECK(op.result() == (copy_fails ? "error(thrown injected)" : expected.second));
    CHECK((scope.count == 0 && census.alive() == 0));
}

TEST_CASE("dropping a future, or its unstarted operation, requests stop", "[exec.spawn.future]") {
    own_scope scope;
    const bool heeds = GENERATE(false, true);
    script child{.when = timing::later, .heeds_stop = heeds};
    {
        auto result = ex::spawn_future(play(child), scope.get_token());
        if (GENERATE(false, true)) const test::operation unstarted{std::move(result)};
    }
    CHECK((child.saw_stop && scope.count == (heeds ? 0 : 1)));
    child.finish();
    CHECK((scope.count == 0 && child.destructions == 1));
}

TEST_CASE("a consumer that is asked to stop does not wait, unless the result is there",
          "[exec.spawn.future]") {
    own_scope scope;
    ex::inplace_stop_source source;
    script child{.value = 4, .when = timing::later, .heeds_stop = false};
    auto result = ex::spawn_future(play(child), scope.get_token());
    const bool finished = GENERATE(false, true);
    if (finished) child.finish();
    if (GENERATE(false, true)) source.request_stop();
    auto op = test::start(std::move(result), test::stop_env(source));
    source.request_stop();
    CHECK(op.result() == (finished ? "value(4)" : "stopped"));

    // The work is still running, so its state must still be there.
    CHECK((child.saw_stop != finished && scope.count == (finished ? 0 : 1)));
    child.finish();
    CHECK((scope.count == 0 && child.destructions == 1));
}

TEST_CASE("work that answers the consumer's stop request with a value delivers it", "[exec.spawn.future]") {
    own_scope scope;
    ex::inplace_stop_source source;
    script child{.when = timing::later};
    auto op =
        test::start(ex::spawn_future(play(child) | ex::upon_stopped([] { return 9; }), scope.get_token()),
                    test::stop_env(source));
    source.request_stop();
    CHECK(op.result() == "value(9)");
    CHECK(scope.count == 0);
}

}  // namespace spawn_test
}  // namespace
