// A check for programs that do without Catch2. It works with no exceptions, and under NDEBUG.
#pragma once

#include <cstdio>
#include <cstdlib>

namespace test {

inline void expect(bool holds, const char* what) noexcept {
    if (holds) return;
    std::fprintf(stderr, "not so: %s\n", what);
    std::_Exit(1);
}

}  // namespace test
