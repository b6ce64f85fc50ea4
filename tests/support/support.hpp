// Everything that the tests share, but for replace_new.hpp.
#pragma once

#include <ex/execution.hpp>

#include "support/allocations.hpp"
#include "support/catch.hpp"
#include "support/describe.hpp"
#include "support/failures.hpp"
#include "support/manual_scheduler.hpp"
#include "support/operation.hpp"
#include "support/platform.hpp"
#include "support/queries.hpp"
#include "support/scripted.hpp"
#include "support/signatures.hpp"
#include "support/threads.hpp"
#include "support/values.hpp"
