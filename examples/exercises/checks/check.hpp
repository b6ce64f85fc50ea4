// How every check reports.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <exception>
#include <string>

namespace check {

[[noreturn]] inline void fail(const char* complaint) {
    (void)std::fprintf(stderr, "wrong: %s\n", complaint);
    std::_Exit(1);
}

inline void expect(bool holds, const std::string& complaint) {
    if (!holds) fail(complaint.c_str());
}

/// Names the rule that the next lines check, so that a hang or a crash shows which it was.
inline void rule(const char* text) {
    std::set_terminate([] {
        fail(std::current_exception() ? "an exception was not caught" : "the program was terminated");
    });
    (void)std::fprintf(stderr, "checking: %s\n", text);
}

/// "error oops" for an exception whose what() is that, and "error 7" for a thrown int.
inline std::string text_of(const std::exception_ptr& error) {
    expect(error != nullptr, "the error is a null exception_ptr");
    try {
        std::rethrow_exception(error);
    } catch (const std::exception& thrown) {
        return std::string("error ") + thrown.what();
    } catch (int number) {
        return std::string("error ") + std::to_string(number);
    }
}

inline void expect_result(const std::string& got, const std::string& wanted) {
    expect(got == wanted, std::string("the result should be [") + wanted + "], and was [" + got + "]");
}

}  // namespace check
