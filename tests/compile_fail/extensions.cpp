// Mistakes with the algorithms beyond the standard, and with streams.
#include <chrono>
#include <exception>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <ex/execution.hpp>

using namespace std::chrono_literals;

ex::task<int> number();
ex::task<> store(int n);

inline constexpr auto twice = [](int n) { return 2 * n; };
inline constexpr auto measure = [](const std::string& text) { return text.size(); };

inline auto may_throw() { return ex::just(1) | ex::then(twice); }
inline auto int_or_double() {
    return may_throw() | ex::upon_error([](const std::exception_ptr&) { return 0.5; });
}

// case: when_any_of_a_vector
void when_any_of_a_vector() {
#ifdef MISTAKE  // error: ex::when_any_t, ex::why::a_container_is_not_a_sender
    ex::sync_wait(ex::when_any(std::vector{ex::just(), ex::just()}));
#else
    ex::sync_wait(ex::when_any(ex::just(), ex::just()));
#endif
}

// case: stop_when_a_duration
void stop_when_a_duration() {
#ifdef MISTAKE  // error: the_sender_that_stops_it
    ex::sync_wait(ex::just() | ex::stop_when(1s));
#else
    ex::sync_wait(ex::just() | ex::stop_when(ex::sleep_for(1s)));
#endif
}

// case: finally_a_function_that_wants_the_result
void finally_a_function_that_wants_the_result() {
#ifdef MISTAKE  // error: a_cleanup_sender_or_a_function_without_parameters
    ex::sync_wait(ex::just(1) | ex::finally([](int) {}));
#else
    ex::sync_wait(ex::just(1) | ex::finally([] {}));
#endif
}

// case: timeout_a_number
void timeout_a_number() {
#ifdef MISTAKE  // error: expected_a_sender_and_then_a_duration
    ex::sync_wait(ex::just() | ex::timeout(100));
#else
    ex::sync_wait(ex::just() | ex::timeout(100ms));
#endif
}

// case: timeout_with_no_clock
void timeout_with_no_clock(ex::counting_scope& scope, ex::run_loop::scheduler_type cpu) {
    auto work = ex::just() | ex::timeout(1s);
#ifdef MISTAKE  // error: ex::timeout_t, ex::why::there_is_no_clock_here
    auto future = ex::spawn_future(work, scope.get_token());
#else
    auto future = ex::spawn_future(ex::starts_on(cpu, work), scope.get_token());
#endif
}

// case: retry_a_number
void retry_a_number() {
#ifdef MISTAKE  // error: a_policy_in_braces
    ex::sync_wait(may_throw() | ex::retry(3));
#else
    ex::sync_wait(may_throw() | ex::retry({.attempts = 3}));
#endif
}

// case: retry_delay_is_a_number
void retry_delay_is_a_number() {
#ifdef MISTAKE  // error: expected_a_duration_such_as_100ms
    ex::sync_wait(may_throw() | ex::retry({.delay = 100}));
#else
    ex::sync_wait(may_throw() | ex::retry({.delay = 100ms}));
#endif
}

// case: retry_a_task
void retry_a_task() {
#ifdef MISTAKE  // error: so_give_retry_the_function_that_makes_it
    ex::sync_wait(number() | ex::retry({}));
#else
    ex::sync_wait(ex::retry(number, {}));
#endif
}

// case: retry_predicate_takes_an_exception
void retry_predicate_takes_an_exception() {
#ifdef MISTAKE  // error: the_predicate_must_take_this_error
    ex::sync_wait(may_throw() | ex::retry({}, [](const std::exception&) { return true; }));
#else
    ex::sync_wait(may_throw() | ex::retry({}, [](const auto&) { return true; }));
#endif
}

// case: repeat_a_task
void repeat_a_task() {
#ifdef MISTAKE  // error: the_sender_runs_more_than_once
    ex::sync_wait(number() | ex::repeat(3));
#else
    ex::sync_wait(ex::just() | ex::let_value(number) | ex::repeat(3));
#endif
}

// case: repeat_a_function
void repeat_a_function() {
#ifdef MISTAKE  // error: expected_a_sender_and_perhaps_a_count
    ex::sync_wait(ex::repeat(twice, 3));
#else
    ex::sync_wait(ex::repeat(may_throw(), 3));
#endif
}

// case: repeat_until_a_number
void repeat_until_a_number() {
#ifdef MISTAKE  // error: the_sender_must_send_one_bool
    ex::sync_wait(ex::just(1) | ex::repeat_until());
#else
    ex::sync_wait(ex::just(true) | ex::repeat_until());
#endif
}

