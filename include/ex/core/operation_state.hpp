// An operation state is what connect returns: the work and its receiver in one object, ready to start.
#pragma once

#include <concepts>
#include <type_traits>

#include <ex/detail/config.hpp>

namespace ex {

namespace why {
struct a_temporary_operation_would_die_before_it_completes_so_keep_it_in_a_variable;
struct expected_an_operation_with_a_public_start_so_connect_the_sender_first;
}  // namespace why

/// An operation says that it is one with `using operation_state_concept = ex::operation_state_tag;`.
struct operation_state_tag {};

/// Starts an operation, once. It must stay alive and in place until it completes.
struct start_t {
    template <class Operation>
        requires requires(Operation& operation) { operation.start(); }
    EX_INLINE constexpr void operator()(Operation& operation) const noexcept {
        static_assert(noexcept(operation.start()), "an operation's start must be noexcept");
        static_assert(std::is_void_v<decltype(operation.start())>, "an operation's start must return void");
        operation.start();
    }

    template <class Operation,
              class Why = why::a_temporary_operation_would_die_before_it_completes_so_keep_it_in_a_variable>
    auto operator()(const Operation&& operation) const;

    template <class Other,
              class Why = why::expected_an_operation_with_a_public_start_so_connect_the_sender_first>
        requires(!requires(Other& other) { other.start(); })
    auto operator()(Other& other) const;
};
inline constexpr start_t start{};

/// Something that can be started.
template <class Operation>
concept operation_state =
    std::derived_from<typename Operation::operation_state_concept, operation_state_tag> &&
    requires(Operation& operation) {
        { operation.start() } noexcept -> std::same_as<void>;
    };

}  // namespace ex
