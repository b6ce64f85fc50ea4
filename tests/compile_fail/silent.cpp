// Mistakes that would otherwise run and do nothing, or get the compiler's own long message.
#include <iostream>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <ex/extras.hpp>

ex::task<> save(int n);
ex::task<int> number();

// case: nursery_drops_a_task
void nursery_drops_a_task(ex::nursery scope) {
#ifdef MISTAKE  // error: would_never_run_so_use_let_value
    scope.spawn(ex::just(1) | ex::then(&save));
#else
    scope.spawn(ex::just(1) | ex::let_value(&save));
#endif
}

// case: for_each_drops_a_task
void for_each_drops_a_task(const std::vector<int>& all) {
#ifdef MISTAKE  // error: would_never_run_so_use_let_value
    ex::sync_wait(ex::for_each(all, 1, [](int n) { return ex::just(n) | ex::then(&save); }));
#else
    ex::sync_wait(ex::for_each(all, 1, &save));
#endif
}

// case: repeat_drops_a_task
void repeat_drops_a_task() {
#ifdef MISTAKE  // error: would_never_run_so_use_let_value
    [[maybe_unused]] auto made = ex::just(1) | ex::then(&save) | ex::repeat(2);
#else
    [[maybe_unused]] auto made = ex::just(1) | ex::let_value(&save) | ex::repeat(2);
#endif
}

// case: finally_drops_a_task
void finally_drops_a_task() {
#ifdef MISTAKE  // error: would_never_run_so_use_let_value
    ex::sync_wait(number() | ex::finally(ex::just(1) | ex::then(&save)));
#else
    ex::sync_wait(number() | ex::finally(save(1)));
#endif
}

// case: a_trigger_drops_a_task
void a_trigger_drops_a_task() {
#ifdef MISTAKE  // error: would_never_run_so_use_let_value
    ex::sync_wait(number() | ex::stop_when(ex::just(1) | ex::then(&save)));
#else
    ex::sync_wait(number() | ex::stop_when(save(1)));
#endif
}

// case: nursery_drops_a_vector_of_tasks
void nursery_drops_a_vector_of_tasks(ex::nursery scope, std::vector<ex::task<>> all) {
#ifdef MISTAKE  // error: would_never_run_so_use_let_value
    scope.spawn(ex::just(std::move(all)));
#else
    scope.spawn(ex::when_all_range(std::move(all)));
#endif
}

// case: bulk_drops_tasks
void bulk_drops_tasks() {
#ifdef MISTAKE  // error: so_use_for_each
    [[maybe_unused]] auto made = ex::just() | ex::bulk(ex::par, 3, &save);
#else
    [[maybe_unused]] auto made = ex::for_each(std::vector{0, 1, 2}, 3, &save);
#endif
}

// case: bulk_chunked_drops_tasks
void bulk_chunked_drops_tasks() {
#ifdef MISTAKE  // error: so_use_for_each
    [[maybe_unused]] auto made =
        ex::just() | ex::bulk_chunked(ex::par, 3, [](int first, int) { return save(first); });
#else
    [[maybe_unused]] auto made = ex::just() | ex::bulk_chunked(ex::par, 3, [](int, int) {});
#endif
}

// case: sync_wait_drops_a_task
#pragma GCC diagnostic error "-Wunused-result"
void sync_wait_drops_a_task() {
#ifdef MISTAKE  // error: holds a sender that has not run
    ex::sync_wait(ex::just(1) | ex::then(&save));
#else
    ex::sync_wait(ex::just(1) | ex::let_value(&save));
#endif
}

// case: a_lambda_with_captures_is_not_called
void a_lambda_with_captures_is_not_called(int n) {
    const auto work = [n]() -> ex::task<> { co_await save(n); };
#ifdef MISTAKE  // error: would_not_keep_its_captures
    [[maybe_unused]] auto made = ex::when_all(work);
#else
    [[maybe_unused]] auto made = ex::when_all(ex::let_value(ex::just(), work));
#endif
}

// case: a_task_is_printed
void a_task_is_printed() {
#ifdef MISTAKE  // error: has_no_result_yet
    std::cout << number();
#else
    std::cout << std::get<0>(ex::sync_wait(number()).value());
#endif
}

// case: a_pipeline_is_printed
void a_pipeline_is_printed() {
#ifdef MISTAKE  // error: has_no_result_yet
    std::cout << (ex::just(1) | ex::upon_stopped([] { return 2; }));
#else
    std::cout << 1;
#endif
}

// case: send_copies_a_move_only_item
void send_copies_a_move_only_item(ex::channel<std::unique_ptr<int>>& out, std::unique_ptr<int> item) {
#ifdef MISTAKE  // error: use_std_move
    [[maybe_unused]] auto made = out.send(item);
#else
    [[maybe_unused]] auto made = out.send(std::move(item));
#endif
}

// case: send_of_another_type
void send_of_another_type(ex::channel<int>& out) {
#ifdef MISTAKE  // error: expected_an_item_of_this_type
    [[maybe_unused]] auto made = out.send("one");
#else
    [[maybe_unused]] auto made = out.send(1);
#endif
}

// case: a_const_channel_is_read
void a_const_channel_is_read(ex::channel<int>& given) {
#ifdef MISTAKE  // error: it_is_const_here
    const ex::channel<int>& it = given;
#else
    ex::channel<int>& it = given;
#endif
    [[maybe_unused]] auto made = it.next();
}

// case: a_const_channel_is_sent_to
void a_const_channel_is_sent_to(ex::channel<int>& given) {
#ifdef MISTAKE  // error: it_is_const_here
    const ex::channel<int>& it = given;
#else
    ex::channel<int>& it = given;
#endif
    [[maybe_unused]] auto made = it.send(1);
}

// case: a_const_channel_is_collected
void a_const_channel_is_collected(ex::channel<int>& given) {
#ifdef MISTAKE  // error: it_is_const_here
    const ex::channel<int>& it = given;
#else
    ex::channel<int>& it = given;
#endif
    [[maybe_unused]] auto made = ex::collect(it);
}

// case: a_const_mutex_is_locked
void a_const_mutex_is_locked(ex::mutex& given) {
#ifdef MISTAKE  // error: it_is_const_here
    const ex::mutex& it = given;
#else
    ex::mutex& it = given;
#endif
    [[maybe_unused]] auto made = it.lock();
}

// case: a_generator_of_references
#ifdef MISTAKE  // error: generator<T> needs
ex::generator<const std::string&> a_generator_of_references(std::string word) {
#else
ex::generator<std::string> a_generator_of_references(std::string word) {
#endif
    co_yield word;
}

// case: a_task_hides_a_query
ex::task<> a_task_hides_a_query() {
#ifdef MISTAKE  // error: hides_this_query
    co_await ex::read_env(ex::get_delegation_scheduler);
#else
    co_await ex::read_env(ex::get_stop_token);
#endif
}
