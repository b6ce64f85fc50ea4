// Mistakes in building a pipeline of the standard's algorithms, and in waiting for it.
#include <exception>
#include <memory>
#include <string>
#include <utility>

#include <ex/execution.hpp>

inline constexpr auto twice = [](int n) { return 2 * n; };
inline constexpr auto just_twice = [](int n) { return ex::just(2 * n); };
inline constexpr auto nothing = [] {};

inline auto int_or_double() {
    return ex::just(1) | ex::then(twice) | ex::upon_error([](const std::exception_ptr&) { return 0.5; });
}

// case: then_wrong_parameter
void then_wrong_parameter() {
#ifdef MISTAKE  // error: ex::then_t, ex::why::the_function_cannot_be_called
    ex::sync_wait(ex::just(1, 2) | ex::then(twice));
#else
    ex::sync_wait(ex::just(1) | ex::then(twice));
#endif
}

// case: then_under_other_steps
void then_under_other_steps(ex::run_loop::scheduler_type cpu) {
    auto work = ex::read_env(ex::get_scheduler) | ex::let_value([](auto) { return ex::just(); }) |
                ex::continues_on(cpu);
#ifdef MISTAKE  // error: ex::then_t, ex::why::the_function_cannot_be_called
    ex::sync_wait(std::move(work) | ex::then(twice) | ex::continues_on(cpu) | ex::let_value(just_twice));
#else
    ex::sync_wait(std::move(work) | ex::then(nothing));
#endif
}

// case: then_takes_a_reference
void then_takes_a_reference() {
#ifdef MISTAKE  // error: the_function_is_given_rvalues
    ex::sync_wait(ex::just(1) | ex::then([](int& n) { return ++n; }));
#else
    ex::sync_wait(ex::just(1) | ex::then(twice));
#endif
}

// case: then_given_a_sender
void then_given_a_sender() {
#ifdef MISTAKE  // error: a_sender_is_not_a_function
    ex::sync_wait(ex::just(1) | ex::then(ex::just(2)));
#else
    ex::sync_wait(ex::just(1) | ex::let_value(just_twice));
#endif
}

// case: then_returns_a_sender
void then_returns_a_sender() {
#ifdef MISTAKE  // error: the_step_before_sends_a_sender_as_its_value
    ex::sync_wait(ex::just(1) | ex::then(just_twice) | ex::then(twice));
#else
    ex::sync_wait(ex::just(1) | ex::let_value(just_twice) | ex::then(twice));
#endif
}

// case: then_arguments_swapped
void then_arguments_swapped() {
#ifdef MISTAKE  // error: expected_a_sender_and_then_a_function
    ex::sync_wait(ex::then(twice, ex::just(1)));
#else
    ex::sync_wait(ex::then(ex::just(1), twice));
#endif
}

// case: then_called_on_a_scheduler
void then_called_on_a_scheduler(ex::run_loop::scheduler_type cpu) {
#ifdef MISTAKE  // error: begin_with_schedule
    ex::sync_wait(ex::then(cpu, nothing));
#else
    ex::sync_wait(ex::then(ex::schedule(cpu), nothing));
#endif
}

// case: then_copies_its_function
void then_copies_its_function() {
    auto owner = [kept = std::make_unique<int>()] { return *kept; };
#ifdef MISTAKE  // error: the_argument_cannot_be_copied_use_std_move
    ex::sync_wait(ex::just() | ex::then(owner));
#else
    ex::sync_wait(ex::just() | ex::then(std::move(owner)));
#endif
}

// case: upon_error_takes_an_exception
void upon_error_takes_an_exception() {
#ifdef MISTAKE  // error: ex::upon_error_t, ex::why::the_function_cannot_be_called
    ex::sync_wait(ex::just(1) | ex::then(twice) | ex::upon_error([](const std::exception&) { return 0; }));
#else
    ex::sync_wait(ex::just(1) | ex::then(twice) |
                  ex::upon_error([](const std::exception_ptr&) { return 0; }));
#endif
}

