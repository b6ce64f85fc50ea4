// asio_scheduler, asio_thread and use_sender, on timers and loopback sockets.
#include "asio/either_asio.hpp"

#include "support/support.hpp"

#include <string>

namespace {
namespace asio_test {

using namespace std::chrono_literals;
using asio::ip::tcp;
using test::start;

static_assert(ex::time_scheduler<ex::asio_scheduler<>>);

/// Runs what is ready, on this thread.
void poll(asio::io_context& context) {
    context.restart();
    context.poll();
}

TEST_CASE("asio_scheduler runs work and timers on its executor") {
    asio::io_context context;
    const ex::asio_scheduler<> scheduler{context};
    CHECK(scheduler == ex::asio_scheduler<>{context.get_executor()});
    ex::inplace_stop_source source;
    const auto work = start(ex::schedule(scheduler));
    const auto due = start(ex::schedule_at(scheduler, ex::now(scheduler)));
    const auto distant =
        start(ex::schedule_after(scheduler, std::chrono::hours::max()), test::stop_env(source));
    CHECK(work.result() == "pending");
    while (!due.done()) context.run_one();
    CHECK(work.result() + due.result() + distant.result() == "value()value()pending");

    std::thread([&] { source.request_stop(); }).join();
    const auto late = start(ex::schedule(scheduler), test::stop_env(source));
    context.run();
    CHECK(distant.result() + late.result() == "stoppedstopped");
    CHECK(distant.thread() == std::this_thread::get_id());
}

TEST_CASE("work that is pending when an Asio context is destroyed completes as stopped") {
    auto context = std::make_unique<asio::io_context>();
    const ex::asio_scheduler scheduler{*context};
    ex::inplace_stop_source source;
    const auto waiting = start(ex::schedule_after(scheduler, 1h));
    const auto cancelling = start(ex::schedule_after(scheduler, 1h), test::stop_env(source));
    const auto nap = []() -> ex::task<> { co_await ex::sleep_for(1h); };
    const auto task = start(ex::starts_on(scheduler, nap()));
    poll(*context);
    source.request_stop();
    const auto not_begun = start(ex::schedule_after(scheduler, 1h));
    const auto queued = start(ex::schedule(scheduler), test::stop_env(source));
    context.reset();
    for (const auto* op : {&waiting, &cancelling, &task, &not_begun, &queued})
        CHECK(op->result() == "stopped");
}

struct connection {
    explicit connection(const asio::any_io_executor& executor) : client(executor), server(executor) {
        tcp::acceptor acceptor{executor, {asio::ip::address_v4::loopback(), 0}};
        server = std::get<0>(
            *ex::sync_wait(ex::when_all(acceptor.async_accept(ex::use_sender),
                                        client.async_connect(acceptor.local_endpoint(), ex::use_sender))));
    }

