// Mistakes with tasks, scopes and timers.
#include <chrono>
#include <exception>
#include <string>
#include <utility>

#include <ex/execution.hpp>

using namespace std::chrono_literals;

ex::task<int> number();
ex::task<> chore();

inline constexpr auto ignore = [](const std::exception_ptr& /*error*/) noexcept {};

struct errors_are_ints {
    using error_types = ex::completion_signatures<ex::set_error_t(int)>;
};

// case: await_copies_a_task
ex::task<> await_copies_a_task() {
    auto work = chore();
#ifdef MISTAKE  // error: the_argument_cannot_be_copied_use_std_move
    co_await work;
#else
    co_await std::move(work);
#endif
}

// case: await_a_function
ex::task<> await_a_function() {
#ifdef MISTAKE  // error: a_function_is_not_a_sender_so_call_it
    co_await chore;
#else
    co_await chore();
#endif
}

// case: await_a_duration
ex::task<> await_a_duration() {
#ifdef MISTAKE  // error: co_await_needs_a_sender_such_as_schedule_or_sleep_for_or_an_awaitable
    co_await 100ms;
#else
    co_await ex::sleep_for(100ms);
#endif
}

// case: await_a_scheduler
ex::task<> await_a_scheduler(ex::run_loop::scheduler_type cpu) {
#ifdef MISTAKE  // error: co_await_needs_a_sender_such_as_schedule_or_sleep_for_or_an_awaitable
    co_await cpu;
#else
    co_await ex::starts_on(cpu, chore());
#endif
}

// case: await_several_kinds
ex::task<> await_several_kinds() {
#ifdef MISTAKE  // error: co_await_needs_one_kind_of_result
    co_await (number() | ex::upon_error(ignore));
#else
    co_await (chore() | ex::upon_error(ignore));
#endif
}

// case: await_an_unanswered_query
ex::task<> await_an_unanswered_query() {
#ifdef MISTAKE  // error: did_you_mean_get_start_scheduler
    co_await ex::read_env(ex::get_scheduler);
#else
    co_await ex::read_env(ex::get_start_scheduler);
#endif
}

// case: return_the_wrong_type
ex::task<int> return_the_wrong_type() {
#ifdef MISTAKE  // error: co_return_needs_a_value_of_the_tasks_type
    co_return std::string("42");
#else
    co_return 42;
#endif
}

// case: return_without_await
ex::task<int> return_without_await() {
#ifdef MISTAKE  // error: co_return_needs_a_value_of_the_tasks_type
    co_return number();
#else
    co_return co_await number();
#endif
}

// case: return_a_value_from_void
ex::task<> return_a_value_from_void() {
#ifdef MISTAKE  // error: return_value
    co_return 42;
#else
    co_return;
#endif
}

// case: yield_a_value
ex::task<int> yield_a_value() {
#ifdef MISTAKE  // error: a_task_is_not_a_generator
    co_yield 42;
#else
    co_return 42;
#endif
}

// case: yield_an_undeclared_error
ex::task<void, errors_are_ints> yield_an_undeclared_error() {
#ifdef MISTAKE  // error: exactly_one_of_the_tasks_error_types
    co_yield ex::with_error{"not found"};
#else
    co_yield ex::with_error{404};
#endif
}

// case: sync_wait_copies_a_task
void sync_wait_copies_a_task() {
    auto work = number();
#ifdef MISTAKE  // error: the_argument_cannot_be_copied_use_std_move
    ex::sync_wait(work);
#else
    ex::sync_wait(std::move(work));
#endif
}

// case: when_all_copies_a_task
void when_all_copies_a_task() {
    auto work = number();
#ifdef MISTAKE  // error: the_argument_cannot_be_copied_use_std_move
    ex::sync_wait(ex::when_all(work, chore()));
#else
    ex::sync_wait(ex::when_all(std::move(work), chore()));
#endif
}

// case: spawn_may_fail
void spawn_may_fail(ex::counting_scope& scope) {
#ifdef MISTAKE  // error: nobody_would_hear_this_error
    ex::spawn(ex::just() | ex::then([] {}), scope.get_token());
#else
    ex::spawn(ex::just() | ex::then([]() noexcept {}), scope.get_token());
#endif
}

// case: spawn_sends_a_value
void spawn_sends_a_value(ex::counting_scope& scope) {
#ifdef MISTAKE  // error: nobody_would_get_these_values
    ex::spawn(ex::just(1), scope.get_token());
#else
    ex::spawn(ex::just(), scope.get_token());
#endif
}

// case: spawn_given_the_scope
void spawn_given_the_scope(ex::counting_scope& scope) {
#ifdef MISTAKE  // error: this_is_not_a_token_so_pass_its_get_token
    ex::spawn(ex::just(), scope);
#else
    ex::spawn(ex::just(), scope.get_token());
#endif
}

// case: spawn_arguments_swapped
void spawn_arguments_swapped(ex::counting_scope& scope) {
#ifdef MISTAKE  // error: expected_a_sender_a_scope_token
    ex::spawn(scope.get_token(), ex::just());
#else
    ex::spawn(ex::just(), scope.get_token());
#endif
}

