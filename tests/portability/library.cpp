#include "library.hpp"

ex::parallel_scheduler library::parallel_scheduler() { return ex::get_parallel_scheduler(); }

ex::task_scheduler library::erase(pool_scheduler scheduler) { return ex::task_scheduler{scheduler}; }

bool library::recognises(const ex::task_scheduler& here, const ex::task_scheduler& parallel) {
    return here == ex::inline_scheduler{} && parallel == ex::get_parallel_scheduler();
}

int library::wait_for_job(pool_scheduler scheduler) {
    return std::get<0>(ex::sync_wait(ex::starts_on(scheduler, ex::just(7))).value());
}

ex::task<int> library::descend(int depth, ex::task<int> (*next)(int)) {
    if (depth == 0) co_return 0;
    co_return 1 + co_await next(depth - 1);
}