    tcp::socket client, server;
};

ex::task<std::string> exchange(connection& link, std::thread::id& ran_on) {
    std::string text(5, ' ');
    co_await ex::when_all(asio::async_read(link.server, asio::buffer(text), ex::use_sender),
                          asio::async_write(link.client, asio::buffer("hello", 5), ex::use_sender));
    co_await ex::sleep_for(0s);
    ran_on = std::this_thread::get_id();
    co_return text;
}

TEST_CASE("use_sender sends values, error codes and stops") {
    ex::asio_thread io;
    connection link{io.get_executor()};
    std::thread::id ran_on;
    CHECK(test::run(ex::starts_on(io.get_scheduler(), exchange(link, ran_on))) == "value(hello)");
    CHECK(ran_on != std::this_thread::get_id());
    CHECK(ex::sync_wait(exchange(link, ran_on)) == std::tuple("hello"));
    CHECK(ran_on == std::this_thread::get_id());

    char byte = 0;
    const auto read = asio::async_read(link.server, asio::buffer(&byte, 1), ex::use_sender);
    static_assert(test::sends<decltype(read), ex::set_value_t(std::size_t), ex::set_error_t(std::error_code),
                              test::exception_signature, test::stopped_signature>);
    CHECK_THROWS_AS(ex::sync_wait(read | ex::timeout(1ms)), ex::timeout_error);

    asio::streambuf lines;
    asio::write(link.client, asio::buffer("a\n", 2));
    CHECK(test::run(asio::async_read_until(link.server, lines, '\n', ex::use_sender)) == "value(2)");

    // An abort that no stop request caused is an error like any other.
    const auto aborted = start(read);
    ex::sync_wait(ex::schedule(io.get_scheduler()) | ex::then([&] { link.server.cancel(); }));
    CHECK(aborted.wait() == "error(code " + std::to_string(asio::error::operation_aborted) + ")");
    link.client.close();
    CHECK(test::run(read) == "error(code " + std::to_string(asio::error::eof) + ")");
}

TEST_CASE("a call's error is thrown as a std::system_error, whose code compares with Asio's") {
    ex::asio_thread io;
    tcp::socket unopened{io.get_executor()};
    std::error_code code;
    try {
        ex::sync_wait(asio::async_write(unopened, asio::buffer("x", 1), ex::use_sender));
    } catch (const std::system_error& thrown) {
        code = thrown.code();
    }
    CHECK(code == make_error_code(asio::error::bad_descriptor));
}

/// A call that notes where it is made and cancelled. It answers a cancellation with `answer`.
struct probe {
    asio::any_io_executor executor;
    std::thread::id* made_on;
    std::thread::id* cancelled_on;
    asio_error_code answer;

