// The function object of an algorithm that makes a sender.
//
// The algorithm writes one static function, make_sender, constrained on the kinds of its arguments. A base
// from here adds the call operator, the form for pipes, and the report of a mistake at the user's call.
// `Usage` is a type whose name is the sentence to show when the arguments are of the wrong kinds.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include <ex/core/errors/diagnosis.hpp>
#include <ex/core/errors/mistake.hpp>
#include <ex/core/pipe.hpp>
#include <ex/core/sender.hpp>
#include <ex/core/signatures.hpp>
#include <ex/detail/config.hpp>
#include <ex/kit/storage.hpp>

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

    template <class Self, class Sender>
    EX_INLINE static constexpr made_t<Algorithm, Sender, like_t<Self, Args>...> apply(
        Self&& self, Sender&& sender) noexcept(nothrow_makes<Algorithm, Sender, like_t<Self, Args>...>) {
        return Algorithm::make_sender(
            static_cast<Sender&&>(sender),
            static_cast<like_t<Self, Args>&&>(self.args.pack_element<Is, Args>::value)...);
    }
};

template <class Algorithm, bool Pipeable, class... Args>
concept binds = Pipeable && !makes<Algorithm, Args...> && makes<Algorithm, some_sender, Args...>;

template <class Algorithm, bool Pipeable, class... Args>
concept accepts = makes<Algorithm, Args...> || binds<Algorithm, Pipeable, Args...>;

}  // namespace ex::detail

namespace ex::kit {

/// The base of an algorithm that is always called with all its arguments, as `when_all` is.
template <class Algorithm, class Usage, bool Pipeable = false>
struct algorithm {
    template <class... Args>
        requires detail::makes<Algorithm, Args...>
    [[nodiscard]] EX_INLINE constexpr auto operator()(Args&&... args) const
        noexcept(detail::nothrow_makes<Algorithm, Args...>) {
        using verdict = detail::signatures_t<detail::made_t<Algorithm, Args...>>;
        if constexpr (detail::is_mistake<verdict>) {
            return verdict::please_fix;
        } else {
            return Algorithm::make_sender(static_cast<Args&&>(args)...);
        }
    }

    template <class... Args>
        requires detail::binds<Algorithm, Pipeable, Args...>
    EX_INLINE constexpr detail::bound_closure<Algorithm, std::index_sequence_for<Args...>,
                                              std::decay_t<Args>...>
    operator()(Args&&... args) const noexcept(nothrow_storable<Args...>) {
        return {{}, {{std::decay_t<Args>(static_cast<Args&&>(args))}...}};
    }

    template <class... Args, class Mistake = detail::refusal_t<detail::accepts<Algorithm, Pipeable, Args...>,
                                                               Algorithm, Usage, Args...>>
    auto operator()(Args&&... args) const;
};

/// The base of an algorithm whose first argument, a sender, may come through a pipe instead.
template <class Algorithm, class Usage>
using adaptor = algorithm<Algorithm, Usage, true>;

/// The base of an adaptor that needs no other argument, and so is piped into as it stands, as into_variant
/// is.
template <class Algorithm, class Usage>
struct closure_adaptor : adaptor<Algorithm, Usage>, sender_adaptor_closure<Algorithm> {
    using makes_senders = void;

    template <class Self, class Sender>
    EX_INLINE static constexpr detail::made_t<Self, Sender> apply(
        const Self& /*self*/, Sender&& sender) noexcept(detail::nothrow_makes<Self, Sender>) {
        return Self::make_sender(static_cast<Sender&&>(sender));
    }
};

}  // namespace ex::kit

namespace ex::detail {

/// The function object of an adaptor whose sender is `Wrapper<Child>`, and has no data.
template <class Algorithm, template <class> class Wrapper>
struct wrapping_adaptor : kit::closure_adaptor<Algorithm, why::expected_one_sender> {
    template <sender Sender>
    static constexpr Wrapper<std::decay_t<Sender>> make_sender(Sender&& sender) noexcept(
        nothrow_storable<Sender>) {
        return {{{}, std::forward<Sender>(sender)}};
    }
};

}  // namespace ex::detail
