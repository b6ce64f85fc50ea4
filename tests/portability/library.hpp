// What crosses the boundary of the shared library.
#pragma once

#include <ex/execution.hpp>

#ifdef _WIN32
#define EXPORTED __declspec(dllexport)
#else
#define EXPORTED __attribute__((visibility("default")))
#endif

using pool_scheduler = decltype(std::declval<ex::thread_pool&>().get_scheduler());

namespace library {

EXPORTED ex::parallel_scheduler parallel_scheduler();
EXPORTED ex::task_scheduler erase(pool_scheduler scheduler);
EXPORTED bool recognises(const ex::task_scheduler& here, const ex::task_scheduler& parallel);
EXPORTED int wait_for_job(pool_scheduler scheduler);
EXPORTED ex::task<int> descend(int depth, ex::task<int> (*next)(int));

}  // namespace library

ex::parallel_scheduler parallel_scheduler_of_second_unit();
