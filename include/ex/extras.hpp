// What a real program needs beyond <ex/execution.hpp>: task-local values, shared results, locks, generators,
// more stream algorithms, blocking calls and parallel algorithms. None of it is in the standard.
//
// Each part has its own header, for a program that wants only that.
#pragma once

#include <ex/execution.hpp>

#include <ex/contexts/strand.hpp>
#include <ex/coroutines/task_local.hpp>
#include <ex/flow/as_result.hpp>
#include <ex/flow/check_stop.hpp>
#include <ex/flow/until_stopped.hpp>
#include <ex/flow/when_any_range.hpp>
#include <ex/interop/blocking.hpp>
#include <ex/parallel/find_if.hpp>
#include <ex/parallel/inclusive_scan.hpp>
#include <ex/parallel/parallel_for.hpp>
#include <ex/parallel/reduce.hpp>
#include <ex/parallel/sort.hpp>
#include <ex/streams/batch.hpp>
#include <ex/streams/collect.hpp>
#include <ex/streams/concurrent_transform.hpp>
#include <ex/streams/generator.hpp>
#include <ex/streams/merge.hpp>
#include <ex/sync/broadcast.hpp>
#include <ex/sync/event.hpp>
#include <ex/sync/holding.hpp>
#include <ex/sync/mutex.hpp>
#include <ex/sync/oneshot.hpp>
#include <ex/sync/rate_limiter.hpp>
#include <ex/sync/share.hpp>
#include <ex/sync/shared_mutex.hpp>
#include <ex/sync/watch.hpp>
