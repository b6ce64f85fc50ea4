// Which of any_sender's declared completions stands for one that the sender inside makes.
#pragma once

#include <exception>
#include <type_traits>

#include <ex/core/errors/diagnosis.hpp>
#include <ex/core/signatures.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/kit/storage.hpp>

namespace ex {
namespace why {
struct the_sender_has_this_completion_so_add_it_to_the_signatures;
struct converting_this_completion_may_throw_so_add_set_error_t_of_exception_ptr;
}  // namespace why

namespace detail {

using exception_signature = set_error_t(std::exception_ptr);

/// How well a completion that is sent fits one that is declared.
template <class Sent, class Declared>
struct fit {
    static constexpr bool converts = false;
    static constexpr bool binds = false;
    static constexpr bool same = false;
};
template <class Channel, class... Args, class... Declared>
    requires(sizeof...(Args) == sizeof...(Declared))
struct fit<Channel(Args...), Channel(Declared...)> {
    static constexpr bool converts = (std::is_convertible_v<Args, Declared> && ...);
    static constexpr bool binds = (std::is_convertible_v<Args, Declared&&> && ...);
    static constexpr bool same = converts && (decays_to<Args, std::remove_cvref_t<Declared>> && ...);
    static constexpr bool nothrow =
        ((std::is_nothrow_convertible_v<Args, Declared> && std::is_nothrow_move_constructible_v<Declared>) &&
         ...);
};

/// The declared signature with the same types, with no copy if there is a choice, or else the first that they
/// convert to, or else void.
template <class Sent, class... Declared>
using declared_as_t = front_t<concat_t<
    std::conditional_t<fit<Sent, Declared>::same && fit<Sent, Declared>::binds, list<Declared>, list<>>...,
    std::conditional_t<fit<Sent, Declared>::same, list<Declared>, list<>>...,
    std::conditional_t<fit<Sent, Declared>::converts, list<Declared>, list<>>..., list<void>>>;

template <class AnySender, class... Declared>
struct any_sender_rule {
    template <class Channel, class... Args>
    static auto rewrite(Channel (*)(Args...)) {
        using declared = declared_as_t<Channel(Args...), Declared...>;
        if constexpr (among<exception_signature, Declared...> &&
                      (std::is_same_v<Channel, set_error_t> || !std::is_void_v<declared>)) {
            return completion_signatures<>{};
        } else if constexpr (std::is_void_v<declared>) {
            return mistake<AnySender, why::the_sender_has_this_completion_so_add_it_to_the_signatures,
                           Channel(Args...)>{};
        } else if constexpr (!fit<Channel(Args...), declared>::nothrow) {
            return mistake<AnySender,
                           why::converting_this_completion_may_throw_so_add_set_error_t_of_exception_ptr,
                           Channel(Args...)>{};
        } else {
            return completion_signatures<>{};
        }
    }
};

template <class Sender, class AnySender>
concept other_sender = !decays_to<Sender, AnySender> && enable_sender<std::remove_cvref_t<Sender>>;

// Any question about the any_sender itself would lead back to its constructors, so none is asked.
template <class AnySender, class Sender, class Env, class... Declared>
struct any_sender_verdict {
    using type = no_mistake;
};
template <class AnySender, other_sender<AnySender> Sender, class Env, class... Declared>
struct any_sender_verdict<AnySender, Sender, Env, Declared...> {
    using type = std::conditional_t<
        kit::storable<Sender>,
        kit::rewrite_t<kit::signatures_t<std::decay_t<Sender>, Env>, any_sender_rule<AnySender, Declared...>>,
        mistake<AnySender, why::the_argument_cannot_be_copied_use_std_move>>;
};

template <class AnySender, class Sender, class Env, class... Declared>
using any_sender_verdict_t = typename any_sender_verdict<AnySender, Sender, Env, Declared...>::type;

}  // namespace detail
}  // namespace ex
