// The connection pool of the examples, in virtual time.
#include "support/catch.hpp"

#include <ex/testing.hpp>

#include "../../examples/services/pool/fake_network.hpp"

namespace {

using namespace std::chrono_literals;

struct fixture {
    /// `work` lives until the pool has closed, so it may be a task that captures.
    template <class Work>
    bool run(Work work) {
        return context.run(pool.while_open(work())).has_value();
    }

    ex::task<std::string> ask(std::string question) {
        const connection_pool::lease link = co_await pool.borrow();
        co_return co_await link->ask(std::move(question));
    }

    ex::test_context context;
    fake_network network;
    ex::watch<pool_config> config{pool_config("first", 3)};
    connection_pool pool{network.dialer(), config};
};

TEST_CASE_METHOD(fixture, "the pool dials together, lends each connection to one task, and closes together") {
    CHECK(run([&]() -> ex::task<> {
        CHECK(network.open == 3);
        co_await ex::when_all(ask(""), ask(""), ask(""), ask(""));
    }));
    CHECK(context.now().time_since_epoch() == 4 * fake_network::delay);
    CHECK((network.open == 0 && network.dials == 3));
    CHECK_THROWS_WITH(context.run(ask("")), "the pool is closed");
}

TEST_CASE_METHOD(fixture, "if one dial fails, the other connections are closed") {
    network.failing_dial = 2;
    CHECK_THROWS_WITH(run([]() -> ex::task<> { co_await ex::just_error(std::logic_error("the work ran")); }),
                      "refused");
    CHECK((network.open == 0 && network.dials == 3));
}

TEST_CASE_METHOD(fixture, "the pool closes if it is stopped at any moment") {
    const auto moment = 1ms * GENERATE(range(0, 9));
    const auto work = [&]() -> ex::task<> {
        config.set(pool_config("second", 4));
        for (;;) co_await ask("");
    };
    CHECK(!context.run(pool.while_open(work()) | ex::stop_when(ex::sleep_for(moment))));
    CHECK(network.open == 0);
}

TEST_CASE_METHOD(fixture, "a broken connection is replaced, also if the first dial for it fails") {
    network.failing_dial = 4;
    run([&]() -> ex::task<> {
        const auto broken = co_await ex::as_result(ask("break"));
        co_await ex::sleep_for(1s);
        CHECK((broken.has_error() && network.open == 3 && network.dials == 5));
    });
}

TEST_CASE_METHOD(fixture, "the pool follows its configuration, and takes no connection from a borrower") {
    run([&]() -> ex::task<> {
        const connection_pool::lease early = co_await pool.borrow();
        for (const int size : {5, 1, 2}) {
            config.set(pool_config("second", static_cast<std::size_t>(size)));
            co_await ex::sleep_for(1s);
            CHECK(network.open == size);
        }
        config.close();
        const auto [old, recent] = co_await ex::when_all(early->ask(""), ask(""));
        CHECK(old + recent == "firstsecond");
    });
    CHECK(network.open == 0);
    CHECK_THROWS_AS(pool_config("first", 0), std::invalid_argument);
}

// A failed REQUIRE throws. The pool closes as after any error, so the run goes on to the next test.
TEST_CASE("an assertion that fails while a connection is borrowed", "[!shouldfail]") {
    fixture it;
    it.run([&]() -> ex::task<> {
        const connection_pool::lease link = co_await it.pool.borrow();
        REQUIRE(it.network.open == 0);
    });
}

TEST_CASE_METHOD(fixture, "the pool closes after an error of its work") {
    CHECK_THROWS_WITH(run([&]() -> ex::task<> { co_await ask("break"); }), "the connection broke");
    CHECK(network.open == 0);
}

}  // namespace
