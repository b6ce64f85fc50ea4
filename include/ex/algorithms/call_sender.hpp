// Adaptors over the three basic algorithms, for others that are built from them.
#pragma once

#include <type_traits>
#include <utility>

#include <ex/algorithms/just.hpp>
#include <ex/algorithms/let.hpp>
#include <ex/algorithms/then.hpp>
#include <ex/kit/storage.hpp>

namespace ex::detail {

/// Calls a function with no arguments, and runs what it returns if that is a sender, or else sends it.
/// Build one as `{{function, just()}}`. `Tag` is the algorithm to name in a mistake.
template <class Tag, class Function>
using call_sender_t = std::conditional_t<sender<invoke_result_t<Function>>,
                                         let_sender<Tag, set_value_t, Function, made_t<just_t>>,
                                         then_sender<Function, made_t<just_t>, Tag>>;

/// A function that returns the sender that it holds.
template <class Sender>
struct returning {
    Sender kept;

    Sender operator()() noexcept(kit::nothrow_storable<Sender>) { return std::move(kept); }
};

}  // namespace ex::detail
