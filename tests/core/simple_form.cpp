#include "support/support.hpp"

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <tuple>

namespace {
namespace simple_form_test {

using ex::set_value_t;
using test::run;

/// Runs a function of the receiver in `start`, so one sender serves for every outcome.
template <class Action, class... Values>
struct simple_sender {
    using value_tuple = std::tuple<Values...>;

    template <class Receiver>
    struct op : ex::immovable {
        op(Action what, Receiver next) : action(std::move(what)), receiver(std::move(next)) {}
        void start() noexcept { action(receiver); }
        Action action;
        Receiver receiver;
    };

    template <class Receiver>
    op<Receiver> connect(Receiver receiver) && {
        return {std::move(action), std::move(receiver)};
    }

    Action action;
};

template <class... Values, class Action>
simple_sender<Action, Values...> simply(Action action) {
    return {std::move(action)};
}

auto simple_int(int value) {
    return simply<int>([value](auto& receiver) {
        if (value < 0) return receiver.set_error(std::make_exception_ptr(value));
        if (value == 0) return receiver.set_stopped();
        receiver.set_value(value);
    });
}

/// Completes with stopped from inside a std::stop_callback.
struct until_stopped {
    using value_tuple = std::tuple<>;

    template <class Receiver>
    struct op : ex::immovable {
        struct on_stop {
            op* self;
            void operator()() const noexcept {
                if (self->halves.fetch_add(1) == 1) self->receiver.set_stopped();
            }
        };
        explicit op(Receiver next) : receiver(std::move(next)) {}
        void start() noexcept {
            const std::stop_token token = receiver.get_stop_token();
            listener.emplace(token, on_stop{this});
            on_stop{this}();
        }
        Receiver receiver;
        std::atomic<int> halves{0};
        std::optional<std::stop_callback<on_stop>> listener;
    };

    template <class Receiver>
    op<Receiver> connect(Receiver receiver) && {
        return op<Receiver>{std::move(receiver)};
    }
};

struct simple_receiver {
    template <class... Values>
    void set_value(Values&&... values) noexcept {
        *got = "value" + test::describe_all(values...);
    }
    void set_error(std::exception_ptr error) noexcept { *got = test::describe(error); }
    void set_stopped() noexcept { *got = "stopped"; }
    std::stop_token get_stop_token() const noexcept { return token; }

    std::string* got;
    std::stop_token token{};
};

/// A reader's adaptor: it calls members, on lvalues, and counts the values that pass.
template <class Receiver>
struct tally_receiver {
    template <class... Values>
    void set_value(Values&&... values) noexcept {
        ++*count;
        next.set_value(std::forward<Values>(values)...);
    }
    void set_error(std::exception_ptr error) noexcept { next.set_error(std::move(error)); }
    void set_stopped() noexcept { next.set_stopped(); }
    std::stop_token get_stop_token() const noexcept { return next.get_stop_token(); }

