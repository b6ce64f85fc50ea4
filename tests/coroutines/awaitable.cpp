#include "support/support.hpp"

#include <coroutine>
#include <memory>
#include <string>
#include <system_error>
#include <utility>

namespace {
namespace awaitable_test {

using ex::set_value_t;
using test::channel, test::exception_signature, test::play, test::run, test::script, test::stopped_signature,
    test::timing;

/// Suspends if it has somewhere to leave the handle, and throws a negative value.
template <class Result = int>
struct awaiter {
    bool await_ready() const noexcept { return parked == nullptr; }
    void await_suspend(std::coroutine_handle<> handle) const noexcept { *parked = handle; }
    Result await_resume() {
        if (value < 0) throw value;
        return static_cast<Result>(value);
    }
    int value = 0;
    std::coroutine_handle<>* parked = nullptr;
};
struct by_member {
    awaiter<> operator co_await() const { return {1}; }
};
struct by_function {};
awaiter<> operator co_await(by_function) { return {2}; }
struct by_as_awaitable {
    template <class Promise>
    awaiter<> as_awaitable(Promise& promise) const {
        return {test::or_zero<test::get_colour>{}(ex::get_env(promise)) + 2};
    }
};
struct gives_up {
    static bool await_ready() noexcept { return false; }
    template <class Promise>
    std::coroutine_handle<> await_suspend(std::coroutine_handle<Promise> handle) const noexcept {
        return handle.promise().unhandled_stopped();
    }
    static void await_resume() noexcept {}
};
struct changes_its_mind : std::suspend_always {
    static bool await_suspend(std::coroutine_handle<>) noexcept { return false; }
};
struct bad_suspend : std::suspend_always {
    static int await_suspend(std::coroutine_handle<>) noexcept { return 0; }
};

static_assert(test::sends<awaiter<>, set_value_t(int), exception_signature, stopped_signature>);
static_assert(
    test::sends_in<awaiter<int&>, ex::env<>, set_value_t(int&), exception_signature, stopped_signature>);
static_assert(test::sends<std::suspend_never, set_value_t(), exception_signature, stopped_signature>);
static_assert(!ex::sender<bad_suspend>);

TEST_CASE("any awaitable is a sender", "[exec.awaitable][exec.connect]") {
    CHECK(run(awaiter<>{4}) == "value(4)");
    CHECK(run(awaiter<int&>{4}) == "value(4)");
    CHECK(run(awaiter<test::counted>{4}) == "value(4)");
    CHECK(run(awaiter<void>{}) == "value()");
    CHECK(run(awaiter<>{-4}) == "error(thrown -4)");
    CHECK(run(gives_up{}) == "stopped");
    CHECK(run(changes_its_mind{}) == "value()");
    CHECK(run(ex::when_all(by_member{}, by_function{}, by_as_awaitable{}), test::user_env{}) ==
          "value(1, 2, 3)");

    std::coroutine_handle<> parked;
    const awaiter<> later{5, &parked};
    {
        const test::operation never_started{later};
    }
    CHECK(parked == nullptr);
    auto op = test::start(later);
    CHECK(op.result() == "pending");
    parked.resume();
    CHECK(op.result() == "value(5)");
}

/// A reader's own coroutine type. One that nobody awaits notes a stop itself.
class routine {
public:
    struct promise_type : ex::with_awaitable_senders<promise_type> {
        struct resume_parent : std::suspend_always {
            std::coroutine_handle<> await_suspend(std::coroutine_handle<promise_type> self) const noexcept {
                const std::coroutine_handle<> parent = self.promise().continuation();
                return parent ? parent : std::noop_coroutine();
            }
        };

        routine get_return_object() noexcept {
            return routine{std::coroutine_handle<promise_type>::from_promise(*this)};
        }
        static std::suspend_always initial_suspend() noexcept { return {}; }
        static resume_parent final_suspend() noexcept { return {}; }
        void return_value(std::string text) { result = std::move(text); }
        void unhandled_exception() { result = test::describe(std::current_exception()); }
        std::coroutine_handle<> unhandled_stopped() noexcept {
            if (continuation()) return with_awaitable_senders::unhandled_stopped();
            result = "stopped";
            return std::noop_coroutine();
        }
        static test::user_env get_env() noexcept { return {}; }

        std::string result = "pending";
    };

