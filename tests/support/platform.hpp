// What the tests need that each compiler spells in its own way.
#pragma once

#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <exception>

#ifdef _MSC_VER
#include <intrin.h>
#define EX_TEST_NOINLINE __declspec(noinline)
#else
#define EX_TEST_NOINLINE [[gnu::noinline]]
#endif

namespace test {

/// A number that is the same for two calls only if they are equally deep in the stack. The address of a
/// local would not do, since AddressSanitizer keeps locals elsewhere.
EX_TEST_NOINLINE inline std::uintptr_t stack_position() noexcept {
#ifdef _MSC_VER
    return reinterpret_cast<std::uintptr_t>(_AddressOfReturnAddress());
#else
    return reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
#endif
}

/// Has std::terminate call `handler`, on every thread.
inline void on_terminate(std::terminate_handler handler) noexcept {
    std::set_terminate(handler);
#ifdef _MSC_VER
    // Each thread has a handler of its own there, and one that has none aborts.
    static std::terminate_handler for_other_threads = nullptr;
    for_other_threads = handler;
    _set_abort_behavior(0, _WRITE_ABORT_MSG | _CALL_REPORTFAULT);
    std::signal(SIGABRT, [](int) { for_other_threads(); });
#endif
}

}  // namespace test
