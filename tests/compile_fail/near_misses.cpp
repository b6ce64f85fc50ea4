// Habits from threads, futures and ranges, applied to tasks, channels and streams.
#include <ex/extras.hpp>

#include <chrono>
#include <future>
#include <memory>
#include <utility>
#include <vector>

using namespace std::chrono_literals;

ex::task<int> number();
ex::task<int> double_of(int value);
ex::generator<int> numbers();
void use(int value);

// case: await_binds_tighter_than_the_pipe
ex::task<> await_binds_tighter_than_the_pipe() {
#ifdef MISTAKE  // error: after_co_await_put_the_pipeline_in_parentheses
    co_await number() | ex::timeout(1s);
#else
    co_await (number() | ex::timeout(1s));
#endif
}

// case: await_a_std_future
ex::task<> await_a_std_future(std::future<int> answer) {
#ifdef MISTAKE  // error: call_its_get_inside_ex_blocking
    co_await answer;
#else
    auto get = ex::blocking([&] { return answer.get(); });
    co_await std::move(get);
#endif
}

// case: when_all_of_a_std_future
ex::task<> when_all_of_a_std_future(const std::shared_future<int>& answer) {
#ifdef MISTAKE  // error: call_its_get_inside_ex_blocking
    co_await ex::when_all(answer, number());
#else
    auto get = ex::blocking([&] { return answer.get(); });
    co_await ex::when_all(std::move(get), number());
#endif
}

// case: await_a_channel
ex::task<> await_a_channel(ex::channel<int>& items) {
#ifdef MISTAKE  // error: a_stream_is_not_a_sender
    co_await items;
#else
    co_await items.next();
#endif
}

// case: sync_wait_a_generator
void sync_wait_a_generator() {
#ifdef MISTAKE  // error: a_stream_is_not_a_sender
    ex::sync_wait(numbers());
#else
    ex::sync_wait(ex::collect(numbers()));
#endif
}

// case: await_a_vector_of_tasks
ex::task<> await_a_vector_of_tasks(std::vector<ex::task<int>> tasks) {
#ifdef MISTAKE  // error: use_when_all_range
    co_await std::move(tasks);
#else
    co_await ex::when_all_range(std::move(tasks));
#endif
}

// case: await_a_mutex
ex::task<> await_a_mutex(ex::mutex& lock) {
#ifdef MISTAKE  // error: call_its_lock
    auto guard = co_await lock;
#else
    auto guard = co_await lock.lock();
#endif
}

// case: await_a_semaphore
ex::task<> await_a_semaphore(ex::semaphore& permits) {
#ifdef MISTAKE  // error: call_its_acquire
    auto permit = co_await permits;
#else
    auto permit = co_await permits.acquire();
#endif
}

// case: await_an_event
ex::task<> await_an_event(ex::event& ready) {
#ifdef MISTAKE  // error: call_its_wait
    co_await ready;
#else
    co_await ready.wait();
#endif
}

// case: await_a_scope
ex::task<> await_a_scope(ex::counting_scope& scope) {
#ifdef MISTAKE  // error: call_its_join
    co_await scope;
#else
    co_await scope.join();
#endif
}

// case: for_loop_over_a_generator
ex::task<> for_loop_over_a_generator(ex::generator<int> items) {
#ifdef MISTAKE  // error: a_for_loop_cannot_wait
    for (int item : items) use(item);
    co_return;
#else
    while (auto item = co_await items.next()) use(*item);
#endif
}

// case: for_loop_over_a_channel
ex::task<> for_loop_over_a_channel(ex::channel<int>& items) {
#ifdef MISTAKE  // error: a_for_loop_cannot_wait
    for (int item : items) use(item);
    co_return;
#else
    while (auto item = co_await items.next()) use(*item);
#endif
}

// case: channel_of_void
void channel_of_void() {
#ifdef MISTAKE  // error: use ex::event
    ex::channel<void> ticks{1};
#else
    const ex::event tick;
#endif
}

// case: channel_of_a_reference
void channel_of_a_reference() {
#ifdef MISTAKE  // error: channel<T> needs a T
    const ex::channel<int&> items{1};
#else
    const ex::channel<int*> items{1};
#endif
}

