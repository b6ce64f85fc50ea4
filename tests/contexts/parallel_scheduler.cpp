#include "support/support.hpp"

#include <cstring>
#include <memory>
#include <span>
#include <string>
#include <thread>

namespace {
namespace parallel_scheduler_test {

namespace replacement = ex::parallel_scheduler_replacement;
using ex::set_stopped_t, ex::set_value_t;
using test::channel, test::run;

static_assert(ex::scheduler<ex::parallel_scheduler> &&
              !std::is_default_constructible_v<ex::parallel_scheduler>);
static_assert(std::is_same_v<decltype(ex::get_parallel_scheduler()), ex::parallel_scheduler>);
static_assert(test::sends<ex::schedule_result_t<ex::parallel_scheduler>, set_value_t(),
                          test::exception_signature, set_stopped_t()>);
static_assert(std::is_base_of_v<replacement::receiver_proxy, replacement::bulk_item_receiver_proxy>);
static_assert(std::has_virtual_destructor_v<replacement::parallel_scheduler_backend>);

TEST_CASE("the parallel scheduler is one process-wide pool", "[exec.par.scheduler]") {
    const ex::parallel_scheduler scheduler = ex::get_parallel_scheduler();
    CHECK((scheduler == ex::get_parallel_scheduler()));
    CHECK((test::scheduler_of<set_value_t>(ex::schedule(scheduler)) == scheduler));
    CHECK(ex::get_forward_progress_guarantee(scheduler) == ex::forward_progress_guarantee::parallel);
    CHECK(replacement::query_parallel_scheduler_backend() == replacement::query_parallel_scheduler_backend());
    static_assert(std::is_same_v<decltype(ex::get_domain(scheduler)),
                                 decltype(ex::get_completion_domain<set_value_t>(scheduler))>);

    ex::inplace_stop_source source;
    auto op = test::start(ex::schedule(scheduler), test::stop_env(source));
    CHECK(op.wait() == "value()");
    CHECK(op.thread() != std::this_thread::get_id());
    source.request_stop();
    CHECK(run(ex::schedule(scheduler), test::stop_env(source)) == "stopped");

    if (std::thread::hardware_concurrency() < 2) return;
    test::meeting both{2};
    ex::sync_wait(ex::starts_on(scheduler, ex::just() | ex::bulk(ex::par, 2, [&](int) { both.attend(); })));
    CHECK(both.took_place());
}

/// Logs each call, overwrites its scratch memory, and completes inline as the test says.
struct logging_backend : replacement::parallel_scheduler_backend {
    void schedule(replacement::receiver_proxy& proxy, std::span<std::byte> scratch) noexcept override {
        note("schedule", proxy, scratch);
        complete(proxy, schedule_ends);
    }
    void schedule_bulk_chunked(std::size_t count, replacement::bulk_item_receiver_proxy& proxy,
                               std::span<std::byte> scratch) noexcept override {
        note("chunked " + std::to_string(count), proxy, scratch);
        if (count != 0) proxy.execute(0, count);
        complete(proxy, bulk_ends);
    }
    void schedule_bulk_unchunked(std::size_t count, replacement::bulk_item_receiver_proxy& proxy,
                                 std::span<std::byte> scratch) noexcept override {
        note("unchunked " + std::to_string(count), proxy, scratch);
        for (std::size_t index = count; index-- > 0;) proxy.execute(index, index + 1);
        complete(proxy, bulk_ends);
    }

    void note(const std::string& call, const replacement::receiver_proxy& proxy,
              std::span<std::byte> scratch) {
        const auto token = proxy.try_query<ex::inplace_stop_token>(ex::get_stop_token);
        log += call + (token && token->stop_requested() ? " (stop); " : "; ");
        if (proxy.try_query<int>(test::get_colour)) log += "an unsupported query was answered";
        std::memset(scratch.data(), 0xEE, scratch.size());
    }
    static void complete(replacement::receiver_proxy& proxy, channel how) {
        switch (how) {
            case channel::value: proxy.set_value(); break;
            case channel::error: proxy.set_error(std::make_exception_ptr(3)); break;
            case channel::stopped: proxy.set_stopped(); break;
        }
    }