// case: when_all_range_of_values
void when_all_range_of_values() {
#ifdef MISTAKE  // error: expected_a_range_of_senders
    ex::sync_wait(ex::when_all_range(std::vector{1, 2}));
#else
    ex::sync_wait(ex::when_all_range(std::vector{ex::just(1), ex::just(2)}));
#endif
}

// case: when_all_range_copies_tasks
void when_all_range_copies_tasks() {
    std::vector<ex::task<int>> tasks;
#ifdef MISTAKE  // error: with_std_move
    ex::sync_wait(ex::when_all_range(tasks));
#else
    ex::sync_wait(ex::when_all_range(std::move(tasks)));
#endif
}

// case: when_all_range_of_several_kinds
void when_all_range_of_several_kinds() {
#ifdef MISTAKE  // error: the_senders_send_values_of_several_kinds
    ex::sync_wait(ex::when_all_range(std::vector{int_or_double()}));
#else
    ex::sync_wait(ex::when_all_range(std::vector{ex::into_variant(int_or_double())}));
#endif
}

// case: when_all_range_results_of_another_type
void when_all_range_results_of_another_type(std::vector<int>& numbers, std::vector<int*>& pointers) {
    const std::vector senders{ex::just(1), ex::just(2)};
#ifdef MISTAKE  // error: cannot_be_assigned_to_the_elements
    ex::sync_wait(ex::when_all_range(senders, pointers));
#else
    ex::sync_wait(ex::when_all_range(senders, numbers));
    pointers.clear();
#endif
}

// case: for_each_lacks_a_limit
void for_each_lacks_a_limit(const std::vector<int>& numbers) {
#ifdef MISTAKE  // error: then_a_limit_and_then_a_function
    ex::sync_wait(ex::for_each(numbers, store));
#else
    ex::sync_wait(ex::for_each(numbers, 4, store));
#endif
}

// case: for_each_returns_a_value
void for_each_returns_a_value(const std::vector<int>& numbers) {
#ifdef MISTAKE  // error: the_function_must_return_a_sender_did_you_mean_bulk
    ex::sync_wait(ex::for_each(numbers, 4, twice));
#else
    ex::sync_wait(ex::for_each(numbers, 4, store));
#endif
}

// case: for_each_wrong_parameter
void for_each_wrong_parameter(const std::vector<int>& numbers) {
#ifdef MISTAKE  // error: cannot_be_called_with_an_item_of_this_type
    ex::sync_wait(ex::for_each(numbers, 4, measure));
#else
    ex::sync_wait(ex::for_each(numbers, 4, store));
#endif
}

// case: with_scope_lacks_the_nursery
void with_scope_lacks_the_nursery() {
#ifdef MISTAKE  // error: expected_a_function_that_takes_a_nursery
    ex::sync_wait(ex::with_scope([] {}));
#else
    ex::sync_wait(ex::with_scope([](ex::nursery&) {}));
#endif
}

// case: nursery_copies_a_task
void nursery_copies_a_task(ex::nursery& scope) {
    auto work = number();
#ifdef MISTAKE  // error: the_argument_cannot_be_copied_use_std_move
    scope.spawn(work);
#else
    scope.spawn(std::move(work));
#endif
}

// case: any_sender_lacks_a_signature
ex::any_sender<ex::set_value_t(int)> any_sender_lacks_a_signature() {
#ifdef MISTAKE  // error: add_it_to_the_signatures
    return may_throw();
#else
    return ex::just(1);
#endif
}

// case: any_sender_conversion_may_throw
ex::any_sender<ex::set_value_t(std::string)> any_sender_conversion_may_throw() {
#ifdef MISTAKE  // error: converting_this_completion_may_throw
    return ex::just("text");
#else
    return ex::just(std::string("text"));
#endif
}

// case: from_callback_lacks_the_callback
void from_callback_lacks_the_callback() {
#ifdef MISTAKE  // error: the_function_must_take_a_callback
    ex::sync_wait(ex::from_callback<int>([] {}));
#else
    ex::sync_wait(ex::from_callback<int>([](const auto& done) { done(1); }));
#endif
}

// case: from_callback_lacks_the_types
void from_callback_lacks_the_types(const ex::callback<>& done) {
#ifdef MISTAKE  // error: in_the_angle_brackets_of_from_callback
    done(1);
#else
    done();
#endif
}

