// How a child that cannot be connected is reported at the user's call, and not many levels below it.
//
// Signatures do not tell whether connect will work, and trying it beforehand would slow every correct
// program's build. So the inner connect keeps quiet, and returns a broken_operation. That has an absurd
// alignment, which every operation around it inherits. The outermost call notices, and only then searches.
#pragma once

#include <cstddef>

#include <ex/core/errors/mistake.hpp>
#include <ex/core/operation_state.hpp>
#include <ex/core/signatures.hpp>

namespace ex::kit {
void belongs_to_the_library(const void* receiver);
}  // namespace ex::kit

namespace ex::detail {

/// A receiver whose type mentions one of the library's parts. Argument-dependent lookup then finds the
/// function.
template <class Receiver>
concept inner_receiver = requires(Receiver* receiver) { belongs_to_the_library(receiver); };
using kit::belongs_to_the_library;

inline constexpr std::size_t broken_alignment = 8192;

template <class Mistake>
struct alignas(broken_alignment) broken_operation {
    using operation_state_concept = operation_state_tag;

    /// If no outer call has reported the mistake, this does.
    void start() & noexcept {
        static_cast<void>(requires { detail::report<Mistake>(); });
    }
};

template <class Operation>
inline constexpr bool is_broken = false;
template <class Mistake>
inline constexpr bool is_broken<broken_operation<Mistake>> = true;

template <class Operation, class Sender, class Env>
struct nested_mistake {
    using type = no_mistake;
};
template <class Operation, class Sender, class Env>
    requires(alignof(Operation) == broken_alignment) && (!is_broken<Operation>) &&
            (!answers<Env, search_query>)
struct nested_mistake<Operation, Sender, Env> {
    using type = signatures_t<Sender, env<prop<search_query, bool>, Env>>;
};
template <class Mistake, class Sender, class Env>
struct nested_mistake<broken_operation<Mistake>, Sender, Env> {
    using type = Mistake;
};

/// The mistake in `Operation`, which is or holds `Sender` connected in `Env`; some other type if it has none.
template <class Operation, class Sender, class Env>
using nested_mistake_t = typename nested_mistake<Operation, Sender, Env>::type;

}  // namespace ex::detail