    explicit routine(std::coroutine_handle<promise_type> handle) noexcept : handle_(handle) {}
    routine(routine&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
    ~routine() {
        if (handle_) handle_.destroy();
    }

    std::string go() const {
        handle_.resume();
        return await_resume();
    }

    static bool await_ready() noexcept { return false; }
    template <class Promise>
    std::coroutine_handle<> await_suspend(std::coroutine_handle<Promise> parent) const noexcept {
        handle_.promise().set_continuation(parent);
        return handle_;
    }
    std::string await_resume() const { return handle_.promise().result; }

private:
    std::coroutine_handle<promise_type> handle_;
};

template <class Awaitable>
routine describe_await(Awaitable awaitable) {
    const test::counted local;
    co_return test::describe(co_await std::move(awaitable));
}

template <class Sender>
using awaited = decltype(ex::as_awaitable(std::declval<Sender>(), std::declval<routine::promise_type&>()));
template <class Sender>
using await_result = decltype(std::declval<awaited<Sender>&>().await_resume());

static_assert(std::is_void_v<await_result<decltype(ex::just())>>);
static_assert(std::is_void_v<await_result<decltype(ex::just_stopped())>>);
static_assert(std::is_same_v<await_result<test::declaring<set_value_t(const int&)>>, int>);
static_assert(std::is_same_v<await_result<test::declaring<set_value_t(int&, char)>>, std::tuple<int, char>>);
static_assert(std::is_same_v<awaited<awaiter<>&>, awaiter<>&> && std::is_same_v<awaited<int&>, int&>);
static_assert(!std::is_invocable_v<ex::as_awaitable_t, awaiter<>, routine::promise_type>);

TEST_CASE("a reader's coroutine awaits senders", "[exec.as.awaitable][exec.with.awaitable.senders]") {
    const test::census census;
    const auto expected = GENERATE(std::pair{channel::value, "4"}, std::pair{channel::error, "thrown 4"},
                                   std::pair{channel::stopped, "stopped"});
    script child{.how = expected.first,
                 .value = 4,
                 .when = GENERATE(timing::at_once, timing::elsewhere, timing::later)};
    {
        const routine outer = describe_await(describe_await(describe_await(play(child))));
        outer.go();
        child.finish();
        CHECK(outer.await_resume() == expected.second);
    }
    CHECK(census.alive() == 0);
}

TEST_CASE("an awaited sender's results and errors are as sync_wait's", "[exec.as.awaitable]") {
    script stops{.how = channel::stopped}, lends;
    const std::error_code code = std::make_error_code(std::errc::timed_out);
    CHECK(describe_await(ex::just(1, 2)).go() == "(1, 2)");
    CHECK(describe_await(ex::just(std::make_unique<int>(3))).go() == "3");
    CHECK(describe_await(ex::just(std::make_exception_ptr(1))).go() == "thrown 1");
    CHECK(describe_await(play(stops) | ex::stopped_as_error(code)).go() ==
          std::string("thrown ") + std::system_error(code).what());
    const test::fail_at copy{2};
    CHECK(describe_await(test::scripted<test::counted&>{&lends}).go() == "thrown injected");
}

struct sender_with_member : test::declaring<set_value_t(int)>, by_as_awaitable {};
struct adapted : test::declaring<set_value_t(int)> {
    static auto get_env() noexcept {
        return ex::prop{ex::get_await_completion_adaptor, [](auto&&) { return ex::just(8); }};
    }
};
struct adapted_to_member : test::declaring<set_value_t(int)> {
    static auto get_env() noexcept {
        return ex::prop{ex::get_await_completion_adaptor, [](auto&&) { return sender_with_member{}; }};
    }
};

TEST_CASE("as_awaitable prefers a member, then an adaptor, and shows forwarding queries",
          "[exec.as.awaitable][exec.get.await.adapt]") {
    CHECK(describe_await(sender_with_member{}).go() == "3");
    CHECK(describe_await(adapted{}).go() == "8");
    CHECK(describe_await(adapted_to_member{}).go() == "3");
    CHECK(describe_await(by_function{}).go() == "2");
    CHECK(describe_await(ex::read_env(test::get_colour)).go() == "1");
    CHECK(describe_await(ex::read_env(test::or_zero<test::get_secret>{})).go() == "0");
}

TEST_CASE("a reader's coroutine is a sender, and mixes with tasks",
          "[exec.with.awaitable.senders][exec.connect]") {
    const test::census census;
    script child{.value = 4};
    const auto in_task = [](script& plan) -> ex::task<std::string> {
        co_return co_await describe_await(play(plan));
    };
    CHECK(test::describe(ex::sync_wait(in_task(child))) == "(4)");
    child.how = channel::stopped;
    CHECK(test::describe(ex::sync_wait(in_task(child))) == "none");
    CHECK(run(describe_await(play(child))) == "stopped");
    CHECK(census.alive() == 0);
}

TEST_CASE("a reader's coroutine awaits ready senders without growing the stack", "[exec.as.awaitable]") {
    const auto count = []() -> routine {
        int total = 0;
        while (total < 300'000) total += co_await ex::just(1);
        co_return std::to_string(total);
    };
    CHECK(count().go() == "300000");
}

}  // namespace awaitable_test
}  // namespace