// case: channel_lacks_a_capacity
void channel_lacks_a_capacity() {
#ifdef MISTAKE  // error: expected_the_capacity
    ex::channel<int> items;
#else
    const ex::channel<int> items{16};
#endif
}

// case: broadcast_of_void
void broadcast_of_void() {
#ifdef MISTAKE  // error: must be copyable
    ex::broadcast<void> news{1};
#else
    const ex::broadcast<int> news{1};
#endif
}

// case: try_send_copies
void try_send_copies(ex::channel<std::unique_ptr<int>>& boxes, std::unique_ptr<int> box) {
#ifdef MISTAKE  // error: use_std_move
    (void)boxes.try_send(box);
#else
    (void)boxes.try_send(std::move(box));
#endif
}

// case: try_send_another_type
void try_send_another_type(ex::channel<int>& items) {
#ifdef MISTAKE  // error: expected_an_item_of_this_type
    (void)items.try_send("one");
#else
    (void)items.try_send(1);
#endif
}

// case: unlock_a_mutex
ex::task<> unlock_a_mutex(ex::mutex& lock) {
#ifdef MISTAKE  // error: only_the_guard_unlocks
    auto guard = co_await lock.lock();
    lock.unlock();
#else
    auto guard = co_await lock.lock();
    guard.unlock();
#endif
}

// case: release_a_semaphore
ex::task<> release_a_semaphore(ex::semaphore& permits) {
#ifdef MISTAKE  // error: only_a_permit_can_be_released
    permits.release();
    co_return;
#else
    auto permit = co_await permits.acquire();
    permit.release();
#endif
}

// case: get_of_a_task
void get_of_a_task() {
#ifdef MISTAKE  // error: a_task_is_not_a_future
    number().get();
#else
    ex::sync_wait(number());
#endif
}

// case: retry_a_function_with_parameters
void retry_a_function_with_parameters() {
#ifdef MISTAKE  // error: function_of_no_parameters
    ex::sync_wait(ex::retry(double_of, {.attempts = 3}));
#else
    ex::sync_wait(ex::retry([] { return double_of(1); }, {.attempts = 3}));
#endif
}

// case: retry_a_function_with_a_count
void retry_a_function_with_a_count() {
#ifdef MISTAKE  // error: a_policy_in_braces
    ex::sync_wait(ex::retry(number, 3));
#else
    ex::sync_wait(ex::retry(number, {.attempts = 3}));
#endif
}

// case: for_each_of_a_generators_function
void for_each_of_a_generators_function() {
#ifdef MISTAKE  // error: a_function_is_not_a_stream
    ex::sync_wait(ex::for_each(numbers, 2, double_of));
#else
    ex::sync_wait(ex::for_each(numbers(), 2, double_of));
#endif
}

// case: for_each_of_a_broadcast
void for_each_of_a_broadcast(ex::broadcast<int>& news) {
#ifdef MISTAKE  // error: pass_its_subscribe
    ex::sync_wait(ex::for_each(news, 2, double_of));
#else
    ex::sync_wait(ex::for_each(news.subscribe(), 2, double_of));
#endif
}

// case: transform_gives_nothing
void transform_gives_nothing() {
#ifdef MISTAKE  // error: for_no_result_use_for_each
    ex::sync_wait(numbers() | ex::transform(use) | ex::collect());
#else
    ex::sync_wait(numbers() | ex::for_each(1, [](int item) { return ex::just(item) | ex::then(use); }));
#endif
}

// case: batch_lacks_the_duration
void batch_lacks_the_duration(ex::nursery& scope) {
#ifdef MISTAKE  // error: a_count_and_a_duration
    auto batches = numbers() | ex::batch(scope, 2);
#else
    auto batches = numbers() | ex::batch(scope, 2, 1s);
#endif
}

// case: nursery_spawns_as_a_thread_starts
void nursery_spawns_as_a_thread_starts(ex::nursery& scope) {
#ifdef MISTAKE  // error: expected_one_sender
    scope.spawn(double_of, 1);
#else
    scope.spawn(double_of(1));
#endif
}

// case: rate_limiter_of_a_number
void rate_limiter_of_a_number() {
#ifdef MISTAKE  // error: expected_a_duration_such_as_100ms
    ex::rate_limiter requests{10, 1};
#else
    const ex::rate_limiter requests{10, 1s};
#endif
}
