// What depends on the compiler or the processor, and the macros for that. Those that depend on the operating
// system, or on the flavour of Asio, are in the files that need them.
#pragma once

#include <cstddef>

#if defined(__cpp_exceptions) || defined(_CPPUNWIND)
#define EX_HAS_EXCEPTIONS 1
#else
#define EX_HAS_EXCEPTIONS 0
#endif

// Marks state of which a process must have one copy, even if its shared libraries hide their symbols.
// A template has one copy only if its arguments are marked too.
#if defined(__GNUC__) && !defined(_WIN32)
#define EX_PROCESS_WIDE __attribute__((visibility("default")))
#else
#define EX_PROCESS_WIDE
#endif

// EX_INLINE is for a function that only forwards, which would cost a debug build as much to compile as a real
// one, and a call at run time. EX_COLD keeps the rare half of a function out of line, which is what lets the
// common half be inlined.
#if defined(__clang__) && defined(__GNUC__)
#define EX_INLINE __attribute__((always_inline)) inline
#define EX_COLD __attribute__((noinline, cold))
#elif defined(__GNUC__)
#define EX_INLINE __attribute__((always_inline)) inline
#define EX_COLD __attribute__((noinline))  // given `cold`, g++ 12 treats the common half as rare too
#else
#define EX_INLINE inline
#define EX_COLD
#endif

// For a function that is not rare, but that g++ warns falsely about once it is inlined.
#if defined(__GNUC__) && !defined(__clang__)
#define EX_NOINLINE __attribute__((noinline))
#else
#define EX_NOINLINE
#endif

// g++ misjudges hot paths inside a coroutine. A debug build compiles faster with one copy of these.
#ifdef __OPTIMIZE__
#define EX_HOT EX_INLINE
#else
#define EX_HOT inline
#endif

#ifdef __GNUC__
#define EX_FUNCTION_SIGNATURE __PRETTY_FUNCTION__
#else
#define EX_FUNCTION_SIGNATURE __FUNCSIG__
#endif

// Before version 19, clang miscompiles nested braces around an empty member with this attribute. Microsoft's
// ABI does not have it.
#if defined(_MSC_VER) || (defined(__clang__) && __clang_major__ < 19)
#define EX_NO_UNIQUE_ADDRESS
#else
#define EX_NO_UNIQUE_ADDRESS [[no_unique_address]]
#endif

// For an await_suspend that runs other work. Before version 19, clang can put the locals of one that it
// inlines in the coroutine's frame, which that work may destroy before they are read.
#if defined(__clang__) && __clang_major__ < 19
#define EX_SUSPEND __attribute__((noinline))
#else
#define EX_SUSPEND EX_INLINE
#endif

// For a hot function that a coroutine calls, where g++ inlines next to nothing by itself: this inlines all
// that the function calls, but for what is EX_COLD. It can stand in place of EX_SUSPEND. The model
// checker's atomics are far too large for that.
#if defined(__GNUC__) && !defined(__clang__) && defined(__OPTIMIZE__) && !defined(EX_SYNC_HEADER)
#define EX_FLAT __attribute__((flatten))
#else
#define EX_FLAT EX_SUSPEND
#endif

// For a function from whose address the debugger learns a type: that of its variable `self`. g++ would
// otherwise merge it with others that have the same instructions.
#if defined(__GNUC__) && !defined(__clang__)
#define EX_NAMES_A_TYPE __attribute__((no_icf))
#else
#define EX_NAMES_A_TYPE
#endif

#if defined(__SANITIZE_ADDRESS__)
#define EX_HAS_ADDRESS_SANITIZER 1
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define EX_HAS_ADDRESS_SANITIZER 1
#endif
#endif

namespace ex::detail {

#ifdef EX_HAS_ADDRESS_SANITIZER
inline constexpr bool under_address_sanitizer = true;
#else
inline constexpr bool under_address_sanitizer = false;
#endif

/// MinGW's g++ frees a thread's thread_local variables before it runs their destructors.
#if defined(__MINGW32__) && !defined(__clang__)
inline constexpr bool can_clean_up_at_thread_exit = false;
#else
inline constexpr bool can_clean_up_at_thread_exit = true;
#endif

/// With Microsoft's ABI an exception_ptr holds a copy of what was thrown. If that has no copy constructor,
/// its bytes are copied, and then each copy is destroyed.
#ifdef _MSC_VER
inline constexpr bool exception_ptr_copies = true;
#else
inline constexpr bool exception_ptr_copies = false;
#endif

/// See core/late_call.hpp.
#ifdef __clang__
inline constexpr bool compiles_local_classes_early = true;
#else
inline constexpr bool compiles_local_classes_early = false;
#endif

/// Data that different threads write is kept this far apart. Processors fetch lines in pairs.
inline constexpr std::size_t cache_line = 128;

/// Tells the processor that this thread is spinning.
EX_INLINE void relax_processor() noexcept {
#if defined(__GNUC__) && (defined(__x86_64__) || defined(__i386__))
    __builtin_ia32_pause();
#elif defined(__GNUC__) && defined(__aarch64__)
    __asm__ __volatile__("isb");
#endif
}

/// Returns `pointer`, but keeps the compiler from fetching it together with its neighbour in one wide load.
/// If the two were written a moment ago, separately, such a load stalls until both have reached the cache.
inline void* loaded_alone(void* pointer) noexcept {
#ifdef __GNUC__
    __asm__("" : "+r"(pointer));
#endif
    return pointer;
}

}  // namespace ex::detail