// case: from_callback_of_a_reference
void from_callback_of_a_reference() {
#ifdef MISTAKE  // error: without_const_or_references
    ex::sync_wait(ex::from_callback<const int&>([](const auto& done) { done(1); }));
#else
    ex::sync_wait(ex::from_callback<int>([](const auto& done) { done(1); }));
#endif
}

// case: from_callback_returns_an_id
void from_callback_returns_an_id() {
#ifdef MISTAKE  // error: nothing_or_a_function_that_cancels
    ex::sync_wait(ex::from_callback([](const auto&) { return 7; }));
#else
    ex::sync_wait(ex::from_callback([](const auto&) { return [] {}; }));
#endif
}

// case: transform_a_sender
void transform_a_sender() {
#ifdef MISTAKE  // error: neither_a_stream_nor_a_range
    ex::sync_wait(ex::just(1) | ex::transform(twice));
#else
    ex::sync_wait(ex::just(1) | ex::then(twice));
#endif
}

// case: transform_arguments_swapped
void transform_arguments_swapped(const std::vector<int>& numbers) {
#ifdef MISTAKE  // error: expected_a_stream_or_a_range_and_then_a_function
    ex::sync_wait(ex::for_each(ex::transform(twice, numbers), 1, store));
#else
    ex::sync_wait(ex::for_each(ex::transform(numbers, twice), 1, store));
#endif
}

// case: transform_wrong_parameter
void transform_wrong_parameter(const std::vector<int>& numbers) {
#ifdef MISTAKE  // error: ex::transform_t, ex::why::the_function_cannot_be_called
    ex::sync_wait(ex::for_each(numbers | ex::transform(measure), 1, store));
#else
    ex::sync_wait(ex::for_each(numbers | ex::transform(twice), 1, store));
#endif
}

// case: filter_wrong_parameter
void filter_wrong_parameter(const std::vector<int>& numbers) {
#ifdef MISTAKE  // error: the_predicate_must_take_the_streams_item
    ex::sync_wait(ex::for_each(numbers | ex::filter(measure), 1, store));
#else
    ex::sync_wait(ex::for_each(numbers | ex::filter(twice), 1, store));
#endif
}

// case: take_a_duration
void take_a_duration(const std::vector<int>& numbers) {
#ifdef MISTAKE  // error: expected_a_stream_or_a_range_and_then_a_count
    ex::sync_wait(ex::for_each(numbers | ex::take(1s), 1, store));
#else
    ex::sync_wait(ex::for_each(numbers | ex::take(1), 1, store));
#endif
}

// case: then_on_a_stream
void then_on_a_stream(const std::vector<int>& numbers) {
#ifdef MISTAKE  // error: a_stream_is_not_a_sender
    ex::sync_wait(ex::for_each(ex::from_range(numbers) | ex::then(twice), 1, store));
#else
    ex::sync_wait(ex::for_each(ex::from_range(numbers) | ex::transform(twice), 1, store));
#endif
}

// case: from_range_of_a_number
void from_range_of_a_number() {
#ifdef MISTAKE  // error: expected_a_range_whose_elements
    auto items = ex::from_range(10);
#else
    auto items = ex::from_range(std::vector{10});
#endif
}

// case: interval_of_a_number
void interval_of_a_number() {
#ifdef MISTAKE  // error: ex::interval_t, ex::why::expected_a_duration
    auto ticks = ex::interval(100);
#else
    [[maybe_unused]] auto ticks = ex::interval(100ms);
#endif
}

// case: stream_sends_no_optional
struct counter {
    static auto next() {
#ifdef MISTAKE  // error: must_send_one_std_optional
        return ex::read_env(ex::get_stop_token) | ex::then([](auto) { return 1; });
#else
        return ex::just(std::optional(1));
#endif
    }
};
void stream_sends_no_optional() { ex::sync_wait(ex::for_each(counter{}, 1, store)); }

// case: retry_copies_a_task
void retry_copies_a_task() {
    auto work = number();
#ifdef MISTAKE  // error: the_argument_cannot_be_copied_use_std_move
    ex::sync_wait(ex::retry(work, {.attempts = 2}));
#else
    ex::sync_wait(std::move(work));
#endif
}

// case: any_sender_of_a_value_type
void any_sender_of_a_value_type() {
#ifdef MISTAKE  // error: any_sender lists completions
    ex::any_sender<int> work = ex::just(1);
#else
    ex::any_sender<ex::set_value_t(int)> work = ex::just(1);
#endif
}
