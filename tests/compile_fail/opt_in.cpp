// Mistakes with the headers that are not in the umbrella.
#include <exception>
#include <memory>
#include <utility>

#include <ex/execution.hpp>

// case: as_future_of_a_function
#include <ex/future.hpp>  // NOLINT: each case is also compiled alone
void as_future_of_a_function() {
#ifdef MISTAKE  // error: ex::as_future_t, ex::why::expected_a_sender
    ex::as_future([] {}).get();
#else
    ex::as_future(ex::just()).get();
#endif
}

// case: as_future_of_several_kinds
#include <ex/future.hpp>  // NOLINT: each case is also compiled alone
void as_future_of_several_kinds() {
    auto work = ex::just() | ex::then([] {}) | ex::upon_error([](const std::exception_ptr&) { return 1; });
#ifdef MISTAKE  // error: or_use_into_variant
    ex::as_future(work).get();
#else
    (void)ex::as_future(ex::into_variant(work)).get();
#endif
}

// case: run_copies_its_sender
#include <ex/testing.hpp>  // NOLINT: each case is also compiled alone
void run_copies_its_sender() {
    auto work = ex::just(std::make_unique<int>());
#ifdef MISTAKE  // error: the_argument_cannot_be_copied_use_std_move
    ex::test_context().run(work);
#else
    ex::test_context().run(std::move(work));
#endif
}

// case: explore_lacks_the_context
#include <ex/testing.hpp>  // NOLINT: each case is also compiled alone
void explore_lacks_the_context() {
#ifdef MISTAKE  // error: takes_a_test_context_by_reference
    (void)ex::explore([](int) {});
#else
    (void)ex::explore([](ex::test_context&) {});
#endif
}

// case: named_with_a_number
#include <ex/inspect.hpp>  // NOLINT: each case is also compiled alone
void named_with_a_number() {
#ifdef MISTAKE  // error: expected_a_sender_and_then_a_name
    ex::sync_wait(ex::just() | ex::named(1));
#else
    ex::sync_wait(ex::just() | ex::named("one"));
#endif
}

// case: traced_with_a_pointer
#include <ex/inspect.hpp>  // NOLINT: each case is also compiled alone
void traced_with_a_pointer() {
    ex::trace trace;
#ifdef MISTAKE  // error: expected_a_sender_and_then_a_trace
    ex::sync_wait(ex::just() | ex::traced(&trace));
#else
    ex::sync_wait(ex::just() | ex::traced(trace));
#endif
}

// case: describe_an_adaptor
#include <ex/inspect.hpp>  // NOLINT: each case is also compiled alone
void describe_an_adaptor() {
#ifdef MISTAKE  // error: expected_one_sender
    (void)ex::describe(ex::then([] {}));
#else
    (void)ex::describe(ex::just() | ex::then([] {}));
#endif
}

// case: run_a_broken_sender
#include <ex/testing.hpp>  // NOLINT: each case is also compiled alone
struct run_a_broken_sender_sender {
    using sender_concept = ex::sender_tag;
    using completion_signatures = ex::completion_signatures<ex::set_value_t()>;
    template <class Receiver>
    auto connect(Receiver receiver) const {
#ifdef MISTAKE  // error: an_operation_needs_a_public_operation_state_concept
        return receiver;
#else
        return ex::connect(ex::just(), std::move(receiver));
#endif
    }
};
void run_a_broken_sender() { ex::test_context().run(ex::when_all(run_a_broken_sender_sender{})); }
