// flags: -D_GLIBCXX_USE_TBB_PAR_BACKEND=0
// bulk takes the policies of <execution>, which only the user includes.
#include <ex/execution.hpp>

#include <cassert>
#include <execution>
#include <thread>
#include <vector>

#include "support/threads.hpp"

#ifdef __cpp_lib_execution
int main() {
    ex::thread_pool pool{2};
    const auto on_pool = ex::schedule(pool.get_scheduler());

    test::meeting both{2};
    ex::sync_wait(on_pool | ex::bulk_unchunked(std::execution::par, 2, [&](int) { both.attend(); }));
    assert(both.took_place());

    std::vector<int> order;
    ex::sync_wait(on_pool | ex::bulk(std::execution::seq, 3, [&](int index) { order.push_back(index); }));
    assert((order == std::vector{0, 1, 2}));

    static_assert(ex::is_execution_policy_v<std::execution::parallel_unsequenced_policy>);
    static_assert(!ex::is_execution_policy_v<std::thread>);
}
#else
int main() {}  // This standard library has no policies.
#endif
