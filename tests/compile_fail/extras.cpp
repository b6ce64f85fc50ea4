// Mistakes with <ex/extras.hpp>.
#include <chrono>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <ex/extras.hpp>

using namespace std::chrono_literals;

ex::task<int> number();
ex::task<int> look_up(int key);
ex::task<> record(int n);

// case: share_copies_a_task
void share_copies_a_task(ex::task<int> work) {
#ifdef MISTAKE  // error: the_argument_cannot_be_copied_use_std_move
    auto shared = ex::share(work);
#else
    auto shared = ex::share(std::move(work));
#endif
}

// case: share_to_a_function_of_another_type
void share_to_a_function_of_another_type() {
#ifdef MISTAKE  // error: the_function_cannot_be_called_with_what
    auto next = ex::share(number()) | ex::then([](std::string&&) {});
#else
    auto next = ex::share(number()) | ex::then([](const int&) {});
#endif
}

// case: blocking_is_given_the_result
void blocking_is_given_the_result(const std::vector<int>& numbers) {
#ifdef MISTAKE  // error: expected_a_function_that_takes_nothing_or_a_std_stop_token
    auto call = ex::blocking(numbers.size());
#else
    [[maybe_unused]] auto call = ex::blocking([&] { return numbers.size(); });
#endif
}

// case: blocking_makes_a_task
void blocking_makes_a_task() {
#ifdef MISTAKE  // error: the_function_returns_a_sender_which_does_not_block
    auto call = ex::blocking(number);
#else
    auto call = number();
#endif
}

// case: generator_yields_another_type
ex::generator<int> generator_yields_another_type() {
#ifdef MISTAKE  // error: co_yield_needs_a_value_of_the_generators_type
    co_yield "one";
#else
    co_yield 1;
#endif
}

// case: broadcast_of_what_cannot_be_copied
void broadcast_of_what_cannot_be_copied() {
#ifdef MISTAKE  // error: so T must be copyable
    ex::broadcast<std::unique_ptr<int>> news{1};
#else
    const ex::broadcast<std::shared_ptr<const int>> news{1};
#endif
}

// case: strand_of_a_pool
void strand_of_a_pool(ex::thread_pool& pool) {
#ifdef MISTAKE  // error: a strand needs a scheduler
    const ex::strand strand{pool};
#else
    const ex::strand strand{pool.get_scheduler()};
#endif
}

// case: collect_a_sender
void collect_a_sender() {
#ifdef MISTAKE  // error: expected_a_stream_or_a_range
    auto all = ex::collect(number());
#else
    auto all = ex::collect(std::vector{1});
#endif
}

// case: merge_lacks_the_nursery
void merge_lacks_the_nursery(ex::nursery& scope, const std::vector<int>& numbers) {
#ifdef MISTAKE  // error: expected_a_nursery_and_then_streams
    auto both = ex::merge(numbers, numbers);
#else
    auto both = ex::merge(scope, numbers, numbers);
#endif
}

// case: batch_lacks_the_nursery
void batch_lacks_the_nursery(ex::nursery& scope, const std::vector<int>& numbers) {
#ifdef MISTAKE  // error: then_a_nursery_a_count_and_a_duration
    auto groups = numbers | ex::batch(10, 1s);
#else
    auto groups = numbers | ex::batch(scope, 10, 1s);
#endif
}

// case: concurrent_transform_lacks_the_nursery
void concurrent_transform_lacks_the_nursery(ex::nursery& scope, const std::vector<int>& numbers) {
#ifdef MISTAKE  // error: then_a_nursery_a_limit_and_a_function
    auto found = numbers | ex::concurrent_transform(4, look_up);
#else
    auto found = numbers | ex::concurrent_transform(scope, 4, look_up);
#endif
}

// case: concurrent_transform_has_no_result
void concurrent_transform_has_no_result(ex::nursery& scope, const std::vector<int>& numbers) {
#ifdef MISTAKE  // error: must_return_a_sender_of_one_result
    auto found = numbers | ex::concurrent_transform(scope, 4, record);
#else
    auto found = numbers | ex::concurrent_transform(scope, 4, look_up);
#endif
}