    template <class Handler>
    void operator()(Handler handler, bool throws) const {
        *made_on = std::this_thread::get_id();
        if (throws) throw std::runtime_error("refused");
        auto slot = asio::get_associated_cancellation_slot(handler);
        slot.assign([*this, waiting = std::move(handler)](asio::cancellation_type) mutable {
            *cancelled_on = std::this_thread::get_id();
            asio::post(executor, [error = answer, ready = std::move(waiting)]() mutable { ready(error, 7); });
        });
    }
};

TEST_CASE("use_sender makes and cancels its call on the executor, and keeps a late result") {
    asio::io_context context;
    const bool aborts = GENERATE(true, false), throws = GENERATE(false, true);
    std::thread::id made_on, cancelled_on;
    const auto token = ex::use_sender.on(asio::make_strand(context));
    const probe call{token.executor, &made_on, &cancelled_on,
                     aborts ? make_error_code(asio::error::operation_aborted) : asio_error_code()};
    ex::inplace_stop_source source;
    test::operation op{asio::async_initiate<decltype(token), void(asio_error_code, int)>(call, token, throws),
                       test::stop_env(source)};
    std::thread([&] { op.start(); }).join();
    poll(context);
    std::thread([&] { source.request_stop(); }).join();
    poll(context);
    CHECK(op.result() == (throws ? "error(thrown refused)" : aborts ? "stopped" : "value(7)"));
    CHECK(made_on == std::this_thread::get_id());
    CHECK(cancelled_on == (throws ? std::thread::id() : made_on));
}

TEST_CASE("cancelled reads lose no byte, on a strand that several threads run") {
    asio::thread_pool threads{2};
    connection link{asio::make_strand(threads)};
    constexpr int total = 500;
    int received = 0;
    char byte = 0;
    const auto write = asio::async_write(link.client, asio::buffer("x", 1), ex::use_sender);
    const auto read = link.server.async_read_some(asio::buffer(&byte, 1), ex::use_sender) |
                      ex::stop_when(ex::schedule(ex::asio_scheduler{threads})) |
                      ex::then([&](std::size_t) { return ++received == total; }) |
                      ex::upon_stopped([] { return false; });
    ex::sync_wait(ex::when_all(ex::repeat(write, total), ex::repeat_until(read)));
    CHECK(received == total);
    CHECK(link.server.available() == 0);
}

TEST_CASE("an exception from a later step of a composed call is that sender's error") {
    asio::io_context context;
    tcp::acceptor acceptor{context, {asio::ip::address_v4::loopback(), 0}};
    tcp::socket client{context};
    client.connect(acceptor.local_endpoint());
    tcp::socket server = acceptor.accept();
    char space[8];
    const auto still_wanted = [](asio_error_code, std::size_t so_far) -> std::size_t {
        return so_far == 0 ? sizeof space : throw std::runtime_error("not a length");
    };
    const auto read_with = [&](auto token) {
        asio::write(client, asio::buffer("abc", 3));
        const auto op = start(asio::async_read(server, asio::buffer(space), still_wanted, token));
        context.restart();
        context.run();
        return op.result();
    };
    CHECK(read_with(ex::use_sender) == "error(thrown not a length)");
    CHECK(read_with(asio::bind_executor(asio::make_strand(context), ex::use_sender)) ==
          "error(thrown not a length)");
    CHECK(read_with(ex::use_sender.on(asio::io_context::strand{context})) == "error(thrown not a length)");

    // An exception that belongs to no sender leaves run(), as always in Asio.
    asio::post(context, [] { throw 7; });
    context.restart();
    CHECK_THROWS_AS(context.run(), int);
}

#ifdef TEST_ASIO_COROUTINES
asio::awaitable<void> wait_long(bool fails_when_cancelled) {
    asio::steady_timer timer{co_await asio::this_coro::executor, 1h};
    try {
        co_await timer.async_wait(asio::use_awaitable);
    } catch (const asio_system_error&) {
        if (!fails_when_cancelled) throw;
        throw std::runtime_error("rollback failed");
    }
}
#endif

TEST_CASE("a cancelled call is stopped, however Asio says so, and a real failure stays an error") {
    asio::io_context context;
    const auto cancelled = [&](auto call) {
        ex::inplace_stop_source source;
        const auto op = start(std::move(call), test::stop_env(source));
        poll(context);
        source.request_stop();
        poll(context);
        return op.result();
    };
    asio::experimental::channel<void(asio_error_code, int)> items{context};
    CHECK(cancelled(items.async_receive(ex::use_sender)) == "stopped");
#ifdef TEST_ASIO_COROUTINES
    CHECK(cancelled(asio::co_spawn(context, wait_long(false), ex::use_sender)) == "stopped");
    CHECK(cancelled(asio::co_spawn(context, wait_long(true), ex::use_sender)) ==
          "error(thrown rollback failed)");
#endif
}

TEST_CASE("with as_tuple, a read that is cut short tells how many bytes it took") {
    ex::asio_thread io;
    connection link{io.get_executor()};
    char space[8];
    const auto read_with = [&](auto token) {
        asio::write(link.client, asio::buffer("abc", 3));
        test::eventually([&] { return link.server.available() == 3; });
        ex::inplace_stop_source source;
        const auto taken = ex::then([](std::tuple<asio_error_code, std::size_t> result) {
            return std::get<0>(result) == asio::error::operation_aborted ? std::get<1>(result) : 0;
        });
        const auto op =
            start(asio::async_read(link.server, asio::buffer(space), token) | taken, test::stop_env(source));
        ex::sync_wait(ex::schedule(io.get_scheduler()) | ex::repeat(3));
        source.request_stop();
        return op.wait();
    };
    using ex::detail::as_tuple_t;  // it has moved between Asio's namespaces
    const as_tuple_t<ex::use_sender_t> token{ex::use_sender};
    CHECK(read_with(token) == "value(3)");
    CHECK(read_with(asio::bind_executor(asio::make_strand(io.get_executor()), token)) == "value(3)");
}

TEST_CASE("bind_executor on the token says where the call is made, cancelled and completed") {
    asio::io_context context;
    ex::asio_thread other;
    const std::thread::id there = std::get<0>(*ex::sync_wait(
        ex::schedule(other.get_scheduler()) | ex::then([] { return std::this_thread::get_id(); })));
    std::thread::id made_on, cancelled_on;
    const auto token = asio::bind_executor(other.get_executor(), ex::use_sender);
    const probe call{other.get_executor(), &made_on, &cancelled_on, {}};
    ex::inplace_stop_source source;
    const auto op =
        start(asio::async_initiate<decltype(token), void(asio_error_code, int)>(call, token, false),
              test::stop_env(source));
    ex::sync_wait(ex::schedule(other.get_scheduler()));
    source.request_stop();
    CHECK(op.wait() == "value(7)");
    CHECK((made_on == there && cancelled_on == there && op.thread() == there));

    asio::steady_timer timer{context, 0s};
    const auto fired = start(timer.async_wait(token));
    test::eventually([&] { return poll(context), fired.done(); });
    CHECK(fired.thread() == there);
}

/// Calls a function after each handler has been queued, and before asio::post returns.
struct lingering_executor {
    asio::io_context* target;
    const std::function<void()>* after_post;

