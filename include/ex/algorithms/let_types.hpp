// What the let algorithms send and where they complete. let.hpp has what they do.
#pragma once

#include <type_traits>
#include <utility>

#include <ex/kit/attributes.hpp>
#include <ex/kit/child_env.hpp>
#include <ex/kit/operation_base.hpp>
#include <ex/kit/sender_base.hpp>
#include <ex/kit/signatures.hpp>
#include <ex/kit/storage.hpp>
#include <ex/kit/stored_completion.hpp>
#include <ex/kit/user_code.hpp>

namespace ex {
namespace why {
struct expected_a_sender_and_then_a_function_with_no_parameters;
struct the_function_must_return_a_sender_did_you_mean_then_or_upon;
}  // namespace why

/// What the function returns. It sees lvalues of the copies that the operation keeps.
template <class Function, class... Args>
using let_second_sender_t =
    decltype(kit::invoke(std::declval<Function>(), std::declval<std::decay_t<Args>&>()...));

/// The environment of the second sender.
template <class Channel, class Child, class Env>
using let_second_env_t = kit::joined_env_t<kit::env_after_t<Channel, Child, Env>, Env>;

/// Each signature of `Channel` becomes those of its second sender, and an exception if anything on the way
/// can throw.
template <class Tag, class Channel, class Function, class... SecondEnv>
struct let_rule {
    using channel = Channel;

    template <class... Args>
    static auto rewrite(Channel (*)(Args...)) {
        using copied = kit::stored_signatures_t<Tag, completion_signatures<Channel(Args...)>>;
        if constexpr (!kit::storable<Args...>) {
            return copied{};  // This is a mistake, which says why.
        } else if constexpr (!std::is_invocable_v<Function, std::decay_t<Args>&...>) {
            return kit::result_signatures_t<Tag, Function,
                                            Channel(std::decay_t<Args> & ...)>{};  // So is this.
        } else if constexpr (!sender<let_second_sender_t<Function, Args...>>) {
            return mistake<Tag, why::the_function_must_return_a_sender_did_you_mean_then_or_upon,
                           let_second_sender_t<Function, Args...>>{};
        } else {
            return kit::merge_t<kit::signatures_t<let_second_sender_t<Function, Args...>, SecondEnv...>,
                                kit::exception_unless<nothrow<Args...>()>>{};
        }
    }

    template <class... Args>
    static consteval bool nothrow() {
        if constexpr (kit::nothrow_storable<Args...> &&
                      noexcept(
                          kit::invoke(std::declval<Function>(), std::declval<std::decay_t<Args>&>()...))) {
            return kit::never_throws_in<let_second_sender_t<Function, Args...>, SecondEnv...>;
        }
        return false;
    }
};

/// What a let algorithm sends.
template <class Tag, class Channel, class Function, class Child, class... Env>
using let_signatures_t =
    kit::rewrite_t<kit::child_signatures_t<Child, Env...>,
                   let_rule<Tag, Channel, Function, let_second_env_t<Channel, Child, Env>...>>;

/// What the operation needs to know, once its receiver's environment is known to be `Env`.
template <class Tag, class Channel, class Function, class Child, class Env>
struct let_types {
    using first_signatures = kit::child_signatures_t<Child, Env>;
    using place = kit::env_after_t<Channel, Child, Env>;
    using arguments = kit::stored_completion<
        kit::only_t<Channel, kit::stored_signatures_t<Tag, kit::only_t<Channel, first_signatures>>>>;

    static constexpr bool nothrow = !kit::has_signature<let_signatures_t<Tag, Channel, Function, Child, Env>,
                                                        set_error_t(std::exception_ptr)>;
};

/// A second sender does not exist until the first completes, so it cannot be asked for its scheduler. Its
/// domain is a matter of types, and can be.
template <class Tag, class Channel, class Function, class Child>
struct let_attributes : kit::forwarded_attributes<Child> {
    using kit::forwarded_attributes<Child>::query;

    /// `All<Seconds...>`, over the senders that the function can return.
    template <class... Args>
    using second = let_second_sender_t<Function, Args...>;
    template <template <class...> class All, class... Env>
    using over_seconds = kit::gather_t<Channel, kit::child_signatures_t<Child, Env...>, second, All>;

    template <class... Seconds>
    using all_stay = std::bool_constant<(kit::completes_where_started<Seconds> && ...)>;

    template <class... Env>
    using like_then =
        kit::adaptor_attributes<Child,
                                let_rule<Tag, Channel, Function, let_second_env_t<Channel, Child, Env>...>>;

    /// If no second sender leaves the place where it starts, the answer is that of `then`.
    template <class Out, class... Env>
        requires(kit::count_of<Out, let_signatures_t<Tag, Channel, Function, Child, Env...>> != 0) &&
                over_seconds<all_stay, Env...>::value
    constexpr auto query(get_completion_scheduler_t<Out> ask, const Env&... env) const noexcept
        -> decltype(std::declval<like_then<Env...>>().query(ask, env...)) {
        return like_then<Env...>{{this->inner}}.query(ask, env...);
    }

    /// A completion on `Out` is passed on from the first sender, or is an exception, or comes from a second
    /// sender.
    template <class Out, class... Env>
    struct domains {
        template <class In>
        using of_first = kit::domain_of_t<In, Child, kit::joined_env_t<env<>, Env>...>;

        template <class... Seconds>
        using common = kit::common_domain_t<
            std::conditional_t<std::is_same_v<Out, Channel>, void, of_first<Out>>,
            std::conditional_t<std::is_same_v<Out, set_error_t>, of_first<Channel>, void>,
            kit::domain_of_t<Out, Seconds, let_second_env_t<Channel, Child, Env>...>...>;
    };

    template <class Out, class... Env>
        requires(!std::is_void_v<Out>) &&
                (kit::count_of<Out, let_signatures_t<Tag, Channel, Function, Child, Env...>> != 0)
    static constexpr auto query(get_completion_domain_t<Out> /*ask*/, const Env&... /*env*/) noexcept {
        return over_seconds<domains<Out, Env...>::template common, Env...>();
    }
};

}  // namespace ex
