// A sender that is dropped never runs. So whatever drops values refuses those that are senders.
#pragma once

#include <type_traits>

#include <ex/core/errors/mistake.hpp>
#include <ex/core/sender.hpp>
#include <ex/core/signature_sets.hpp>

namespace ex {

namespace why {
struct its_value_is_a_sender_that_would_never_run_so_use_let_value_in_place_of_then_or_co_await_it;
struct the_function_returns_a_sender_which_would_never_run_so_use_for_each;
}  // namespace why

namespace detail {

/// A sender, or an optional or a container of them. One that is only referred to belongs to somebody else.
template <class Value>
concept holds_sender =
    std::is_class_v<std::remove_reference_t<Value>> && (!std::is_lvalue_reference_v<Value>) &&
    (enable_sender<std::remove_cvref_t<Value>> ||
     requires { requires enable_sender<typename std::remove_cvref_t<Value>::value_type>; });

template <class Algorithm>
struct dropping_rule {
    template <class... Values>
    static std::conditional_t<
        (holds_sender<Values> || ...),
        mistake<
            Algorithm,
            why::its_value_is_a_sender_that_would_never_run_so_use_let_value_in_place_of_then_or_co_await_it,
            Values...>,
        completion_signatures<>>
        rewrite(set_value_t (*)(Values...));

    static completion_signatures<> rewrite(set_stopped_t (*)());
};

/// The errors in `Set`, for a child whose values `Algorithm` drops.
template <class Algorithm, class Set>
using errors_without_values_t = rewrite_t<Set, dropping_rule<Algorithm>>;

}  // namespace detail
}  // namespace ex
