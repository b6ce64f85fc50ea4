// An adaptor that is written outside the library, on the kit, reports mistakes as the library's own do.
#include <string>

#include <ex/execution.hpp>

#include "copied/then.hpp"

// case: wrong_function
void wrong_function() {
#ifdef MISTAKE  // error: copied::then_t,
                // ex::why::the_function_cannot_be_called_with_what_the_sender_before_it_sends
    ex::sync_wait(ex::just(1) | copied::then([](const std::string&) {}));
#else
    ex::sync_wait(ex::just(1) | copied::then([](int) {}));
#endif
}

// case: wrong_function_after_a_dependent_sender
void wrong_function_after_a_dependent_sender() {
#ifdef MISTAKE  // error: copied::then_t,
                // ex::why::the_function_cannot_be_called_with_what_the_sender_before_it_sends
    ex::sync_wait(ex::read_env(ex::get_stop_token) | copied::then([](int) {}));
#else
    ex::sync_wait(ex::read_env(ex::get_stop_token) | copied::then([](auto) {}));
#endif
}

// case: arguments_swapped
void arguments_swapped() {
#ifdef MISTAKE  // error: expected_a_sender_and_then_a_function
    ex::sync_wait(copied::then([] {}, ex::just()));
#else
    ex::sync_wait(copied::then(ex::just(), [] {}));
#endif
}