// case: spawn_a_task_with_no_scheduler
void spawn_a_task_with_no_scheduler(ex::counting_scope& scope, ex::run_loop::scheduler_type cpu) {
#ifdef MISTAKE  // error: a_task_needs_a_scheduler
    ex::spawn(chore() | ex::upon_error(ignore), scope.get_token());
#else
    ex::spawn(ex::starts_on(cpu, chore()) | ex::upon_error(ignore), scope.get_token());
#endif
}

// case: spawn_future_of_a_task_with_no_scheduler
void spawn_future_of_a_task_with_no_scheduler(ex::counting_scope& scope, ex::run_loop::scheduler_type cpu) {
#ifdef MISTAKE  // error: a_task_needs_a_scheduler
    auto future = ex::spawn_future(number(), scope.get_token());
#else
    auto future = ex::spawn_future(ex::starts_on(cpu, number()), scope.get_token());
#endif
}

// case: spawn_with_no_clock
void spawn_with_no_clock(ex::counting_scope& scope, ex::run_loop::scheduler_type cpu) {
#ifdef MISTAKE  // error: there_is_no_clock_here
    ex::spawn(ex::sleep_for(1s), scope.get_token());
#else
    ex::spawn(ex::starts_on(cpu, ex::sleep_for(1s)), scope.get_token());
#endif
}

// case: spawn_with_no_way_back
void spawn_with_no_way_back(ex::counting_scope& scope, ex::run_loop::scheduler_type cpu) {
#ifdef MISTAKE  // error: there_is_no_scheduler_to_come_back_to
    ex::spawn(ex::on(cpu, ex::just()), scope.get_token());
#else
    ex::spawn(ex::starts_on(cpu, ex::just()), scope.get_token());
#endif
}

// case: spawn_affine
void spawn_affine(ex::counting_scope& scope, ex::run_loop::scheduler_type cpu) {
#ifdef MISTAKE  // error: there_is_no_start_scheduler_to_come_back_to
    ex::spawn(ex::affine(ex::just()), scope.get_token());
#else
    ex::spawn(ex::starts_on(cpu, ex::affine(ex::just())), scope.get_token());
#endif
}

// case: spawn_a_join
void spawn_a_join(ex::counting_scope& scope) {
    ex::counting_scope inner;
#ifdef MISTAKE  // error: join_needs_a_start_scheduler
    ex::spawn(inner.join(), scope.get_token());
#else
    ex::sync_wait(inner.join());
    ex::sync_wait(scope.join());
#endif
}

// case: associate_arguments_swapped
void associate_arguments_swapped(ex::counting_scope& scope) {
#ifdef MISTAKE  // error: expected_a_sender_and_then_a_scope_token
    ex::sync_wait(ex::associate(scope.get_token(), ex::just()));
#else
    ex::sync_wait(ex::associate(ex::just(), scope.get_token()));
#endif
}

// case: sleep_for_a_number
void sleep_for_a_number() {
#ifdef MISTAKE  // error: expected_a_duration_such_as_100ms
    ex::sync_wait(ex::sleep_for(100));
#else
    ex::sync_wait(ex::sleep_for(100ms));
#endif
}

// case: sleep_until_a_duration
void sleep_until_a_duration(ex::run_loop::scheduler_type cpu) {
#ifdef MISTAKE  // error: expected_a_time_point
    ex::sync_wait(ex::sleep_until(100ms));
#else
    ex::sync_wait(ex::sleep_until(ex::now(cpu) + 100ms));
#endif
}

// case: schedule_after_a_number
void schedule_after_a_number(ex::run_loop::scheduler_type cpu) {
#ifdef MISTAKE  // error: expected_a_time_scheduler_and_then_a_duration
    ex::sync_wait(ex::schedule_after(cpu, 100));
#else
    ex::sync_wait(ex::schedule_after(cpu, 100ms));
#endif
}

// case: schedule_at_another_clock
void schedule_at_another_clock(ex::run_loop::scheduler_type cpu) {
#ifdef MISTAKE  // error: a_time_point_of_its_clock
    ex::sync_wait(ex::schedule_at(cpu, std::chrono::system_clock::now()));
#else
    ex::sync_wait(ex::schedule_at(cpu, std::chrono::steady_clock::now()));
#endif
}

// case: now_without_a_clock
void now_without_a_clock(ex::run_loop::scheduler_type cpu) {
#ifdef MISTAKE  // error: expected_a_time_scheduler
    ex::now(ex::inline_scheduler{});
#else
    ex::now(cpu);
#endif
}

// case: await_a_query
ex::task<> await_a_query() {
#ifdef MISTAKE  // error: did_you_mean_read_env
    co_await ex::get_stop_token();
#else
    co_await ex::read_env(ex::get_stop_token);
#endif
}

// case: sleep_until_another_clock
void sleep_until_another_clock() {
#ifdef MISTAKE  // error: must_be_of_the_schedulers_clock
    ex::sync_wait(ex::sleep_until(std::chrono::system_clock::now()));
#else
    ex::sync_wait(ex::sleep_until(std::chrono::steady_clock::now()));
#endif
}
