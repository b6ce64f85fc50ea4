// The kit: the parts from which the library's algorithms and schedulers are built, for building your own.
//
// docs/extending.md shows how to use them, and docs/reference/kit.md lists them.
#pragma once

#include <ex/kit/algorithm.hpp>
#include <ex/kit/arrival_notice.hpp>
#include <ex/kit/attributes.hpp>
#include <ex/kit/blocking_wait.hpp>
#include <ex/kit/cancellable_call.hpp>
#include <ex/kit/child_env.hpp>
#include <ex/kit/child_receiver.hpp>
#include <ex/kit/children.hpp>
#include <ex/kit/consumer.hpp>
#include <ex/kit/end_of_use.hpp>
#include <ex/kit/first_failure.hpp>
#include <ex/kit/intercepting_operation.hpp>
#include <ex/kit/join.hpp>
#include <ex/kit/mailbox.hpp>
#include <ex/kit/operation_base.hpp>
#include <ex/kit/queue_scheduler.hpp>
#include <ex/kit/returning_receiver.hpp>
#include <ex/kit/sender_base.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/stored_completion.hpp>
#include <ex/kit/timer_queue.hpp>
#include <ex/kit/user_code.hpp>
#include <ex/kit/wait_token.hpp>
#include <ex/kit/waiting_line.hpp>
#include <ex/kit/waiting_sender.hpp>
#include <ex/sync/release_permits.hpp>
