// A shared library that leaves threads behind, for unloading.cpp.
#include <ex/execution.hpp>
#include <ex/interop/blocking.hpp>
#include <ex/interrupt.hpp>

#include <chrono>

static ex::task<> nothing() { co_return; }

extern "C" {

[[gnu::visibility("default")]] void use_own_pool() {
    ex::thread_pool pool{2};
    ex::sync_wait(ex::starts_on(pool.get_scheduler(), nothing()));
}

[[gnu::visibility("default")]] void use_default_pool() {
    ex::sync_wait(ex::schedule(ex::get_parallel_scheduler()));
}

[[gnu::visibility("default")]] void use_timer_thread() {
    ex::thread_pool pool{1};
    ex::sync_wait(
        ex::starts_on(pool.get_scheduler(), ex::just() | ex::timeout(std::chrono::milliseconds(5))));
}

[[gnu::visibility("default")]] void use_blocking() {
    ex::sync_wait(ex::blocking([] {}));
}

[[gnu::visibility("default")]] void use_interrupt_token() { (void)ex::interrupt_token(); }
}
