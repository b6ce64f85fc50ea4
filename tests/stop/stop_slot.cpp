// A task or a loop registers with its stop source once, however often it waits. Nobody may be able to tell.
#include "support/support.hpp"

#include <memory>
#include <optional>

namespace {
namespace stop_slot_test {

struct count_call {
    int* calls;
    void operator()() const noexcept { ++*calls; }
};
using listener = ex::detail::inplace_listener<count_call>;

TEST_CASE("a callback runs once if it is registered at or after the request, in a slot or not") {
    const int earlier_waits = GENERATE(0, 1, 2, 5);
    ex::inplace_stop_source source;
    ex::detail::stop_slot slot;
    slot.choose_for(source.get_token());
    int of_earlier = 0, of_first = 0, of_second = 0, of_late = 0;
    listener first, second, late;
    for (int wait = 0; wait < earlier_waits; ++wait) {
        first.emplace(source.get_token(), {&of_earlier}, &slot);
        first.reset();
    }
    first.emplace(source.get_token(), {&of_first}, &slot);
    second.emplace(source.get_token(), {&of_second}, &slot);
    source.request_stop();
    first.reset();
    late.emplace(source.get_token(), {&of_late}, &slot);
    CHECK(std::tuple(of_earlier, of_first, of_second, of_late) == std::tuple(0, 1, 1, 1));
}

TEST_CASE("a slot does not take the callback of another token") {
    ex::inplace_stop_source own, other;
    ex::detail::stop_slot slot;
    slot.choose_for(own.get_token());
    int calls = 0;
    listener callback;
    for (int wait = 0; wait < 3; ++wait) {
        callback.reset();
        callback.emplace(other.get_token(), {&calls}, &slot);
    }
    own.request_stop();
    CHECK(calls == 0);
    other.request_stop();
    CHECK(calls == 1);
}

ex::task<> read_one(ex::channel<int>& items) { co_await items.next(); }

/// Each of its waits reaches the slot in another way.
ex::task<> read_all(ex::channel<int>& items) {
    ex::channel<int> silent{0};
    for (;;) {
        co_await items.next();
        co_await (items.next() | ex::then([](std::optional<int> /*item*/) {}));
        co_await read_one(items);
        co_await ex::when_all(read_one(items));
        co_await ex::when_any(silent.next(), items.next());
    }
}

TEST_CASE("a stop request ends a task or a loop in any of its waits") {
    const int items_sent = GENERATE(range(0, 12));
    const bool is_loop = GENERATE(false, true);
    ex::channel<int> items{0};
    test::manual_context home;
    ex::inplace_stop_source source;
    const ex::env surroundings{test::stop_env(source), home.start_env()};
    std::optional<test::operation> reader;
    if (is_loop) {
        reader.emplace(ex::repeat(items.next() | ex::then([](std::optional<int> /*item*/) {})), surroundings);
    } else {
        reader.emplace(read_all(items), surroundings);
    }
    reader->start();
    for (int item = 0; home.run_all(), item < items_sent; ++item)
        CHECK(test::run(items.send(item)) == "value()");
    source.request_stop();
    home.run_all();
    CHECK(reader->result() == "stopped");
}

TEST_CASE("a task or a loop has left its stop source by the time it completes") {
    ex::channel<int> items{0};
    test::manual_context home;
    const auto three_reads = [](ex::channel<int>& from) -> ex::task<> {
        for (int read = 0; read < 3; ++read) co_await from.next();
    };
    const auto check = [&](auto reads) {
        auto source = std::make_unique<ex::inplace_stop_source>();
        const auto token = test::stop_env(*source);
        // A sanitizer sees a later use of the source. The request would call into an operation that is gone.
        const auto work =
            test::start(std::move(reads) | ex::then([&] { source->request_stop(), source.reset(); }),
                        ex::env{token, home.start_env()});
        for (int item = 0; home.run_all(), item < 3; ++item) test::run(items.send(item));
        CHECK(work.result() == "value()");
    };
    check(three_reads(items));
    check(ex::repeat(items.next() | ex::then([](std::optional<int> /*item*/) {}), 3));
}

}  // namespace stop_slot_test
}  // namespace
