// The call operators of an algorithm's function object.
//
// An algorithm writes one static function, make_sender, constrained on the kinds of its arguments. These
// bases add what is the same for all: the report of a mistake at the user's call, and the form without
// the sender, for pipes. `Usage` is the sentence to show when the arguments are of the wrong kinds.
#pragma once

#include <type_traits>
#include <utility>

#include <ex/core/errors/diagnosis.hpp>
#include <ex/core/errors/mistake.hpp>
#include <ex/core/pipe.hpp>
#include <ex/core/sender.hpp>
#include <ex/core/signatures.hpp>
#include <ex/detail/config.hpp>
#include <ex/detail/meta.hpp>
#include <ex/detail/pack.hpp>

namespace ex::detail {

template <class Algorithm, class... Args>
using made_t = decltype(Algorithm::make_sender(std::declval<Args>()...));

template <class Algorithm, class... Args>
concept makes = requires { typename made_t<Algorithm, Args...>; };

template <class Algorithm, class... Args>
concept nothrow_makes = noexcept(Algorithm::make_sender(std::declval<Args>()...));

/// An adaptor with all its arguments but the sender: what `then(f)` returns.
template <class Algorithm, class Indices, class... Args>
struct bound_closure;

template <class Algorithm, std::size_t... Is, class... Args>
struct [[nodiscard]] bound_closure<Algorithm, std::index_sequence<Is...>, Args...>
    : callable_closure<bound_closure<Algorithm, std::index_sequence<Is...>, Args...>> {
    pack<Args...> args;

    template <class Sender>
    EX_INLINE constexpr made_t<Algorithm, Sender, Args...> make_sender(Sender&& sender) && noexcept(
        nothrow_makes<Algorithm, Sender, Args...>) {
        return Algorithm::make_sender(static_cast<Sender&&>(sender),
                                      static_cast<Args&&>(args.pack_element<Is, Args>::value)...);
    }

    template <class Sender>
    constexpr made_t<Algorithm, Sender, const Args&...> make_sender(Sender&& sender) const& noexcept(
        nothrow_makes<Algorithm, Sender, const Args&...>) {
        return Algorithm::make_sender(static_cast<Sender&&>(sender), args.pack_element<Is, Args>::value...);
    }
};

template <class Algorithm, bool Pipeable, class... Args>
concept binds = Pipeable && !makes<Algorithm, Args...> && makes<Algorithm, some_sender, Args...>;

template <class Algorithm, bool Pipeable, class... Args>
concept accepts = makes<Algorithm, Args...> || binds<Algorithm, Pipeable, Args...>;

/// The base of an algorithm that is only ever called with all its arguments, as `when_all` is.
template <class Algorithm, class Usage, bool Pipeable = false>
struct algorithm {
    template <class... Args>
        requires makes<Algorithm, Args...>
    [[nodiscard]] EX_INLINE constexpr auto operator()(Args&&... args) const
        noexcept(nothrow_makes<Algorithm, Args...>) {
        using verdict = signatures_t<made_t<Algorithm, Args...>>;
        if constexpr (is_mistake<verdict>) {
            return verdict::please_fix;
        } else {
            return Algorithm::make_sender(static_cast<Args&&>(args)...);
        }
    }

    template <class... Args>
        requires binds<Algorithm, Pipeable, Args...>
    EX_INLINE constexpr bound_closure<Algorithm, std::index_sequence_for<Args...>, std::decay_t<Args>...>
    operator()(Args&&... args) const noexcept(nothrow_storable<Args...>) {
        return {{}, {{std::decay_t<Args>(static_cast<Args&&>(args))}...}};
    }

    template <class... Args,
              class Mistake = refusal_t<accepts<Algorithm, Pipeable, Args...>, Algorithm, Usage, Args...>>
    auto operator()(Args&&... args) const;
};

/// The base of an algorithm whose first argument, a sender, may come through a pipe instead.
template <class Algorithm, class Usage>
using adaptor = algorithm<Algorithm, Usage, true>;

/// The base of an adaptor with no other argument. It is a closure as it stands: `s | into_variant`.
template <class Algorithm, class Usage>
struct closure_adaptor : adaptor<Algorithm, Usage>, sender_adaptor_closure<Algorithm> {
    using makes_senders = void;
};

}  // namespace ex::detail
