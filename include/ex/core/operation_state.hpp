// An operation state is what connect returns: the work and its receiver in one object, ready to start.
#pragma once

#include <concepts>
#include <type_traits>

namespace ex {

/// An operation says that it is one with `using operation_state_concept = ex::operation_state_tag;`.
struct operation_state_tag {};

/// Starts an operation, once. It must stay alive and in place until it completes.
struct start_t {
    template <class Operation>
        requires requires(Operation& operation) { operation.start(); }
    constexpr void operator()(Operation& operation) const noexcept {
        static_assert(noexcept(operation.start()), "an operation's start must be noexcept");
        static_assert(std::is_void_v<decltype(operation.start())>, "an operation's start must return void");
        operation.start();
    }

    /// A temporary would be gone before it completes: keep the operation in a variable.
    template <class Operation>
    void operator()(const Operation&& operation) const = delete;
};
inline constexpr start_t start{};

/// Something that can be started.
template <class Operation>
concept operation_state =
    std::is_base_of_v<operation_state_tag, typename Operation::operation_state_concept> &&
    requires(Operation& operation) {
        { operation.start() } noexcept -> std::same_as<void>;
    };

}  // namespace ex