// case: upon_stopped_takes_a_value
void upon_stopped_takes_a_value() {
#ifdef MISTAKE  // error: ex::upon_stopped_t, ex::why::the_function_cannot_be_called
    ex::sync_wait(ex::just_stopped() | ex::upon_stopped(twice));
#else
    ex::sync_wait(ex::just_stopped() | ex::upon_stopped(nothing));
#endif
}

// case: let_value_returns_a_value
void let_value_returns_a_value() {
#ifdef MISTAKE  // error: ex::let_value_t, ex::why::the_function_must_return_a_sender
    ex::sync_wait(ex::just(1) | ex::let_value(twice));
#else
    ex::sync_wait(ex::just(1) | ex::let_value(just_twice));
#endif
}

// case: let_value_copies_its_argument
void let_value_copies_its_argument() {
    auto owner = ex::just(std::make_unique<int>());
#ifdef MISTAKE  // error: the_function_is_given_lvalues
    ex::sync_wait(std::move(owner) | ex::let_value([](std::unique_ptr<int> n) { return ex::just(*n); }));
#else
    ex::sync_wait(std::move(owner) | ex::let_value([](std::unique_ptr<int>& n) { return ex::just(*n); }));
#endif
}

// case: let_error_wrong_parameter
void let_error_wrong_parameter() {
#ifdef MISTAKE  // error: ex::let_error_t, ex::why::the_function_cannot_be_called
    ex::sync_wait(ex::just_error(std::string()) | ex::let_error(just_twice));
#else
    ex::sync_wait(ex::just_error(1) | ex::let_error(just_twice));
#endif
}

// case: let_stopped_takes_a_value
void let_stopped_takes_a_value() {
#ifdef MISTAKE  // error: a_function_with_no_parameters
    ex::sync_wait(ex::just_stopped() | ex::let_stopped(just_twice));
#else
    ex::sync_wait(ex::just_stopped() | ex::let_stopped([] { return ex::just(); }));
#endif
}

// case: just_copies_its_value
void just_copies_its_value() {
    auto owner = std::make_unique<int>();
#ifdef MISTAKE  // error: the_argument_cannot_be_copied_use_std_move
    ex::sync_wait(ex::just(owner));
#else
    ex::sync_wait(ex::just(std::move(owner)));
#endif
}

// case: just_an_immovable_value
void just_an_immovable_value() {
    ex::immovable fixed;
#ifdef MISTAKE  // error: expected_values_that_can_be_moved_or_copied
    ex::sync_wait(ex::just(fixed));
#else
    ex::sync_wait(ex::just(&fixed));
#endif
}

// case: just_error_with_two
void just_error_with_two() {
#ifdef MISTAKE  // error: expected_exactly_one_error
    auto work = ex::just_error(404, "not found");
#else
    [[maybe_unused]] auto work = ex::just_error(404);
#endif
}

// case: just_stopped_with_a_value
void just_stopped_with_a_value() {
#ifdef MISTAKE  // error: expected_no_arguments
    auto work = ex::just_stopped(1);
#else
    [[maybe_unused]] auto work = ex::just_stopped();
#endif
}

// case: pipe_from_a_scheduler
void pipe_from_a_scheduler(ex::run_loop::scheduler_type cpu) {
#ifdef MISTAKE  // error: begin_with_schedule
    ex::sync_wait(cpu | ex::then(nothing));
#else
    ex::sync_wait(ex::schedule(cpu) | ex::then(nothing));
#endif
}

// case: pipe_from_a_context
void pipe_from_a_context(ex::thread_pool& pool) {
#ifdef MISTAKE  // error: a_context_is_not_a_scheduler_so_pass_its_get_scheduler
    ex::sync_wait(pool | ex::then(nothing));
#else
    ex::sync_wait(ex::schedule(pool.get_scheduler()) | ex::then(nothing));
#endif
}

