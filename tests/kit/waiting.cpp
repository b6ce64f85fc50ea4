// The parts for senders that wait: the waiting line, cancellation that races completion, and permits.
#include <ex/kit.hpp>
#include <mutex>
#include <optional>
#include <tuple>
#include <vector>

#include "support/support.hpp"

namespace {
namespace waiting_test {

/// Lets waiters through one at a time, and gives each the next number.
struct turnstile {
    struct pass_t {};

    struct request : ex::kit::waiter {
        using signatures = ex::completion_signatures<ex::set_value_t(int), ex::set_stopped_t()>;

        explicit request(turnstile* source) noexcept : owner(source) {}

        ex::kit::waiting_line& line() const noexcept { return owner->line; }

        bool attempt(ex::kit::served_waiters& /*others*/) noexcept {
            if (owner->free_turns == 0) return false;
            if (try_claim()) {
                --owner->free_turns;
                number = ++owner->last_number;
            }
            return true;
        }

        void send_to(auto& receiver) noexcept { ex::set_value(std::move(receiver), std::move(number)); }

        turnstile* owner;
        int number = 0;
    };

    ex::kit::waiting_sender<pass_t, request, turnstile*> pass() noexcept { return {this}; }

    void allow_one() {
        ex::kit::served_waiters served;
        {
            const std::lock_guard guard(lock);
            ++free_turns;
            while (free_turns != 0 && !line.empty()) {
                auto& first = static_cast<request&>(*line.pop_front());
                first.attempt(served);
                served.add(first);
            }
        }
        served.wake();
    }

    std::mutex lock;
    ex::kit::waiting_line line;
    int free_turns = 0;
    int last_number = 0;
};

TEST_CASE("a waiting_sender is served in order, and one that is cancelled has no effect", "[kit]") {
    turnstile gate;
    ex::inplace_stop_source stop;
    auto first = test::start(gate.pass());
    auto second = test::start(gate.pass(), test::stop_env(stop));
    auto third = test::start(gate.pass());
    stop.request_stop();
    gate.allow_one();
    gate.allow_one();
    CHECK(first.result() == "value(1)");
    CHECK(second.result() == "stopped");
    CHECK(third.result() == "value(2)");
}

TEST_CASE("of two waiting_senders in a race, only one takes effect", "[kit]") {
    turnstile left, right;
    left.allow_one();
    right.allow_one();
    CHECK(test::run(ex::when_any(left.pass(), right.pass())) == "value(1)");
    CHECK(left.free_turns + right.free_turns == 1);
}

struct call {
    ex::kit::cancellable_call<call, ex::inplace_stop_token> shares;
    bool answers_inside_cancel = false;
    int cancels = 0;
    int completions = 0;

    void listen(const ex::inplace_stop_source& stop) {
        completions += shares.listen(this, stop.get_token()) ? 1 : 0;
    }
    void answer() { completions += shares.release() ? 1 : 0; }

    void cancel() {
        ++cancels;
        if (answers_inside_cancel) answer();
        CHECK(completions == 0);
        completions += shares.release() ? 1 : 0;
    }
};

TEST_CASE("a cancellable_call completes once, and never while cancel is running", "[kit]") {
    ex::inplace_stop_source stop;
    call one;
    int expected_cancels = 1;

    SECTION("the answer comes during start") {
        stop.request_stop();
        one.answer();
        CHECK(one.completions == 0);
        one.listen(stop);
        expected_cancels = 0;
    }
    SECTION("the stop request comes too late") {
        one.listen(stop);
        one.answer();
        stop.request_stop();
        expected_cancels = 0;
    }
    SECTION("the stop request came before start") {
        stop.request_stop();
        one.listen(stop);
        CHECK(one.completions == 0);
        one.answer();
    }
    SECTION("the API answers inside its cancel function") {
        one.answers_inside_cancel = true;
        one.listen(stop);
        stop.request_stop();
    }
    CHECK(one.completions == 1);
    CHECK(one.cancels == expected_cancels);
}

TEST_CASE("release_permits finds permits inside wrappers, and leaves lvalues alone", "[kit]") {
    ex::semaphore permits{4};
    const auto acquire = [&] { return std::get<0>(ex::sync_wait(permits.acquire()).value()); };
    std::optional<ex::semaphore::permit> maybe = acquire();
    std::tuple<int, ex::semaphore::permit> pair{1, acquire()};
    std::vector<ex::semaphore::permit> several;
    several.push_back(acquire());
    ex::semaphore::permit lent = acquire();

    ex::kit::release_permits(std::move(maybe), std::move(pair), std::move(several), lent);
    CHECK(permits.available() == 3);
    CHECK(static_cast<bool>(lent));
}

}  // namespace waiting_test
}  // namespace
