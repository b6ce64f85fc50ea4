// Laws 1 and 2 where the crossing does not reach: ends that are not real, claims and permits.
#include <chrono>
#include <functional>
#include <stdexcept>

#include "laws/crossing.hpp"
#include "support/support.hpp"
#include "support/virtual_time.hpp"

namespace {
namespace nothing_lost {

using namespace std::chrono_literals;

ex::generator<int> failing_after(std::chrono::seconds delay) {
    co_await ex::sleep_for(delay);
    throw std::runtime_error("failed");
}

TEST_CASE("a generator that was cut short, or has failed, says so at every later read") {
    ex::test_context context;
    const bool fails = GENERATE(false, true);
    ex::generator<int> source = failing_after(fails ? 1s : 1h);
    const auto read = [&] { return test::outcome(context, source.next() | ex::timeout(5s)); };
    CHECK(read() == (fails ? "thrown failed" : "thrown timed out"));
    for (int again = 0; again < 2; ++again)
        CHECK_THAT(read(), test::contains(fails ? "failed" : "was stopped"));
}

TEST_CASE("a caller who joins shared work while it winds down gets an error") {
    ex::test_context context;
    auto shared = ex::share(laws::work(test::after(1h, 1) | ex::finally(ex::sleep_for(5s))));
    const auto impatient = shared | ex::stop_when(ex::sleep_for(1s)) | ex::stopped_as_optional;
    const auto late = ex::sleep_for(2s) | ex::let_value([&] { return shared; });
    CHECK_THROWS_AS(test::run_untraced(context, ex::when_all(impatient, late)), ex::stopped_error);
}

TEST_CASE("a share that loses a race keeps the item that its work took") {
    ex::test_context context;
    ex::channel<int> items{1};
    (void)items.try_send(7);
    const auto read = items.next() | ex::then(laws::number_of{}) | ex::finally(ex::sleep_for(2s));
    const auto shared = ex::share(laws::work(read));
    CHECK(test::outcome(context, ex::when_any(shared, test::after(1s, 0))) == "value(0)");
    CHECK(test::outcome(context, shared) == "value(7)");
}

TEST_CASE("a result that comes while the claim is held wins if the holder gives it back") {
    ex::test_context context;
    ex::channel<int> items{1};
    (void)items.try_send(1);
    const bool fails = GENERATE(false, true);
    const auto slow_read =
        items.next() | ex::finally(ex::sleep_for(2s)) | ex::then([&](auto) { return fails ? throw 1 : 1; });
    const auto plain = ex::sleep_for(1s) | ex::let_value([] { return ex::just(2); });
    CHECK(test::outcome(context, ex::when_any(slow_read | ex::retry({.attempts = 2}), plain)) ==
          (fails ? "value(2)" : "value(1)"));
}

TEST_CASE("a guard that is passed on by reference stays held, and one in a variant is given back") {
    ex::mutex lock;
    const auto is_locked = ex::then([&](auto&&... /*guard*/) { return !lock.try_lock(); });
    const auto by_ref = [](ex::mutex::guard& guard) { return ex::just(std::ref(guard)); };
    const auto by_pointer = [](ex::mutex::guard&& guard) { return &guard; };
    CHECK(test::run(lock.lock() | ex::then(std::identity{}) | is_locked) == "value(true)");
    CHECK(test::run(lock.lock() | ex::then(by_pointer) | is_locked) == "value(true)");
    CHECK(test::run(lock.lock() | ex::let_value(by_ref) | is_locked) == "value(true)");
    CHECK(test::run(lock.lock() | ex::into_variant | ex::then([](auto&&) {}) | is_locked) == "value(false)");
}

}  // namespace nothing_lost
}  // namespace
