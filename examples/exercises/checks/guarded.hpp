// Memory that cannot be touched once its object has been destroyed.
#pragma once

#include <csignal>
#include <cstddef>
#include <new>

#include "check.hpp"

#if __has_include(<sys/mman.h>)
#include <sys/mman.h>
#endif

namespace check {

#if __has_include(<sys/mman.h>)

inline void* reserve(std::size_t size) {
    const auto report = [](int) { fail("it used an object after that was destroyed, or a bad pointer"); };
    (void)std::signal(SIGSEGV, report);
    (void)std::signal(SIGBUS, report);
    void* pages = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) throw std::bad_alloc();
    return pages;
}

inline void forbid(void* pages, std::size_t size) { ::mprotect(pages, size, PROT_NONE); }

#else

inline void* reserve(std::size_t size) { return ::operator new(size); }
inline void forbid(void* memory, std::size_t /*size*/) { ::operator delete(memory); }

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
