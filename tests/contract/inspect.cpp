// Watching and checking must change nothing about the work.
#include <ex/inspect.hpp>
#include <ex/testing.hpp>

#include "support/contract.hpp"

namespace {
namespace inspect_contract {

ex::trace trace{0};

// named and traced pass on even the queries that do not forward, so each has an adaptor that filters.
CONTRACT("named", ex::then(ex::named(in.first(), "name"), in.function()));
CONTRACT("traced", ex::traced(ex::when_all(ex::named(in.first(), "name"), in.second()), trace));
CONTRACT("checked", ex::checked(in.first()));

}  // namespace inspect_contract
}  // namespace
