// Lets a receiver call an operation whose type is not complete yet.
//
// To lay an operation out, the compiler needs the type of its child's operation. If that is a local class of
// the child's `connect`, clang compiles its members there and then, with all that they call. That includes
// the receiver, which points to the operation that is still being laid out. Such a receiver calls through a
// function pointer, and `connect`, which is compiled later, fills that in. No other receiver does.
#pragma once

#include <atomic>
#include <type_traits>
#include <utility>

#include <ex/core/get_env.hpp>
#include <ex/core/sender.hpp>
#include <ex/core/signatures.hpp>
#include <ex/detail/config.hpp>
#include <ex/detail/exceptions.hpp>

namespace ex::detail {

/// The compiler keeps the first answer. So this is false for good if a receiver has asked too early.
template <class Operation>
inline constexpr bool was_complete = !compiles_local_classes_early || requires { sizeof(Operation); };

/// `Receiver` has `call_now(channel, args...)` and `env_now()`, which need the complete type.
template <class Receiver>
class late_call {
public:
    template <class Channel, class... Args>
    static void complete(const Receiver& receiver, Channel /*channel*/, Args&&... args) noexcept {
        if (const auto exact = completer<Channel, Args...>.load(std::memory_order_relaxed)) {
            return exact(receiver, std::forward<Args>(args)...);
        }
        if constexpr ((std::is_constructible_v<std::decay_t<Args>, Args> && ...)) {
            if (const auto by_value =
                    completer<Channel, std::decay_t<Args>...>.load(std::memory_order_relaxed)) {
                return by_value(receiver, std::decay_t<Args>(std::forward<Args>(args))...);
            }
        }
        detail::terminate_because("a sender made a completion that is not among its signatures");
    }

    template <class Env>
    static Env get_env(const Receiver& receiver) noexcept {
        return env_getter<Env>.load(std::memory_order_relaxed)(receiver);
    }

    /// Relaxed is enough: every thread stores the same, and a connect comes before its operation's calls.
    template <class Env, class... Signatures>
    static void prepare(completion_signatures<Signatures...> /*sent*/) noexcept {
        env_getter<Env>.store([](const Receiver& receiver) noexcept -> Env { return receiver.env_now(); },
                              std::memory_order_relaxed);
        (prepare_one(static_cast<Signatures*>(nullptr)), ...);
    }

private:
    template <class Channel, class... Args>
    static void prepare_one(Channel (* /*signature*/)(Args...)) noexcept {
        const auto call = [](const Receiver& receiver, Args&&... args) noexcept {
            receiver.call_now(Channel{}, std::forward<Args>(args)...);
        };
        completer<Channel, std::conditional_t<std::is_rvalue_reference_v<Args>, std::remove_reference_t<Args>, Args>...>.store(call, std::memory_order_relaxed);
    }

    template <class Channel, class... Args>
    static inline std::atomic<void (*)(const Receiver&, Args&&...) noexcept> completer{nullptr};

    template <class Env>
    static inline std::atomic<Env (*)(const Receiver&) noexcept> env_getter{nullptr};
};

template <class Receiver>
concept may_call_late = compiles_local_classes_early && requires { typename Receiver::called_operation; };

/// Neither constexpr nor of a deduced type, so that it does not ask too early itself.
template <class Sender, class Receiver>
void prepare_late_calls() noexcept {
    if constexpr (!was_complete<typename Receiver::called_operation>) {
        late_call<Receiver>::template prepare<env_of_t<Receiver>>(signatures_t<Sender, env_of_t<Receiver>>{});
    }
}

}  // namespace ex::detail
