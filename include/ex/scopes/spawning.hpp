// What spawn and spawn_future share: where the memory comes from, and how they are called.
#pragma once

#include <memory>
#include <new>
#include <type_traits>
#include <utility>

#include <ex/core/connect.hpp>
#include <ex/detail/allocated.hpp>
#include <ex/detail/block_cache.hpp>
#include <ex/detail/trampoline.hpp>
#include <ex/kit/consumer.hpp>
#include <ex/kit/operation_base.hpp>
#include <ex/kit/storage.hpp>
#include <ex/scopes/scope_concepts.hpp>

namespace ex {
namespace why {
struct expected_a_sender_a_scope_token_as_in_scope_get_token_and_perhaps_an_environment;
}  // namespace why

namespace detail {

/// The environment for spawned work: the caller's, plus the sender's own allocator if that has none.
template <class Sender, class Env>
auto spawn_env([[maybe_unused]] const Sender& sender, Env&& given) {
    if constexpr (!answers<Env, get_allocator_t> && answers<env_of_t<Sender>, get_allocator_t>) {
        return env{prop{get_allocator, get_allocator(get_env(sender))}, std::forward<Env>(given)};
    } else {
        return std::forward<Env>(given);
    }
}

template <class Sender, class Env>
using spawn_env_t = decltype(detail::spawn_env(std::declval<Sender>(), std::declval<Env>()));

template <class Env>
auto spawn_allocator([[maybe_unused]] const Env& env) noexcept {
    if constexpr (requires { requires !is_std_allocator<allocator_of_t<Env>>; }) {
        return get_allocator(env);
    } else {
        return recycling_allocator<std::byte>();
    }
}

/// The same, as an allocator of `T`.
template <class T, class Env>
using spawn_allocator_t =
    typename traits_for<T, decltype(detail::spawn_allocator(std::declval<Env>()))>::allocator_type;

/// The start of a spawn that is nested too deeply. It is allocated, so that no other spawn pays for the room.
class deferred_start : kit::job {
public:
    using starter = void(void* operation) noexcept;

    /// With no memory it starts the work at once after all.
    EX_COLD static void defer(void* operation, starter* start) noexcept {
        auto* step = new (std::nothrow) deferred_start(operation, start);
        step != nullptr ? trampoline::run(*step) : start(operation);
    }

private:
    deferred_start(void* operation, starter* start) noexcept
        : kit::job(&begin), operation_(operation), start_(start) {}

    static void begin(kit::job* base) noexcept {
        auto* self = static_cast<deferred_start*>(base);
        self->start_(self->operation_);
        delete self;
    }

    void* operation_;
    starter* start_;
};

/// Starts spawned work before it returns, unless more spawns are nested than the trampoline's limit.
template <class Operation>
void start_spawned(Operation& operation) noexcept {
    const trampoline::spawn_boundary boundary;
    const trampoline::level deeper;
    if (per_thread.nested_spawns <= trampoline::limit) return ex::start(operation);
    deferred_start::defer(std::addressof(operation),
                          [](void* deferred) noexcept { ex::start(*static_cast<Operation*>(deferred)); });
}

/// Destroys a spawned operation. Its association goes last: after that the scope may be gone, and with it
/// the allocator's memory.
template <class State>
void destroy_spawned(State* state) noexcept {
    [[maybe_unused]] const auto association = std::move(state->association);
    detail::delete_with(detail::spawn_allocator(state->environment), state);
}

/// What is connected. The work never changes the caller's own sender, so an lvalue is copied.
template <class Token, class Sender, class Wrapped = wrapped_t<Token, Sender>>
using spawned_t = std::conditional_t<std::is_same_v<Wrapped, std::remove_cvref_t<Wrapped>&&>, Wrapped,
                                     std::remove_cvref_t<Wrapped>>;

/// What the two function objects share. `Algorithm` has `verdict_t` to check the sender's signatures,
/// `state_t` to keep its operation, and `launch` to start it.
template <class Algorithm>
struct spawning_algorithm
    : kit::consumer<Algorithm,
                    why::expected_a_sender_a_scope_token_as_in_scope_get_token_and_perhaps_an_environment> {
    template <sender Sender, scope_token Token, class Env = env<>>
    static void accept(Sender&& sender, Token token, Env&& given = {});

    template <class Sender, class Token, class Env = env<>>
    static auto check() {
        using work = std::remove_cvref_t<wrapped_t<std::decay_t<Token>, Sender>>;
        using verdict = typename Algorithm::template verdict_t<work, spawn_env_t<work, Env>>;
        if constexpr (kit::is_mistake<verdict>) {
            return verdict{};
        } else {
            using state =
                typename Algorithm::template state_t<work, std::decay_t<Token>, spawn_env_t<work, Env>>;
            return kit::connect_verdict_t<work, typename state::child_receiver>{};
        }
    }

    template <class Sender, class Token, class Env = env<>>
    static auto run(Sender&& sender, Token token, Env&& given = {}) {
        spawned_t<Token, Sender> work = token.wrap(std::forward<Sender>(sender));
        auto environment = detail::spawn_env(work, std::forward<Env>(given));
        return Algorithm::launch(std::move(work), token, environment);
    }
};

}  // namespace detail
}  // namespace ex
