// Tools for testing asynchronous code without threads or real time: test_context, explore, checked.
// Opt-in, and beyond the standard.
#pragma once

#include <ex/execution.hpp>
#include <ex/inspect/named.hpp>
#include <ex/testing/checked.hpp>
#include <ex/testing/explore.hpp>
#include <ex/testing/test_context.hpp>
