#include <run_loop.hpp>

#include <chrono>
#include <functional>
#include <memory>

#include "check.hpp"

namespace {

using namespace check;

struct caller {
    void set_value() noexcept { function(); }
    void set_error(std::exception_ptr) noexcept { expect(false, "scheduling should not fail"); }
    void set_stopped() noexcept { expect(false, "nobody asked this work to stop"); }
    std::stop_token get_stop_token() const noexcept { return {}; }

    std::function<void()> function;
};

auto work_on(mine::run_loop& loop, std::function<void()> function) {
    return loop.get_scheduler().schedule().connect(caller{std::move(function)});
}

void runs_in_order() {
    mine::run_loop loop;
    diary log;
    auto late = work_on(loop, [&] { log.write("c"); });
    auto first = work_on(loop, [&] { log.write("a"); });
    auto second = work_on(loop, [&] {
        log.write("b");
        late.start();
    });
    first.start();
    second.start();
    loop.finish();
    log.expect("");
    loop.run();
    log.expect("a, b, c");
}

void reads_the_token_when_the_work_runs() {
    mine::run_loop loop;
    diary log;
    std::stop_source source;
    auto operation = loop.get_scheduler().schedule().connect(recorder{&log, source.get_token()});
    operation.start();
    source.request_stop();
    loop.finish();
    loop.run();
    log.expect("stopped");
}

void serves_other_threads() {
    auto loop = std::make_unique<mine::run_loop>();
    diary log;
    std::atomic<bool> ran = false;
    auto operation = work_on(*loop, [&] {
        log.write("ran");
        ran = true;
    });
    const std::jthread other([&, target = loop.get()] {
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
        operation.start();
        while (!ran) std::this_thread::yield();
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
        log.write("finishing");
        target->finish();
    });
    loop->run();
    loop.reset();
    log.expect("ran, finishing");
}

}  // namespace

int main() {
    rule("run() does the work in order, new work included, even after finish()");
    runs_in_order();
    rule("work that is cancelled while it waits is stopped");
    reads_the_token_when_the_work_runs();
    rule("run() wakes for another thread's work and for its finish(), and the loop may then be destroyed");
    serves_other_threads();
}
