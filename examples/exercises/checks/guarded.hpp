// Memory that cannot be touched once its object has been destroyed.
#pragma once

#include <csignal>
#include <cstddef>
#include <new>

#include "check.hpp"

#ifdef _WIN32
#define WIN32_LEAN_AND_MEAN
#include <windows.h>
#else
#include <sys/mman.h>
#endif

namespace check {

inline void report_bad_access(int /*signal*/) {
    fail("it used an object after that was destroyed, or a bad pointer");
}

#ifdef _WIN32

inline void* reserve(std::size_t size) {
    (void)std::signal(SIGSEGV, report_bad_access);
    void* pages = ::VirtualAlloc(nullptr, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
    if (pages == nullptr) throw std::bad_alloc();
    return pages;
}

inline void forbid(void* pages, std::size_t size) { ::VirtualFree(pages, size, MEM_DECOMMIT); }

#else

inline void* reserve(std::size_t size) {
    (void)std::signal(SIGSEGV, report_bad_access);
    (void)std::signal(SIGBUS, report_bad_access);
    void* pages = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) throw std::bad_alloc();
    return pages;
}

inline void forbid(void* pages, std::size_t size) { ::mprotect(pages, size, PROT_NONE); }

#endif

/// Builds what `make()` returns, in pages of its own.
template <class Make>
auto* guarded(Make make) {
    return ::new (check::reserve(sizeof(make()))) auto(make());
}

template <class T>
void destroy(T* object) {
    object->~T();
    check::forbid(object, sizeof(T));
}

}  // namespace check
