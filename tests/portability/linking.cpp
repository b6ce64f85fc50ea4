// A process has one parallel scheduler and one idea of which thread is a worker, in however many pieces it is
// linked.
#include "library.hpp"
#include "support/expect.hpp"

namespace {

ex::task<int> descend(int depth) { co_return co_await library::descend(depth, descend); }

}  // namespace

int main() {
    test::expect(ex::get_parallel_scheduler() == parallel_scheduler_of_second_unit(),
                 "two units share the parallel scheduler");
    test::expect(ex::get_parallel_scheduler() == library::parallel_scheduler(), "and so does the library");

    ex::thread_pool pool{1};
    const pool_scheduler worker = pool.get_scheduler();
    test::expect(library::erase(worker) == worker && library::erase(worker) == ex::task_scheduler{worker},
                 "a scheduler erased in the library is recognised here");
    test::expect(library::recognises(ex::task_scheduler{ex::inline_scheduler{}},
                                     ex::task_scheduler{ex::get_parallel_scheduler()}),
                 "and the other way round");
    test::expect(ex::sync_wait(ex::just(worker) | ex::continues_on(worker) |
                               ex::then(library::wait_for_job)) == std::tuple{7},
                 "the library's sync_wait knows that it is on the only worker");
    test::expect(ex::sync_wait(descend(50'000)) == std::tuple{50'000},
                 "tasks nest across the boundary on a flat stack");
}
