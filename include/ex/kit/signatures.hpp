// Working out what a sender sends.
//
// A "set" here is a completion_signatures. In its place there may be a marker, which says that the sender
// needs an environment to tell, or an ex::mistake. All of these pass a marker or a mistake on, so write your
// own computation for the good case alone.
#pragma once

#include <ex/core/signature_sets.hpp>
#include <ex/core/signatures.hpp>

namespace ex::kit {

/// `signatures_t<Sender, Env...>` is a sender's set, in one environment or in none.
using detail::signatures_t;

/// `child_signatures_t<Child, Env...>` is the same for a child that sees the forwarding queries of `Env`.
using detail::child_signatures_t;

/// `merge_t<Sets...>` is the union of sets.
using detail::merge_t;

/// `rewrite_t<Set, Rule>` replaces each signature that the rule takes. A rule is a struct with a function
/// such as
///
///     template <class... Values> static auto rewrite(set_value_t (*)(Values...));
///
/// whose return type is the set that takes the signature's place, or a mistake.
using detail::rewrite_t;

/// `only_t<Channel, Set>` keeps the signatures of one channel, and `without_t<Channel, Set>` drops them.
using detail::only_t;
using detail::without_t;

/// `exception_unless<Nothrow>` is the set of `set_error_t(std::exception_ptr)`, or empty if nothing can
/// throw.
using detail::exception_unless;

/// `has_signature<Set, Signature>` looks for one signature, and `count_of<Channel, Set>` counts those of a
/// channel.
using detail::count_of;
using detail::has_signature;

/// `gather_t<Channel, Set, Each, All>` is `All<Each<Args...>...>` over the signatures of one channel.
using detail::gather_t;

}  // namespace ex::kit
