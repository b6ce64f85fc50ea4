// Seeing what senders are made of and what they do: describe, named, trace. Opt-in, and beyond the standard.
#pragma once

#include <ex/execution.hpp>
#include <ex/inspect/describe.hpp>
#include <ex/inspect/named.hpp>
#include <ex/inspect/trace.hpp>
