// A stop request at an awkward moment of a call, and a second attempt at one.
#include "asio/parts.hpp"

#include <functional>
#include <memory>

namespace {
namespace stopping_test {

using namespace std::chrono_literals;
using namespace asio_parts;
using test::start;

/// Waits for each delay in turn. As with Beast's calls, no step looks for a cancellation that came before it.
/// After a step has failed, the rest are its cleaning up, and it reports the last result.
template <class Handler>
struct waits {
    using executor_type = asio::associated_executor_t<Handler>;
    using cancellation_slot_type = asio::associated_cancellation_slot_t<Handler>;

    [[nodiscard]] executor_type get_executor() const noexcept {
        return asio::get_associated_executor(handler);
    }
    [[nodiscard]] cancellation_slot_type get_cancellation_slot() const noexcept {
        return asio::get_associated_cancellation_slot(handler);
    }

    void operator()(asio_error_code error) {
        if (delays.empty()) return handler(error);
        timer->expires_after(delays.front());
        delays.erase(delays.begin());
        timer->async_wait(std::move(*this));
    }

    Handler handler;
    asio::steady_timer* timer;
    std::vector<std::chrono::milliseconds> delays;
};

auto wait_in_steps(asio::steady_timer& timer, std::vector<std::chrono::milliseconds> delays) {
    const auto token = ex::use_sender.on(timer.get_executor());
    return asio::async_initiate<decltype(token), void(asio_error_code)>(
        [&timer, delays]<class Handler>(Handler handler) {
            waits<Handler>{std::move(handler), &timer, delays}({});
        },
        token);
}

TEST_CASE(
    "a stop request between two steps of a composed call is not lost, and does not end its cleaning up") {
    asio::io_context context;
    asio::steady_timer timer{context};
    ex::inplace_stop_source source;
    const bool cleans_up = GENERATE(false, true);
    const auto op = start(wait_in_steps(timer, cleans_up ? std::vector{0ms, 3'600'000ms, 0ms, 1ms}
                                                         : std::vector{0ms, 3'600'000ms}),
                          test::stop_env(source));

    // This expires with the first step's timer, and runs when that step is queued already.
    asio::steady_timer earlier{context, std::chrono::steady_clock::time_point()};
    context.run_one();
    earlier.async_wait([&](asio_error_code /*error*/) { source.request_stop(); });
    context.run_for(60s);
    CHECK(op.result() == (cleans_up ? "value()" : "stopped"));
}

TEST_CASE("a stop request on the call's executor takes effect at once") {
    asio::io_context context;
    std::thread::id made_on, cancelled_on;
    ex::inplace_stop_source source;
    const auto token = ex::use_sender.on(context.get_executor());
    const probe call{context.get_executor(), &made_on, &cancelled_on, asio::error::operation_aborted};
    const auto op =
        start(asio::async_initiate<decltype(token), void(asio_error_code, int)>(call, token, false),
              test::stop_env(source));
    asio::post(context, [&] {
        source.request_stop();
        CHECK(cancelled_on == std::this_thread::get_id());
    });
    context.run();
    CHECK(op.result() == "stopped");
}

#ifdef __linux__
TEST_CASE("async_connect works on its second attempt") {
    ex::asio_thread io;
    tcp::acceptor acceptor{io.get_executor(), tcp::v4()};
    acceptor.bind({asio::ip::address_v4::loopback(), 0});
    tcp::socket client{io.get_executor()};
    const auto begin_listening = [&](const auto& /*error*/) { return acceptor.listen(), true; };
    CHECK(ex::sync_wait(client.async_connect(acceptor.local_endpoint(), ex::use_sender) |
                        ex::retry({.attempts = 2}, begin_listening)));
}
#endif

}  // namespace stopping_test
}  // namespace