    std::string log;
    channel schedule_ends = channel::value, bulk_ends = channel::value;
};

struct replaced {
    replaced() { replacement::set_parallel_scheduler_backend(backend); }
    replaced(replaced&&) = delete;
    ~replaced() { replacement::set_parallel_scheduler_backend(nullptr); }

    std::string take_log() const { return std::exchange(backend->log, ""); }

    ex::parallel_scheduler original = ex::get_parallel_scheduler();
    std::shared_ptr<logging_backend> backend = std::make_shared<logging_backend>();
};

TEST_CASE_METHOD(replaced, "schedule goes to the backend, which may fail or cancel",
                 "[exec.parschedrepl.query][exec.parschedrepl.recvproxy]") {
    const auto scheduler = ex::get_parallel_scheduler();
    CHECK(replacement::query_parallel_scheduler_backend() == backend);
    CHECK((scheduler != original));
    CHECK(run(ex::schedule(scheduler)) == "value()");
    backend->schedule_ends = channel::error;
    CHECK(run(ex::schedule(scheduler)) == "error(thrown 3)");
    backend->schedule_ends = channel::stopped;
    ex::inplace_stop_source source;
    source.request_stop();
    CHECK(run(ex::schedule(scheduler), test::stop_env(source)) == "stopped");
    CHECK(take_log() == "schedule; schedule; schedule (stop); ");
#ifdef __cpp_lib_jthread
    std::stop_source other_kind;
    other_kind.request_stop();
    CHECK(run(ex::schedule(scheduler), ex::prop{ex::get_stop_token, other_kind.get_token()}) == "stopped");
    CHECK(take_log() == "schedule (stop); ");
#endif

    // A scheduler keeps the backend it was made with, and keeps it alive.
    replacement::set_parallel_scheduler_backend(nullptr);
    const std::weak_ptr<logging_backend> watched = std::exchange(backend, nullptr);
    CHECK((ex::get_parallel_scheduler() == original));
    CHECK(run(ex::schedule(scheduler)) == "stopped");
    CHECK_FALSE(watched.expired());
}

TEST_CASE_METHOD(replaced, "bulk goes to the backend, as one item unless its policy is parallel",
                 "[exec.par.scheduler][exec.parschedrepl.psb]") {
    const auto input = ex::just(std::string()) | ex::continues_on(ex::get_parallel_scheduler());
    const auto note = [](int index, std::string& order) { order += std::to_string(index); };
    CHECK(run(input | ex::bulk(ex::par, 3, note) | ex::bulk(ex::seq, 3, note)) == "value(012012)");
    CHECK(take_log() == "schedule; chunked 3; chunked 1; ");
    CHECK(run(input | ex::bulk_unchunked(ex::par_unseq, 3, note) | ex::bulk_unchunked(ex::unseq, 3, note)) ==
          "value(210012)");
    CHECK(take_log() == "schedule; unchunked 3; unchunked 1; ");

    // The backend is still the one used where the types do not name the scheduler.
    const auto hop = ex::schedule(ex::get_parallel_scheduler());
    CHECK(run(hop | ex::let_value([&] { return ex::just(std::string()) | ex::bulk(ex::par, 2, note); })) ==
          "value(01)");
    CHECK(take_log() == "schedule; chunked 2; ");

    const auto failing = input | ex::bulk(ex::par, 3, [](int index, std::string&) {
                             if (test::should_fail()) throw index;
                         });
    {
        const test::fail_at second_item{2};
        CHECK(run(failing) == "error(thrown 1)");
    }
    backend->bulk_ends = channel::error;
    CHECK(run(failing) == "error(thrown 3)");
    backend->bulk_ends = channel::stopped;
    CHECK(run(failing) == "stopped");
}

}  // namespace parallel_scheduler_test
}  // namespace
