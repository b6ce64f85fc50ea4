#include "watched_std.hpp"
// The answer comes second, so that it uses those types.
#include <run_loop.hpp>

#include <functional>
#include <vector>

#include "senders.hpp"

// A sanitizer has this function.
extern "C" [[gnu::weak]] std::size_t __sanitizer_get_current_allocated_bytes();  // NOLINT

namespace {

using namespace check;

struct caller {
    void set_value() const noexcept { (*function)(); }
    static void set_error(const std::exception_ptr& /*error*/) noexcept {
        fail("scheduling should not fail");
    }
    static void set_stopped() noexcept { fail("nobody asked this work to stop"); }
    static std::stop_token get_stop_token() noexcept { return {}; }

    const std::function<void()>* function;
};

/// An operation that calls a function, and is then destroyed at once.
class work {
public:
    work(mine::run_loop& loop, const std::function<void()>& function)
        : run_([this, function] {
              function();
              destroy(operation_);
          }),
          operation_(guarded([&] { return loop.get_scheduler().schedule().connect(caller{&run_}); })) {}
    work(work&&) = delete;

    void start() { operation_->start(); }

private:
    std::function<void()> run_;
    decltype(mine::run_loop::sender().connect(caller()))* operation_;
};

void runs_in_order(bool last_adds_more) {
    mine::run_loop loop;
    std::string log;
    work late(loop, [&] { log += 'c'; });
    work first(loop, [&] { log += 'a'; });
    work second(loop, [&] { log += 'b', last_adds_more ? late.start() : void(); });
    first.start();
    second.start();
    loop.finish();
    expect(log.empty(), "work ran outside run()");
    loop.run();
    expect_result(log, last_adds_more ? "abc" : "ab");
}

void reads_the_token_when_the_work_runs() {
    mine::run_loop loop;
    std::stop_source source;
    const auto result = start(loop.get_scheduler().schedule(), source.get_token());
    source.request_stop();
    loop.finish();
    loop.run();
    expect_result(result->text, "stopped");
}

void allocates_nothing() {
    if (&__sanitizer_get_current_allocated_bytes == nullptr) return;
    mine::run_loop loop;
    std::vector<std::unique_ptr<work>> jobs(200);
    for (auto& each : jobs) each = std::make_unique<work>(loop, [] {});
    const std::size_t before = __sanitizer_get_current_allocated_bytes();
    for (auto& each : jobs) each->start();
    if (__sanitizer_get_current_allocated_bytes() != before) fail("starting work allocated memory");
    loop.finish();
    loop.run();
}

void wakes_for_work_and_for_finish() {
    turns::for_every_order([] {
        mine::run_loop loop;
        cell runs;
        cell is_finishing;
        work job(loop, [&] { runs.add_one(); });
        const auto drive = [&] {
            loop.run();
            expect(is_finishing == 1, "run() returned before finish() was called");
        };
        const auto feed = [&] {
            job.start();
            turns::let_others_sleep();
            expect(runs == 1, "the loop slept on, though it had work");
            is_finishing.set(1);
            loop.finish();
        };
        turns::run({drive, feed});
    });
}

void takes_work_from_two_threads() {
    turns::for_every_order([] {
        mine::run_loop loop;
        int runs = 0;
        work one(loop, [&] { ++runs; });
        work other(loop, [&] { ++runs; });
        turns::run({[&] { one.start(); }, [&] { other.start(); }});
        loop.finish();
        loop.run();
        expect(runs == 2, "work was lost");
    });
}

void may_be_destroyed(bool job_finishes_it) {
    turns::for_every_order([&] {
        auto* loop = guarded([] { return mine::run_loop(); });
        work job(*loop, [&] { loop->finish(); });
        turns::run(
            {[&] { loop->run(), destroy(loop); }, [&] { job_finishes_it ? job.start() : loop->finish(); }});
    });
}

}  // namespace

int main() {
    rule("run() does the work in order, even after finish(), and touches no operation that has completed");
    runs_in_order(false);
    rule("work may start more work, also when the queue has just become empty");
    runs_in_order(true);
    rule("work that is cancelled while it waits is stopped");
    reads_the_token_when_the_work_runs();
    rule("nothing allocates");
    allocates_nothing();
    rule("two threads may start work at once");
    takes_work_from_two_threads();
    rule("run() sleeps while there is no work, and wakes for work and for finish()");
    wakes_for_work_and_for_finish();
    rule("the loop may be destroyed as soon as run() returns");
    may_be_destroyed(false);
    may_be_destroyed(true);
}
