// Adaptors that are written outside the library, on the kit alone.
#include "../../examples/extending/tap.hpp"
#include "copied/then.hpp"
#include "support/contract.hpp"

CONTRACT("a copy of then", copied::then(in.first(), in.function()))
CONTRACT("the example tap", tap(in.first(), in.function()))
