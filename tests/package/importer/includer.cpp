#include <ex/execution.hpp>

ex::task<int> made_with_headers(ex::thread_pool::scheduler_type workers) {
    co_return workers.running_in_this_thread() ? 6 : 0;
}