// case: reduce_lacks_the_scheduler
void reduce_lacks_the_scheduler(ex::inline_scheduler cpu, std::vector<int>& numbers) {
#ifdef MISTAKE  // error: expected_a_scheduler_a_random_access_range_a_first_value
    ex::sync_wait(ex::reduce(numbers, 0));
#else
    ex::sync_wait(ex::reduce(cpu, numbers, 0));
#endif
}

// case: reduce_into_another_type
void reduce_into_another_type(ex::inline_scheduler cpu, std::vector<int>& numbers) {
#ifdef MISTAKE  // error: the_operation_must_be_const_and_combine
    ex::sync_wait(ex::reduce(cpu, numbers, ""));
#else
    ex::sync_wait(ex::reduce(cpu, numbers, 0));
#endif
}

// case: transform_reduce_lacks_the_operation
void transform_reduce_lacks_the_operation(ex::inline_scheduler cpu, std::vector<int>& numbers) {
#ifdef MISTAKE  // error: a_first_value_an_operation_and_a_transform
    ex::sync_wait(ex::transform_reduce(cpu, numbers, 0, std::negate()));
#else
    ex::sync_wait(ex::transform_reduce(cpu, numbers, 0, std::plus(), std::negate()));
#endif
}

// case: transform_reduce_arguments_swapped
void transform_reduce_arguments_swapped(ex::inline_scheduler cpu, std::vector<int>& numbers) {
#ifdef MISTAKE  // error: the_transform_must_be_const
    ex::sync_wait(ex::transform_reduce(cpu, numbers, 0, std::negate(), std::plus()));
#else
    ex::sync_wait(ex::transform_reduce(cpu, numbers, 0, std::plus(), std::negate()));
#endif
}

// case: inclusive_scan_into_an_iterator
void inclusive_scan_into_an_iterator(ex::inline_scheduler cpu, std::vector<int>& numbers) {
#ifdef MISTAKE  // error: two_random_access_ranges
    ex::sync_wait(ex::inclusive_scan(cpu, numbers, numbers.begin()));
#else
    ex::sync_wait(ex::inclusive_scan(cpu, numbers, numbers));
#endif
}

// case: inclusive_scan_into_another_type
void inclusive_scan_into_another_type(ex::inline_scheduler cpu, std::vector<int>& numbers,
                                      [[maybe_unused]] std::vector<std::string>& words) {
#ifdef MISTAKE  // error: the_running_totals_cannot_be_copied
    ex::sync_wait(ex::inclusive_scan(cpu, numbers, words));
#else
    ex::sync_wait(ex::inclusive_scan(cpu, numbers, numbers));
#endif
}

// case: sort_lacks_the_scheduler
void sort_lacks_the_scheduler(ex::inline_scheduler cpu, std::vector<int>& numbers) {
#ifdef MISTAKE  // error: perhaps_a_comparison
    ex::sync_wait(ex::sort(numbers));
#else
    ex::sync_wait(ex::sort(cpu, numbers));
#endif
}

// case: sort_a_temporary
void sort_a_temporary(ex::inline_scheduler cpu, std::vector<int>& numbers) {
#ifdef MISTAKE  // error: the_range_is_written_to
    ex::sync_wait(ex::sort(cpu, std::move(numbers)));
#else
    ex::sync_wait(ex::sort(cpu, numbers));
#endif
}

// case: sort_bits
void sort_bits(ex::inline_scheduler cpu, std::vector<int>& numbers,
               [[maybe_unused]] std::vector<bool>& bits) {
#ifdef MISTAKE  // error: share_memory_so_threads_cannot_write
    ex::sync_wait(ex::sort(cpu, bits));
#else
    ex::sync_wait(ex::sort(cpu, numbers));
#endif
}

// case: sort_by_a_key
void sort_by_a_key(ex::inline_scheduler cpu, std::vector<int>& numbers) {
#ifdef MISTAKE  // error: the_comparison_must_be_const
    ex::sync_wait(ex::sort(cpu, numbers, std::negate()));
#else
    ex::sync_wait(ex::sort(cpu, numbers, std::greater()));
#endif
}
