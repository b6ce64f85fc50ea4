// When the system refuses a thread. Linux only: a limit on address space leaves no room for more stacks.
#include <ex/execution.hpp>

#include <sys/resource.h>
#include <unistd.h>

#include <chrono>
#include <fstream>
#include <string>
#include <system_error>
#include <thread>

#include "support/expect.hpp"
#include "support/threads.hpp"

namespace {

long status_of(const std::string& field) {
    std::ifstream status{"/proc/self/status"};
    long value = 0;
    for (std::string word; status >> word;) {
        if (word == field) status >> value;
    }
    return value;
}

void allow_more_memory(rlim_t megabytes) {
    rlimit limit{};
    getrlimit(RLIMIT_AS, &limit);
    limit.rlim_cur = (static_cast<rlim_t>(status_of("VmSize:")) + (megabytes * 1024)) * 1024;
    test::expect(setrlimit(RLIMIT_AS, &limit) == 0, "the limit can be set");
}

}  // namespace

int main() {
    allow_more_memory(200);
    bool threw = false;
    try {
        const ex::thread_pool too_large{60'000};
    } catch (const std::system_error&) {
        threw = true;
    } catch (const std::bad_alloc&) {
        threw = true;
    }
    test::expect(threw, "the constructor throws");
    test::expect(test::eventually([] { return status_of("Threads:") == 1; }), "it leaves no thread behind");

    ex::thread_pool pool{2};
    test::expect(ex::sync_wait(ex::starts_on(pool.get_scheduler(), ex::just(1))) == std::tuple{1},
                 "a smaller pool works");
}
