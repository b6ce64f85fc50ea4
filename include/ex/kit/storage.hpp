// Keeping things in a sender or an operation. Unlike std::optional, std::variant and std::tuple, these can
// build an object that cannot move, such as a child's operation, and they take far less time to compile.
#pragma once

#include <ex/detail/job.hpp>
#include <ex/detail/meta.hpp>
#include <ex/detail/one_of.hpp>
#include <ex/detail/pack.hpp>
#include <ex/detail/slot.hpp>

namespace ex::kit {

/// The data of a sender or an operation that has none.
using detail::no_data;

/// `slot<T>` is room for a `T` that is built later, by `emplace(args...)` or `emplace_from(function)`.
using detail::slot;

/// A slot for any one of several types, which may repeat. It has `emplace_from`, `get<T>()` and
/// `visit(function)`.
template <class... Ts>
using one_of = typename detail::unique_t<Ts...>::template as<detail::one_of>;

/// `pack<Ts...>` is a tuple with `get<Index>()` and `apply(function)`. `make_pack(values...)` copies into
/// one.
using detail::make_pack;
using detail::pack;

/// `storable<Ts...>` holds if each argument can be kept as a decayed copy, and `nothrow_storable` if that
/// cannot throw.
using detail::nothrow_storable;
using detail::storable;

/// Something to run later. An operation derives from it and passes it a static function, so queueing the
/// operation allocates nothing. Whoever is given a job calls its `run()` once, and must not touch it
/// afterwards.
using detail::job;

}  // namespace ex::kit