// case: pipe_from_a_value
void pipe_from_a_value() {
#ifdef MISTAKE  // error: the_left_of_the_pipe_is_no_sender
    ex::sync_wait(1 | ex::then(twice));
#else
    ex::sync_wait(ex::just(1) | ex::then(twice));
#endif
}

// case: pipe_from_a_function
void pipe_from_a_function() {
#ifdef MISTAKE  // error: a_function_is_not_a_sender_so_call_it
    ex::sync_wait(int_or_double | ex::into_variant);
#else
    ex::sync_wait(int_or_double() | ex::into_variant);
#endif
}

// case: pipe_copies_its_sender
void pipe_copies_its_sender() {
    auto owner = ex::just(std::make_unique<int>());
#ifdef MISTAKE  // error: the_argument_cannot_be_copied_use_std_move
    ex::sync_wait(owner | ex::into_variant);
#else
    ex::sync_wait(std::move(owner) | ex::into_variant);
#endif
}

// case: pipe_into_a_function
void pipe_into_a_function() {
#ifdef MISTAKE  // error: the_right_side_of_the_pipe_must_be_an_adaptor
    ex::sync_wait(ex::just(1) | twice);
#else
    ex::sync_wait(ex::just(1) | ex::then(twice));
#endif
}

// case: pipe_into_a_scheduler
void pipe_into_a_scheduler(ex::run_loop::scheduler_type cpu) {
#ifdef MISTAKE  // error: the_right_side_of_the_pipe_must_be_an_adaptor
    ex::sync_wait(ex::schedule(cpu) | cpu);
#else
    ex::sync_wait(ex::schedule(cpu) | ex::continues_on(cpu));
#endif
}

// case: pipe_into_sync_wait
void pipe_into_sync_wait() {
#ifdef MISTAKE  // error: the_right_side_of_the_pipe_must_be_an_adaptor
    ex::just(1) | ex::sync_wait;
#else
    ex::sync_wait(ex::just(1));
#endif
}

// case: adaptor_called_on_a_value
void adaptor_called_on_a_value() {
#ifdef MISTAKE  // error: expected_one_sender
    ex::sync_wait(ex::then(twice)(1));
#else
    ex::sync_wait(ex::then(twice)(ex::just(1)));
#endif
}

// case: schedule_a_context
void schedule_a_context(ex::thread_pool& pool) {
#ifdef MISTAKE  // error: a_context_is_not_a_scheduler_so_pass_its_get_scheduler
    ex::sync_wait(ex::schedule(pool));
#else
    ex::sync_wait(ex::schedule(pool.get_scheduler()));
#endif
}

// case: schedule_with_a_function
void schedule_with_a_function(ex::run_loop::scheduler_type cpu) {
#ifdef MISTAKE  // error: expected_a_scheduler_as_in_pool_get_scheduler
    ex::sync_wait(ex::schedule(cpu, nothing));
#else
    ex::sync_wait(ex::schedule(cpu) | ex::then(nothing));
#endif
}

// case: starts_on_arguments_swapped
void starts_on_arguments_swapped(ex::run_loop::scheduler_type cpu) {
#ifdef MISTAKE  // error: expected_a_scheduler_and_then_a_sender
    ex::sync_wait(ex::starts_on(ex::just(), cpu));
#else
    ex::sync_wait(ex::starts_on(cpu, ex::just()));
#endif
}

// case: starts_on_in_a_pipe
void starts_on_in_a_pipe(ex::run_loop::scheduler_type cpu) {
#ifdef MISTAKE  // error: expected_a_scheduler_and_then_a_sender
    ex::sync_wait(ex::just() | ex::starts_on(cpu));
#else
    ex::sync_wait(ex::just() | ex::continues_on(cpu));
#endif
}

// case: continues_on_a_context
void continues_on_a_context(ex::thread_pool& pool) {
#ifdef MISTAKE  // error: a_context_is_not_a_scheduler_so_pass_its_get_scheduler
    ex::sync_wait(ex::just() | ex::continues_on(pool));
#else
    ex::sync_wait(ex::just() | ex::continues_on(pool.get_scheduler()));
#endif
}

