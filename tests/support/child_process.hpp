// Running part of a test in a process of its own. POSIX only.
#pragma once

#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>

#include "support/expect.hpp"

namespace test {

/// The child's exit status, or minus the signal that killed it. One that hangs is killed by SIGALRM.
template <class Body>
int in_a_child(Body body) {
    const pid_t child = ::fork();
    if (child == 0) {
        ::alarm(60);
        body();
        std::_Exit(0);
    }
    int status = 0;
    expect(::waitpid(child, &status, 0) == child, "a child can be made and waited for");
    return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

}  // namespace test
