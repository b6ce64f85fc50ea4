#ifdef USES_SINGLE_HEADER
#include "ex.hpp"
#else
#include <ex/execution.hpp>
#endif

int main() {
    ex::thread_pool pool{2};
    auto [answer] =
        ex::sync_wait(ex::schedule(pool.get_scheduler()) | ex::then([] { return 6 * 7; })).value();
    return answer == 42 ? 0 : 1;
}