// case: continues_on_arguments_swapped
void continues_on_arguments_swapped(ex::run_loop::scheduler_type cpu) {
#ifdef MISTAKE  // error: expected_a_sender_and_then_a_scheduler
    ex::sync_wait(ex::continues_on(cpu, ex::just()));
#else
    ex::sync_wait(ex::continues_on(ex::just(), cpu));
#endif
}

// case: continues_on_cannot_copy
void continues_on_cannot_copy(ex::run_loop::scheduler_type cpu) {
    ex::immovable fixed;
#ifdef MISTAKE  // error: it_must_keep_a_copy_of_this_result
    ex::sync_wait(ex::just() | ex::then([&]() -> ex::immovable& { return fixed; }) | ex::continues_on(cpu));
#else
    ex::sync_wait(ex::just(&fixed) | ex::continues_on(cpu));
#endif
}

// case: on_arguments_swapped
void on_arguments_swapped(ex::run_loop::scheduler_type cpu) {
#ifdef MISTAKE  // error: expected_a_scheduler_and_a_sender_or_else
    ex::sync_wait(ex::on(ex::just(), cpu));
#else
    ex::sync_wait(ex::on(cpu, ex::just()));
#endif
}

// case: on_step_wrong_parameter
void on_step_wrong_parameter(ex::run_loop::scheduler_type cpu) {
#ifdef MISTAKE  // error: ex::then_t, ex::why::the_function_cannot_be_called
    ex::sync_wait(ex::just() | ex::on(cpu, ex::then(twice)));
#else
    ex::sync_wait(ex::just(1) | ex::on(cpu, ex::then(twice)));
#endif
}

// case: bulk_lacks_the_values
void bulk_lacks_the_values() {
#ifdef MISTAKE  // error: the_function_must_take_an_index
    ex::sync_wait(ex::just(0.5) | ex::bulk(ex::par, 8, [](int) {}));
#else
    ex::sync_wait(ex::just(0.5) | ex::bulk(ex::par, 8, [](int, double) {}));
#endif
}

// case: bulk_lacks_a_policy
void bulk_lacks_a_policy() {
#ifdef MISTAKE  // error: expected_a_sender_a_policy_an_integer_count
    ex::sync_wait(ex::just() | ex::bulk(8, twice));
#else
    ex::sync_wait(ex::just() | ex::bulk(ex::seq, 8, twice));
#endif
}

// case: bulk_chunked_takes_one_index
void bulk_chunked_takes_one_index() {
#ifdef MISTAKE  // error: the_function_must_take_begin_and_end
    ex::sync_wait(ex::just() | ex::bulk_chunked(ex::par, 8, twice));
#else
    ex::sync_wait(ex::just() | ex::bulk_unchunked(ex::par, 8, twice));
#endif
}

// case: when_all_of_a_value
void when_all_of_a_value() {
#ifdef MISTAKE  // error: expected_one_or_more_senders
    ex::sync_wait(ex::when_all(ex::just(1), 2));
#else
    ex::sync_wait(ex::when_all(ex::just(1), ex::just(2)));
#endif
}

// case: when_all_of_several_kinds
void when_all_of_several_kinds() {
#ifdef MISTAKE  // error: did_you_mean_when_all_with_variant
    ex::sync_wait(ex::when_all(int_or_double()));
#else
    ex::sync_wait(ex::when_all_with_variant(int_or_double()));
#endif
}

// case: into_variant_called
void into_variant_called() {
#ifdef MISTAKE  // error: ex::into_variant_t, ex::why::expected_one_sender
    ex::sync_wait(ex::into_variant(1));
#else
    ex::sync_wait(ex::into_variant(ex::just(1)));
#endif
}

