// ex: senders and receivers. This is the one header that a program needs.
//
// Opt-in, because they cost more to compile or need more: extras.hpp, testing.hpp, inspect.hpp,
// interrupt.hpp, future.hpp, asio.hpp.
#pragma once

// These report mistakes. They come first, so that a compiler's "included from" lines are few.
// clang-format off
#include <ex/core/errors/mistake.hpp>
#include <ex/core/env.hpp>
#include <ex/core/completions.hpp>
#include <ex/core/operation_state.hpp>
#include <ex/core/get_env.hpp>
#include <ex/core/pipe.hpp>
#include <ex/kit/algorithm.hpp>
// clang-format on

#include <ex/algorithms/affine.hpp>
#include <ex/algorithms/bulk.hpp>
#include <ex/algorithms/continues_on.hpp>
#include <ex/algorithms/execution_policy.hpp>
#include <ex/algorithms/into_variant.hpp>
#include <ex/algorithms/just.hpp>
#include <ex/algorithms/let.hpp>
#include <ex/algorithms/on.hpp>
#include <ex/algorithms/read_env.hpp>
#include <ex/algorithms/schedule_from.hpp>
#include <ex/algorithms/starts_on.hpp>
#include <ex/algorithms/stopped_as_error.hpp>
#include <ex/algorithms/stopped_as_optional.hpp>
#include <ex/algorithms/then.hpp>
#include <ex/algorithms/upon.hpp>
#include <ex/algorithms/when_all.hpp>
#include <ex/algorithms/when_all_with_variant.hpp>
#include <ex/algorithms/write_env.hpp>
#include <ex/contexts/backend/parallel_scheduler.hpp>
#include <ex/contexts/erased/any_scheduler.hpp>
#include <ex/contexts/run_loop.hpp>
#include <ex/contexts/thread_pool.hpp>
#include <ex/core/inline_scheduler.hpp>
#include <ex/coroutines/as_awaitable.hpp>
#include <ex/coroutines/task.hpp>
#include <ex/coroutines/with_awaitable_senders.hpp>
#include <ex/flow/finally.hpp>
#include <ex/flow/repeat.hpp>
#include <ex/flow/retry.hpp>
#include <ex/flow/stop_when.hpp>
#include <ex/flow/when_all_range.hpp>
#include <ex/flow/when_any.hpp>
#include <ex/interop/any_sender.hpp>
#include <ex/interop/from_callback.hpp>
#include <ex/scopes/associate.hpp>
#include <ex/scopes/counting_scope.hpp>
#include <ex/scopes/spawn.hpp>
#include <ex/scopes/spawn_future.hpp>
#include <ex/scopes/with_scope.hpp>
#include <ex/streams/filter.hpp>
#include <ex/streams/for_each.hpp>
#include <ex/streams/from_range.hpp>
#include <ex/streams/transform.hpp>
#include <ex/sync/channel.hpp>
#include <ex/sync/semaphore.hpp>
#include <ex/sync_wait.hpp>
#include <ex/time/interval.hpp>
#include <ex/time/sleep.hpp>
#include <ex/time/timeout.hpp>
