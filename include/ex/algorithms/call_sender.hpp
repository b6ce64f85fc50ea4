#pragma once

#include <type_traits>

#include <ex/algorithms/just.hpp>
#include <ex/algorithms/let.hpp>
#include <ex/algorithms/then.hpp>

namespace ex::detail {

/// Calls a function with no arguments, and runs what it returns if that is a sender, or else sends it.
/// Build one as `{{}, {}, function, {}}`. `Tag` is the algorithm to name in a mistake.
template <class Tag, class Function>
using call_sender_t = std::conditional_t<sender<invoke_result_t<Function>>,
                                         let_sender<Tag, set_value_t, Function, made_t<just_t>>,
                                         then_sender<Tag, set_value_t, Function, made_t<just_t>>>;

}  // namespace ex::detail
