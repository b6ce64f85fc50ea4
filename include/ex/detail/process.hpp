// What threads that outlive their creator must know about the process: whether it has forked, and that the
// code which they run stays loaded.
#pragma once

#include <atomic>

#include <ex/detail/config.hpp>
#include <ex/detail/thread_state.hpp>

#if defined(__unix__) || defined(__APPLE__)
#include <pthread.h>
#define EX_HAS_FORK 1
#endif

// Only code that is compiled like this can be in a shared library.
#if defined(EX_HAS_FORK) && defined(__PIC__) && !defined(__PIE__)
#include <dlfcn.h>
#define EX_MAY_BE_UNLOADED 1
#endif

namespace ex::detail {

struct EX_PROCESS_WIDE process {
    static inline std::atomic<unsigned> forks{0};
};

/// Differs from an earlier answer of begin_counting_forks() if this is a child of the process that got that.
inline unsigned fork_count() noexcept { return process::forks.load(std::memory_order_relaxed); }

#ifdef EX_HAS_FORK

/// Each shared library has a handler of its own, since unloading one takes its handler away.
__attribute__((visibility("hidden"))) inline unsigned begin_counting_forks() noexcept {
    static constinit std::atomic<bool> has_handler{false};
    const auto in_child = [] {
        process::forks.fetch_add(1, std::memory_order_relaxed);
        per_thread.worker = per_thread.blocking_worker = nullptr;
    };
    if (!has_handler.load() && ::pthread_atfork(nullptr, nullptr, in_child) == 0) has_handler.store(true);
    return detail::fork_count();
}

#else

inline unsigned begin_counting_forks() noexcept { return 0; }

#endif

/// The base of an object that has threads, which fork does not copy.
class EX_PROCESS_WIDE has_threads {
public:
    /// True in a process that was forked from the one that has the threads.
    [[nodiscard]] bool is_inherited() const noexcept { return forks_before_ != detail::fork_count(); }

    /// What to do with an inherited object, whose locks may be held for ever. Leak checkers can still reach
    /// it.
    void abandon() noexcept { abandoned_before_ = last_abandoned.exchange(this, std::memory_order_relaxed); }

private:
    static inline std::atomic<has_threads*> last_abandoned{nullptr};

    unsigned forks_before_ = detail::begin_counting_forks();
    has_threads* abandoned_before_ = nullptr;
};

/// For a lock of the whole process. After ensure(), fork waits until it is free, so the child never inherits
/// it from a thread that does not exist there.
template <void (*Lock)() noexcept, void (*Unlock)() noexcept>
struct EX_PROCESS_WIDE free_at_fork {
    static void ensure() noexcept {
#ifdef EX_HAS_FORK
        if (!has_handlers.load(std::memory_order_relaxed) && !has_handlers.exchange(true))
            (void)::pthread_atfork(Lock, Unlock, Unlock);
#endif
    }

    static inline std::atomic<bool> has_handlers{false};
};

#ifdef EX_MAY_BE_UNLOADED
#ifdef __ELF__
// Weak references, so that nobody has to link with libdl. A process without it unloads nothing.
static int find_library(const void*, Dl_info*) noexcept __attribute__((weakref("dladdr")));
static void* open_library(const char*, int) noexcept __attribute__((weakref("dlopen")));
#else
inline auto* const find_library = &::dladdr;
inline auto* const open_library = &::dlopen;
#endif

/// Has dlclose leave the shared library that holds `function` in memory. Call it for the code of a thread or
/// a signal handler that is never stopped.
template <class Function>
void keep_loaded(Function* function) noexcept {
    Dl_info library{};
    if (find_library == nullptr || open_library == nullptr) return;
    const void* address = reinterpret_cast<const void*>(function);  // NOLINT: as POSIX allows
    if (find_library(address, &library) == 0) return;
    (void)open_library(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

#else

template <class Function>
void keep_loaded(Function* /*function*/) noexcept {}

#endif

}  // namespace ex::detail
