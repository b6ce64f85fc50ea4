// Tools for testing asynchronous code without threads or real time. Opt-in, and beyond the standard.
#pragma once

#include <ex/execution.hpp>
#include <ex/testing/test_context.hpp>