    asio::execution_context& query(asio::execution::context_t /*ask*/) const noexcept { return *target; }
    static constexpr auto query(asio::execution::blocking_t /*ask*/) noexcept {
        return asio::execution::blocking_t::never_t();
    }
    template <class Handler>
    void execute(Handler handler) const {
        asio::post(*target, std::move(handler));
        (*after_post)();
    }
    bool operator==(const lingering_executor&) const = default;
};

TEST_CASE("an Asio context outlasts a post to it, even when the handler has already run") {
    auto context = std::make_unique<asio::io_context>();
    std::atomic<bool> is_going = false, is_gone = false;
    bool was_gone = false;
    const std::function<void()> linger = [&] {
        test::eventually([&] { return is_going.load(); });
        std::this_thread::sleep_for(20ms);
        was_gone = is_gone;
    };
    test::operation op{ex::schedule(ex::asio_scheduler{lingering_executor{context.get(), &linger}})};
    std::thread poster([&] { op.start(); });
    test::eventually([&] { return poll(*context), op.done(); });
    is_going = true;
    context.reset();
    is_gone = true;
    poster.join();
    CHECK_FALSE(was_gone);
}

TEST_CASE("an Asio context outlasts a task of its own that is awaiting something elsewhere") {
    ex::thread_pool pool{1};
    const auto visit = [&]() -> ex::task<int> {
        co_await ex::schedule_after(pool.get_scheduler(), 10ms);
        co_return 1;
    };
    SECTION("run") {
        asio::io_context context;
        const auto plain = start(ex::starts_on(ex::asio_scheduler{context}, visit()));
        context.run();
        CHECK(plain.result() == "value(1)");
        const auto erased = start(ex::starts_on(ex::asio_scheduler<>{asio::make_strand(context)}, visit()));
        context.restart();
        context.run();
        CHECK(erased.result() == "value(1)");
    }
    SECTION("the destructor of an asio_thread, which still does not wait for timers") {
        const auto visit_and_sleep = [&]() -> ex::task<> {
            co_await visit();
            co_await ex::sleep_for(1h);
        };
        auto io = std::make_unique<ex::asio_thread>();
        const auto away = start(ex::starts_on(io->get_scheduler(), visit()));
        const auto sleeper = start(ex::starts_on(io->get_scheduler(), visit_and_sleep()));
        ex::sync_wait(ex::schedule(io->get_scheduler()));
        io.reset();
        CHECK(away.result() + sleeper.result() == "value(1)stopped");
    }
}

TEST_CASE("on an Asio executor a nursery starts its child at once, and a timer keeps to its race") {
    ex::asio_thread io;
    const ex::asio_scheduler<> erased{io.get_executor()};
    const auto spawn_one = ex::with_scope([started = false](ex::nursery& scope) mutable {
        scope.spawn(ex::just() | ex::then([&] { started = true; }));
        return +started;
    });
    CHECK(test::run(ex::starts_on(erased, spawn_one)) == "value(1)");

    int fired = 0;
    const auto timer = ex::sleep_for(0s) | ex::then([&] { ++fired; });
    ex::sync_wait(ex::starts_on(io.get_scheduler(), ex::when_any(timer, timer)));
    CHECK(fired == 1);
}

}  // namespace asio_test
}  // namespace
