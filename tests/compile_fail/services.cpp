// Mistakes with the parts that a service uses.
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <ex/extras.hpp>

ex::task<int> number();
ex::task<> record(int n);
constexpr ex::inline_scheduler here;

// case: task_local_is_set
void task_local_is_set(ex::task_local<int>& id) {
#ifdef MISTAKE  // error: a_task_local_has_no_set
    id.set(1);
#else
    [[maybe_unused]] auto made = number() | id.with(1);
#endif
}

// case: task_local_of_a_reference
void task_local_of_a_reference() {
#ifdef MISTAKE  // error: task_local<T> needs
    [[maybe_unused]] auto made = ex::task_local<int&>();
#else
    [[maybe_unused]] auto made = ex::task_local<int*>();
#endif
}

// case: as_result_of_several_kinds
void as_result_of_several_kinds() {
    auto work = number() | ex::upon_stopped([] { return "none"; });
#ifdef MISTAKE  // error: a_result_holds_one_kind
    [[maybe_unused]] auto made = ex::as_result(std::move(work));
#else
    [[maybe_unused]] auto made = ex::as_result(ex::into_variant(std::move(work)));
#endif
}

// case: as_result_copies_a_task
void as_result_copies_a_task(ex::task<int> work) {
#ifdef MISTAKE  // error: the_argument_cannot_be_copied_use_std_move
    [[maybe_unused]] auto made = ex::as_result(work);
#else
    [[maybe_unused]] auto made = ex::as_result(std::move(work));
#endif
}

// case: holding_the_mutex_itself
void holding_the_mutex_itself(ex::mutex& lock) {
#ifdef MISTAKE  // error: such_as_lock_or_acquire
    [[maybe_unused]] auto made = ex::holding(number(), &lock);
#else
    [[maybe_unused]] auto made = ex::holding(number(), lock.lock());
#endif
}

// case: shared_mutex_is_unlocked
void shared_mutex_is_unlocked(ex::shared_mutex& lock) {
#ifdef MISTAKE  // error: only_the_guard_unlocks
    lock.unlock_shared();
#else
    lock.try_lock_shared().unlock();
#endif
}

// case: reply_of_another_type
void reply_of_another_type(const ex::oneshot<int>& both) {
#ifdef MISTAKE  // error: expected_an_item_of_this_type
    both.reply.send("one");
#else
    both.reply.send(1);
#endif
}

// case: oneshot_of_a_reference
void oneshot_of_a_reference() {
#ifdef MISTAKE  // error: oneshot<T> needs
    const ex::oneshot<int&> both;
#else
    const ex::oneshot<int*> both;
#endif
}

// case: watch_of_a_move_only_type
void watch_of_a_move_only_type() {
#ifdef MISTAKE  // error: T must be copyable
    const ex::watch<std::unique_ptr<int>> current;
#else
    const ex::watch<std::shared_ptr<int>> current;
#endif
}

// case: when_any_range_copies_tasks
void when_any_range_copies_tasks(std::vector<ex::task<int>> tasks) {
#ifdef MISTAKE  // error: with_std_move_if_they_cannot_be_copied
    [[maybe_unused]] auto made = ex::when_any_range(tasks);
#else
    [[maybe_unused]] auto made = ex::when_any_range(std::move(tasks));
#endif
}

// case: check_stop_is_given_a_token
void check_stop_is_given_a_token() {
#ifdef MISTAKE  // error: expected_no_arguments
    [[maybe_unused]] auto made = ex::check_stop(ex::never_stop_token());
#else
    [[maybe_unused]] auto made = ex::check_stop();
#endif
}

// case: parallel_for_of_another_type
void parallel_for_of_another_type(std::vector<int>& numbers) {
#ifdef MISTAKE  // error: take_an_element_of_the_range
    [[maybe_unused]] auto made = ex::parallel_for(here, numbers, [](std::string&) {});
#else
    [[maybe_unused]] auto made = ex::parallel_for(here, numbers, [](int&) {});
#endif
}

// case: parallel_for_makes_tasks
void parallel_for_makes_tasks(std::vector<int>& numbers) {
#ifdef MISTAKE  // error: so_use_for_each
    [[maybe_unused]] auto made = ex::parallel_for(here, numbers, &record);
#else
    [[maybe_unused]] auto made = ex::for_each(numbers, 1, &record);
#endif
}

// case: parallel_for_over_bits
void parallel_for_over_bits() {
#ifdef MISTAKE  // error: share_memory
    std::vector<bool> flags;
#else
    std::vector<char> flags;
#endif
    [[maybe_unused]] auto made = ex::parallel_for(here, flags, [](auto&& each) { each = true; });
}

// case: find_if_in_a_temporary
void find_if_in_a_temporary(std::vector<int>& numbers) {
    const auto is_zero = [](int each) { return each == 0; };
#ifdef MISTAKE  // error: keep_that_in_a_variable
    [[maybe_unused]] auto made = ex::find_if(here, std::move(numbers), is_zero);
#else
    [[maybe_unused]] auto made = ex::find_if(here, numbers, is_zero);
#endif
}

// case: find_if_without_a_return
void find_if_without_a_return(std::vector<int>& numbers) {
#ifdef MISTAKE  // error: return_a_bool
    [[maybe_unused]] auto made = ex::find_if(here, numbers, [](int) {});
#else
    [[maybe_unused]] auto made = ex::find_if(here, numbers, [](int) { return true; });
#endif
}

// case: with_scratch_is_given_the_state
void with_scratch_is_given_the_state() {
#ifdef MISTAKE  // error: function_that_makes_the_state
    [[maybe_unused]] auto made = ex::with_scratch(std::string(), [](std::string&, int) {});
#else
    [[maybe_unused]] auto made = ex::with_scratch([] { return std::string(); }, [](std::string&, int) {});
#endif
}