// case: stopped_as_optional_of_nothing
void stopped_as_optional_of_nothing() {
#ifdef MISTAKE  // error: the_sender_must_send_a_value_and_of_one_kind_only
    ex::sync_wait(ex::just() | ex::stopped_as_optional);
#else
    ex::sync_wait(ex::just(1) | ex::stopped_as_optional);
#endif
}

// case: stopped_as_error_lacks_the_error
void stopped_as_error_lacks_the_error() {
#ifdef MISTAKE  // error: expected_a_sender_and_then_an_error
    ex::sync_wait(ex::just() | ex::stopped_as_error());
#else
    ex::sync_wait(ex::just() | ex::stopped_as_error(1));
#endif
}

// case: write_env_lacks_prop
void write_env_lacks_prop(ex::run_loop::scheduler_type cpu) {
#ifdef MISTAKE  // error: expected_a_sender_and_then_an_environment
    ex::sync_wait(ex::just() | ex::write_env(ex::get_scheduler, cpu));
#else
    ex::sync_wait(ex::just() | ex::write_env(ex::prop{ex::get_scheduler, cpu}));
#endif
}

// case: read_env_lacks_a_query
void read_env_lacks_a_query() {
#ifdef MISTAKE  // error: expected_a_query_such_as_get_stop_token
    ex::sync_wait(ex::read_env());
#else
    ex::sync_wait(ex::read_env(ex::get_stop_token));
#endif
}

// case: read_env_is_not_answered
void read_env_is_not_answered() {
#ifdef MISTAKE  // error: the_environment_does_not_answer_this_query
    ex::sync_wait(ex::read_env(ex::get_allocator));
#else
    ex::sync_wait(ex::read_env(ex::get_scheduler));
#endif
}

// case: sync_wait_for_several_kinds
void sync_wait_for_several_kinds() {
#ifdef MISTAKE  // error: use_sync_wait_with_variant
    ex::sync_wait(int_or_double());
#else
    ex::sync_wait_with_variant(int_or_double());
#endif
}

// case: sync_wait_for_no_value
void sync_wait_for_no_value() {
#ifdef MISTAKE  // error: the_sender_never_sends_a_value
    ex::sync_wait(ex::just_stopped());
#else
    ex::sync_wait(ex::just_stopped() | ex::upon_stopped(nothing));
#endif
}

// case: sync_wait_copies_its_sender
void sync_wait_copies_its_sender() {
    auto owner = ex::just(std::make_unique<int>());
#ifdef MISTAKE  // error: the_argument_cannot_be_copied_use_std_move
    ex::sync_wait(owner);
#else
    ex::sync_wait(std::move(owner));
#endif
}

// case: sync_wait_for_an_adaptor
void sync_wait_for_an_adaptor() {
#ifdef MISTAKE  // error: an_adaptor_is_not_a_sender
    ex::sync_wait(ex::then(nothing));
#else
    ex::sync_wait(ex::just() | ex::then(nothing));
#endif
}

// case: sync_wait_for_two
void sync_wait_for_two() {
#ifdef MISTAKE  // error: expected_a_sender_and_perhaps_a_stop_token
    ex::sync_wait(ex::just(1), ex::just(2));
#else
    ex::sync_wait(ex::when_all(ex::just(1), ex::just(2)));
#endif
}

// case: sync_wait_given_a_stop_source
void sync_wait_given_a_stop_source() {
    const ex::inplace_stop_source source;
#ifdef MISTAKE  // error: this_is_not_a_token_so_pass_its_get_token
    ex::sync_wait(ex::just(), source);
#else
    ex::sync_wait(ex::just(), source.get_token());
#endif
}

// case: adaptor_of_ones_own
void adaptor_of_ones_own() {
    struct only_for_nothing : ex::sender_adaptor_closure<only_for_nothing> {
        auto operator()(decltype(ex::just()) sender) const { return sender; }
    };
#ifdef MISTAKE  // error: this_adaptor_cannot_be_applied
    ex::sync_wait(ex::just(1) | only_for_nothing{});
#else
    ex::sync_wait(ex::just() | only_for_nothing{});
#endif
}
