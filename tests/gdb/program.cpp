// What test_gdb.py debugs. It finds lines by the words after `at:`.
#include <ex/extras.hpp>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

using namespace std::chrono_literals;
using workers_t = ex::thread_pool::scheduler_type;

namespace {

std::atomic<int> waiting{0};
std::atomic<int> sink{0};

[[gnu::noinline]] void crash_if(bool condition) {
    if (condition) std::abort();
}

ex::task<int> parse(int page) {
    co_await ex::sleep_for(1ms);
    crash_if(page == 2);  // at: parse
    co_return page;
}

ex::task<int> fetch(workers_t workers, int page) {
    co_return co_await (ex::starts_on(workers, parse(page)) | ex::timeout(1h));  // at: fetch
}

ex::task<int> fetch_both(workers_t workers) {
    auto [a, b] = co_await ex::when_all(fetch(workers, 1), fetch(workers, 2));  // at: fetch_both
    co_return a + b;
}

ex::task<int> serve(workers_t workers) {
    co_return co_await fetch_both(workers);  // at: serve
}

ex::task<> compute(workers_t workers) {
    auto step = ex::schedule(workers) | ex::then([] { crash_if(true); });
    using erased =
        ex::any_sender<ex::set_value_t(), ex::set_error_t(std::exception_ptr), ex::set_stopped_t()>;
    co_await erased(ex::when_all(step, ex::just()));  // at: compute
}

ex::task<> read_all(ex::channel<int>& numbers) {
    ++waiting;
    while (const auto number = co_await numbers.next()) sink += *number;  // at: read_all
}

ex::task<> write_all(ex::channel<std::string>& words) {
    ++waiting;
    for (int count = 0; count != 3; ++count) co_await words.send("word");  // at: write_all
}

ex::task<> lock_twice(ex::mutex& lock) {
    const auto first = co_await lock.lock();
    ++waiting;
    const auto second = co_await lock.lock();  // at: lock_twice
}

ex::generator<int> ticks() {
    ++waiting;
    co_await ex::sleep_for(2h);  // at: ticks
    co_yield 1;
}

ex::task<> await_event(ex::event& ready) {
    ++waiting;
    co_await ready.wait();  // at: await_event
}

ex::task<> finish_at_once() { co_return; }

ex::task<> hang() {
    ex::channel<int> numbers{4};
    ex::channel<std::string> words{2};
    ex::mutex lock;
    ex::event ready;
    std::vector<ex::task<>> pair;
    pair.push_back(finish_at_once());
    pair.push_back(lock_twice(lock));
    auto spawner = ex::with_scope([&](ex::nursery& scope) { scope.spawn(await_event(ready)); });
    auto reader = ex::for_each(std::vector{1}, 2, [&](int) { return read_all(numbers); });
    auto all = ex::when_all(std::move(reader), write_all(words) | ex::timeout(1h), finish_at_once(),
                            ex::when_all_range(std::move(pair)), ex::collect(ticks()), std::move(spawner));
    co_await std::move(all);  // at: hang
}

ex::task<> hang_as_a_service() {
    static constexpr ex::task_local<int> id;
    ex::shared_mutex table;
    const ex::shared_mutex::guard reading = table.try_lock_shared();
    const ex::oneshot<int> asked;
    ex::watch<int> level{7};
    auto changes = level.subscribe();
    co_await changes.next();
    const auto last = ex::just() | ex::then([] { waiting = 5; });
    auto all = ex::when_all(ex::just() | ex::holding(table.lock()), ex::as_result(asked.answer) | id.with(1),
                            ex::when_any_range(std::vector{changes.next()}), last);
    co_await std::move(all);  // at: service
}

ex::task<> count_words(std::string title, ex::event& never) {
    {
        const long round = 5;
        co_await ex::just(round);
    }
    std::vector<int> counts{1, 2};
    for (long round = 3; round != 9; ++round) {
        waiting = 5;
        co_await never.wait();  // at: count_words
        counts.push_back(static_cast<int>(round));
    }
    const std::string later = std::move(title);
    co_await ex::just(later);
}

ex::task<> hang_with_variables() {
    ex::event never;
    co_await count_words("Emma", never);
}

ex::task<> refuse() {
    co_await finish_at_once();
    throw std::runtime_error("refused");  // at: refuse
}

ex::task<> ask(workers_t workers) {
    co_await ex::starts_on(workers, refuse());  // at: ask
}

ex::task<> busy() {
    co_await finish_at_once();
    crash_if(true);  // at: busy
    ++sink;
}

ex::task<int> step_child(int number) {
    sink += number;  // at: step_child
    co_return number;
}

ex::task<> step_parent(workers_t workers) {
    co_await step_child(1);  // at: step_parent
    auto work = ex::schedule(workers) | ex::then([text = std::string("a")] {
                    sink += static_cast<int>(text.size());  // at: step_lambda
                });
    co_await std::move(work);     // at: step_hop
    co_await ex::sleep_for(1ms);  // at: step_sleep
    ++sink;                       // at: step_end
}

void show_objects(ex::thread_pool& pool) {
    ex::channel<int> numbers{3};
    for (const int number : {1, 2, 3}) (void)numbers.try_send(number);
    (void)numbers.try_next();
    (void)numbers.try_send(4);
    numbers.close();
    ex::semaphore permits{3};
    const auto permit = ex::sync_wait(permits.acquire());
    ex::shared_mutex table;
    const ex::shared_mutex::guard reading = table.try_lock_shared();
    const ex::oneshot<int> asked;
    asked.reply.send(1);
    const ex::watch<int> level{7};
    [[maybe_unused]] const ex::result<int, int> failed{ex::set_error, 1};
    ex::counting_scope scope;
    const auto association = scope.get_token().try_associate();
    ex::inplace_stop_source source;
    source.request_stop();
    [[maybe_unused]] const ex::inplace_stop_token token = source.get_token();
    [[maybe_unused]] const ex::inplace_stop_token no_token;
    ex::task<int> moved = parse(1);
    const ex::task<int> unstarted = std::move(moved);
    crash_if(pool.size() != 0);
}

}  // namespace

int main(int count, char** arguments) {
    const std::string_view scene = count == 2 ? arguments[1] : "";
    ex::thread_pool pool{1};
    const workers_t workers = pool.get_scheduler();
    if (scene == "crash") ex::sync_wait(serve(workers));  // at: crash
    if (scene == "busy") ex::sync_wait(ex::starts_on(workers, busy()));
    if (scene == "step") ex::sync_wait(step_parent(workers));  // at: main_step
    if (scene == "throw") ex::sync_wait(ask(workers));         // at: main_throw
    if (scene == "objects") show_objects(pool);
    if (scene == "spawned") {
        ex::sync_wait(ex::with_scope([&](ex::nursery& scope) { scope.spawn(compute(workers)); }));
    }
    if (scene.starts_with("hang")) {
        std::thread([&] {
            while (waiting != 5) std::this_thread::yield();
            ex::sync_wait(ex::schedule(workers));  // after this the only worker has suspended them all
            std::abort();
        }).detach();
        ex::task<> chosen = scene == "hang" ? hang() : hang_as_a_service();
        if (scene == "hang_with_variables") chosen = hang_with_variables();
        ex::sync_wait(ex::starts_on(workers, std::move(chosen)));  // at: main_hang
    }
}