    int* count;
    Receiver next;
};

template <class Sender>
struct untyped_tally {
    template <class Receiver>
    auto connect(Receiver receiver) && {
        return std::move(inner).connect(tally_receiver<Receiver>{count, std::move(receiver)});
    }
    Sender inner;
    int* count;
};

template <class Sender>
struct tally_sender : untyped_tally<Sender> {
    using value_tuple = typename Sender::value_tuple;
};

template <class Sender>
tally_sender<Sender> tally(Sender sender, int& count) {
    return {{std::move(sender), &count}};
}

template <class Sender>
std::string run_simply(Sender sender, std::stop_token token = {}) {
    std::string got = "pending";
    auto op = std::move(sender).connect(simple_receiver{&got, std::move(token)});
    op.start();
    return got;
}

static_assert(ex::sender<until_stopped> && ex::receiver<simple_receiver>);
static_assert(test::sends<decltype(simple_int(1)), set_value_t(int), test::exception_signature,
                          test::stopped_signature>);
static_assert(std::is_same_v<decltype(ex::just(1, 'a'))::value_tuple, std::tuple<int, char>>);
static_assert(
    std::is_same_v<decltype(ex::when_all(simple_int(1), ex::just('a')))::value_tuple, std::tuple<int, char>>);
static_assert(std::is_same_v<ex::task<int>::value_tuple, std::tuple<int>>);
static_assert(!std::is_move_constructible_v<ex::immovable>);

TEST_CASE("a simple sender goes into library algorithms", "[simple form]") {
    const auto describe = [](int value) {
        return run(ex::when_all(simple_int(value), ex::just(1)) | ex::then(std::plus<>{}));
    };
    CHECK(describe(4) == "value(5)");
    CHECK(describe(-4) == "error(thrown -4)");
    CHECK(describe(0) == "stopped");
    CHECK(run(ex::just(3) | ex::let_value(simple_int)) == "value(3)");
    CHECK(test::describe(ex::sync_wait(simple_int(2))) == "(2)");
    CHECK(test::describe(ex::sync_wait([]() -> ex::task<int> { co_return co_await simple_int(6); }())) ==
          "(6)");

    const auto reusable = simple_int(7);
    CHECK(run(reusable) + run(reusable) == "value(7)value(7)");
}

TEST_CASE("a simple sender's values arrive as the types that it declares", "[simple form]") {
    CHECK(run(simply<std::string, long>([](auto& receiver) { receiver.set_value("text", 3); })) ==
          "value(text, 3)");
    CHECK(run(simply<std::unique_ptr<int>>(
              [](auto& receiver) { receiver.set_value(std::make_unique<int>(1)); })) == "value(1)");

    const test::counted original{4};
    const auto lend = simply<test::counted>([&](auto& receiver) { receiver.set_value(original); });
    CHECK(run(lend) == "value(4)");
    const test::fail_at copy{1};
    CHECK(run(lend) == "error(thrown injected)");
}

TEST_CASE("a library sender goes into a simple receiver", "[simple form]") {
    const ex::inline_scheduler here;
    CHECK(run_simply(ex::just(1, 2)) == "value(1, 2)");
    CHECK(run_simply(ex::just_stopped()) == "stopped");
    CHECK(run_simply(ex::just_error(4)) == "thrown 4");
    CHECK(run_simply(ex::just_error(std::exception_ptr{})).starts_with("thrown"));
    CHECK(run_simply(ex::just(1) | ex::then([](int) { throw 5; })) == "thrown 5");
    CHECK(run_simply(ex::when_all(ex::just(1), simple_int(2)) |
                     ex::let_value([](int a, int b) { return ex::just(a + b); })) == "value(3)");

    // These are the senders that become others when they are connected.
    CHECK(run_simply(ex::just(1) | ex::bulk(ex::par, 3, [](int, int& n) { ++n; })) == "value(4)");
    CHECK(run_simply(ex::starts_on(here, ex::just(1))) == "value(1)");
    CHECK(run_simply(ex::on(here, ex::just(1)) | ex::affine) == "value(1)");
    CHECK(run_simply(ex::when_all_with_variant(ex::just(1))) == "value((1))");
    CHECK(run_simply(simple_int(0) | ex::stopped_as_optional) == "value(none)");
    CHECK(run_simply(simple_int(0) | ex::stopped_as_error(2)) == "thrown 2");
    CHECK(run_simply([]() -> ex::task<int> { co_return co_await ex::just(8); }()) == "value(8)");
}

TEST_CASE("a reader's adaptor sits between library senders", "[simple form]") {
    int count = 0;
    const auto add_one = ex::then([](int n) { return n + 1; });
    CHECK(run(tally(tally(ex::just(1) | add_one, count) | add_one, count) | add_one) == "value(4)");
    CHECK(count == 2);

    test::script fails{.how = test::channel::error, .value = 3};
    CHECK(run(tally(test::play(fails), count)) == "error(thrown 3)");

    // One that does not say what it sends can still be connected.
    std::string got;
    auto op = ex::connect(untyped_tally<decltype(ex::just(9))>{ex::just(9), &count}, simple_receiver{&got});
    ex::start(op);
    CHECK(got == "value(9)");
    CHECK(count == 3);
}

TEST_CASE("cancellation crosses between the two forms", "[simple form]") {
    int count = 0;
    test::script waits{.when = test::timing::later};
    ex::inplace_stop_source inner;
    std::stop_source outer;
    const bool early = GENERATE(false, true);
    if (early) {
        inner.request_stop();
        outer.request_stop();
    }

    SECTION("from a standard receiver to a simple sender") {
        auto direct = test::start(until_stopped{}, test::stop_env(inner));
        auto through_adaptor = test::start(tally(test::play(waits), count), test::stop_env(inner));
        CHECK(direct.done() == early);
        inner.request_stop();
        CHECK(direct.result() == "stopped");
        CHECK(through_adaptor.result() == "stopped");
    }
    SECTION("from a simple receiver through when_all to both kinds") {
        std::string got;
        auto op = ex::when_all(until_stopped{}, test::play(waits))
                      .connect(simple_receiver{&got, outer.get_token()});
        op.start();
        CHECK(got.empty() != early);
        outer.request_stop();
        CHECK(got == "stopped");
    }
    SECTION("from a failing sibling") {
        CHECK(run(ex::when_all(until_stopped{}, simple_int(-1))) == "error(thrown -1)");
    }
    SECTION("from sync_wait's token") {
        std::thread requester{[&] { outer.request_stop(); }};
        CHECK_FALSE(ex::sync_wait(until_stopped{}, outer.get_token()).has_value());
        requester.join();
    }
}

struct simple_scheduler {
    auto schedule() const {
        return simply<>([count = hops](auto& receiver) {
            ++*count;
            receiver.set_value();
        });
    }
    int* hops;
};

TEST_CASE("a simple scheduler works with the scheduling algorithms", "[simple form]") {
    int hops = 0;
    const simple_scheduler scheduler{&hops};
    CHECK(run(ex::starts_on(scheduler, ex::just(1)) | ex::continues_on(scheduler)) == "value(1)");
    CHECK(run(ex::schedule(scheduler) | ex::let_value([] { return ex::just(2); })) == "value(2)");
    CHECK(test::describe(ex::sync_wait(ex::on(scheduler, ex::just(3)))) == "(3)");
    CHECK(hops == 4);
}

TEST_CASE("emplacer builds an operation in place", "[simple form]") {
    std::string got;
    std::optional<ex::connect_result_t<decltype(ex::just(1)), simple_receiver>> op;
    op.emplace(ex::emplacer{[&] { return ex::just(1).connect(simple_receiver{&got}); }});
    op->start();
    CHECK(got == "value(1)");
}

}  // namespace simple_form_test
}  // namespace
