// Compile-time questions about senders.
#pragma once

#include <ex/execution.hpp>

#include <exception>
#include <type_traits>

namespace test {

template <class... Types>
struct list {};

using exception_signature = ex::set_error_t(std::exception_ptr);
using stopped_signature = ex::set_stopped_t();

/// An environment whose stop token can be stopped.
using stoppable_env = ex::prop<ex::get_stop_token_t, ex::inplace_stop_token>;

inline stoppable_env stop_env(const ex::inplace_stop_source& source) {
    return {ex::get_stop_token, source.get_token()};
}

/// A signature as the draft compares it: `T` and `T&&` are the same argument.
template <class Signature>
struct matching;
template <class Tag, class... Args>
struct matching<Tag(Args...)> {
    using type = Tag(Args&&...);
};

template <class Signatures, class Signature>
inline constexpr bool declares = false;
template <class... Declared, class Signature>
inline constexpr bool declares<ex::completion_signatures<Declared...>, Signature> =
    (std::is_same_v<typename matching<Declared>::type, typename matching<Signature>::type> || ...);

template <class Signatures, class... Expected>
inline constexpr bool exactly = false;
template <class... Declared, class... Expected>
inline constexpr bool exactly<ex::completion_signatures<Declared...>, Expected...> =
    sizeof...(Declared) == sizeof...(Expected) &&
    (declares<ex::completion_signatures<Declared...>, Expected> && ...);

/// Asked without an environment, the sender declares these signatures, once each, in any order.
template <class Sender, class... Expected>
inline constexpr bool sends = exactly<ex::completion_signatures_of_t<Sender>, Expected...>;

/// The same, asked with an environment.
template <class Sender, class Env, class... Expected>
inline constexpr bool sends_in = exactly<ex::completion_signatures_of_t<Sender, Env>, Expected...>;

/// A sender that only declares signatures, for questions about types.
template <class... Signatures>
struct declaring {
    using sender_concept = ex::sender_tag;

    template <class Self, class... Env>
    static consteval auto get_completion_signatures() {
        return ex::completion_signatures<Signatures...>{};
    }

    struct operation {
        using operation_state_concept = ex::operation_state_tag;
        void start() & noexcept { std::terminate(); }
    };

    template <class Receiver>
    operation connect(Receiver) const noexcept {
        return {};
    }
};

}  // namespace test
