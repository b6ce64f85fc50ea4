// What can be known about a connect without doing it: how it will be done, whether it can throw, and what is
// wrong with it. connect.hpp does it.
#pragma once

#include <exception>
#include <type_traits>
#include <utility>

#include <ex/core/domains/transform_sender.hpp>
#include <ex/core/errors/broken_operation.hpp>
#include <ex/core/errors/mistake.hpp>
#include <ex/core/forms/awaitable.hpp>
#include <ex/core/forms/simple_bridge.hpp>
#include <ex/core/get_env.hpp>
#include <ex/core/operation_state.hpp>
#include <ex/core/receiver.hpp>
#include <ex/core/sender.hpp>
#include <ex/core/signatures.hpp>

namespace ex {

struct connect_t;

namespace why {
struct expected_a_sender_and_then_a_receiver;
struct the_sender_has_no_connect_member_that_takes_this_receiver;
struct this_sender_connects_only_as_an_rvalue_use_std_move;
struct an_operation_needs_a_public_operation_state_concept_of_operation_state_tag;
struct an_operation_needs_a_public_start_that_is_noexcept_and_returns_void;
struct a_receivers_get_env_must_be_const;
}  // namespace why

namespace detail {

/// A sender on the kit has a static `connect(self, receiver)`, which its members call. Their return types are
/// deduced, so going through them would compile the bodies of all the connects below merely to name an
/// operation's type.
template <class Sender, class Receiver>
concept has_static_connect = requires {
    typename std::remove_reference_t<Sender>::is_built_on_the_kit;
    std::remove_reference_t<Sender>::connect(std::declval<Sender>(), std::declval<Receiver>());
};

template <class Sender, class Receiver>
concept has_member_connect = has_static_connect<Sender, Receiver> ||
                             requires { std::declval<Sender>().connect(std::declval<Receiver>()); };

template <class Sender, class Receiver, bool = has_static_connect<Sender, Receiver>>
struct member_connect {
    using type = decltype(std::declval<Sender>().connect(std::declval<Receiver>()));
    static constexpr bool nothrow = noexcept(std::declval<Sender>().connect(std::declval<Receiver>()));
};

template <class Sender, class Receiver>
struct member_connect<Sender, Receiver, true> {
    using plain = std::remove_reference_t<Sender>;
    using type = decltype(plain::connect(std::declval<Sender>(), std::declval<Receiver>()));
    static constexpr bool nothrow =
        noexcept(plain::connect(std::declval<Sender>(), std::declval<Receiver>()));
};

template <class Sender, class Receiver>
using member_connect_t = typename member_connect<Sender, Receiver>::type;

/// A simple adaptor need not say what it sends. It is no `sender`, but it can still be connected.
template <class Sender, class Receiver>
concept untyped_sender = !enable_sender<std::remove_cvref_t<Sender>> && storable<Sender> &&
                         has_member_connect<std::remove_cvref_t<Sender>, Receiver>;

template <class Sender>
concept in_simple_form =
    simple_sender<std::remove_cvref_t<Sender>> || !enable_sender<std::remove_cvref_t<Sender>>;

template <class Sender, class Receiver>
concept connects_by_member = !in_simple_form<Sender> && has_member_connect<Sender, Receiver>;

/// A const sender whose connect lacks that qualifier is connected through a copy.
template <class Sender, class Receiver>
concept needs_mutable_copy =
    std::is_lvalue_reference_v<Sender> && has_member_connect<std::remove_cvref_t<Sender>&, Receiver>;

template <class Sender, class Env>
struct final_sender {
    using type = Sender;
};
template <class Sender, class Env>
    requires replaced<Sender, Env>
struct final_sender<Sender, Env> {
    using type = transformed_t<Sender, Env>;
};

template <class Sender, class Receiver>
using final_sender_t = typename final_sender<Sender, env_of_t<Receiver>>::type;

template <class Sender, class Env>
concept explains_refusal = requires { std::remove_cvref_t<Sender>::template why_not_connectable<Env>(); };

/// Such a get_env would never be called, and the work would not hear of stop requests.
template <class Receiver>
concept hides_get_env = !requires(const Receiver& receiver) { receiver.get_env(); } &&
                        requires(Receiver& receiver) { receiver.get_env(); };

template <class Env>
struct any_receiver_in;

template <class Sender, class Receiver>
constexpr auto check_connect_member();

/// With `search_env`, each sender that is asked for its signatures is also tried with a receiver.
template <class Sender, answers<search_query> Env>
struct signatures<Sender, Env> {
    using final = typename final_sender<Sender, Env>::type;
    using declared = decltype(detail::declared_signatures<final, Env>());

    static auto check() {
        if constexpr (is_mistake<declared>) {
            return declared{};
        } else {
            using verdict = decltype(detail::check_connect_member<final, any_receiver_in<Env>>());
            return std::conditional_t<is_mistake<verdict>, verdict, declared>{};
        }
    }
    using type = decltype(check());
};

template <class Sender, class Receiver,
          class Given = std::conditional_t<simple_receiver<Receiver>, Receiver,
                                           simple_bridge_receiver<Sender, Receiver>>>
constexpr auto check_simple_connect() {
    if constexpr (!has_member_connect<Sender, Given>) {
        return mistake<connect_t, why::the_sender_has_no_connect_member_that_takes_this_receiver, Sender>{};
    } else if constexpr (!requires(member_connect_t<Sender, Given>& operation) { operation.start(); }) {
        return mistake<connect_t, why::an_operation_needs_a_public_start_that_is_noexcept_and_returns_void,
                       Sender>{};
    } else {
        return no_mistake{};
    }
}

/// Its return type says what is wrong with the connect of a sender that no domain will change any more.
template <class Sender, class Receiver>
constexpr auto check_connect_member() {
    using plain = std::remove_cvref_t<Sender>;
    if constexpr (in_simple_form<Sender>) {
        return detail::check_simple_connect<plain, std::remove_cvref_t<Receiver>>();
    } else if constexpr (has_member_connect<Sender, Receiver>) {
        using operation = member_connect_t<Sender, Receiver>;
        if constexpr (operation_state<operation>) {
            return nested_mistake_t<operation, Sender, env_of_t<Receiver>>{};
        } else if constexpr (requires { typename operation::operation_state_concept; }) {
            return mistake<connect_t,
                           why::an_operation_needs_a_public_start_that_is_noexcept_and_returns_void, plain>{};
        } else {
            return mistake<connect_t,
                           why::an_operation_needs_a_public_operation_state_concept_of_operation_state_tag,
                           plain>{};
        }
    } else if constexpr (needs_mutable_copy<Sender, Receiver> ||
                         awaitable_in<plain, env_promise<env_of_t<Receiver>>>) {
        return no_mistake{};
    } else if constexpr (explains_refusal<Sender, env_of_t<Receiver>>) {
        return plain::template why_not_connectable<env_of_t<Receiver>>();
    } else if constexpr (has_member_connect<plain, Receiver>) {
        return mistake<connect_t, why::this_sender_connects_only_as_an_rvalue_use_std_move, plain>{};
    } else {
        return mistake<connect_t, why::the_sender_has_no_connect_member_that_takes_this_receiver, plain>{};
    }
}

/// Its return type says what is wrong with connecting the two, if anything.
template <class Sender, class Receiver>
constexpr auto check_connect() {
    using plain_receiver = std::remove_cvref_t<Receiver>;
    if constexpr (!sender<Sender>) {
        return no_mistake{};
    } else if constexpr (hides_get_env<plain_receiver>) {
        return mistake<connect_t, why::a_receivers_get_env_must_be_const, plain_receiver>{};
    } else if constexpr (!takes_completions<plain_receiver, signatures_t<Sender, env_of_t<Receiver>>>) {
        return rewrite_t<signatures_t<Sender, env_of_t<Receiver>>,
                         receiver_rule<connect_t, plain_receiver>>{};
    } else {
        return decltype(detail::check_connect_member<final_sender_t<Sender, Receiver>, Receiver>()){};
    }
}

template <class Sender, class Receiver>
using connect_verdict_t = decltype(detail::check_connect<Sender, Receiver>());

template <class Verdict>
inline constexpr bool is_missing_connect = false;

template <class Why, class Sender>
inline constexpr bool is_missing_connect<mistake<connect_t, Why, Sender>> =
    among<Why, why::the_sender_has_no_connect_member_that_takes_this_receiver,
          why::this_sender_connects_only_as_an_rvalue_use_std_move>;

template <class Sender, class Receiver>
concept nothrow_member_connect =
    connects_by_member<Sender, Receiver> && member_connect<Sender, Receiver>::nothrow;

template <class Sender, class Receiver>
concept nothrow_connectable =
    sender_in<Sender, env_of_t<Receiver>> &&
    (!replaced<Sender, env_of_t<Receiver>> ||
     noexcept(ex::transform_sender(std::declval<Sender>(), std::declval<env_of_t<Receiver>>()))) &&
    takes_completions<std::remove_cvref_t<Receiver>, signatures_t<Sender, env_of_t<Receiver>>> &&
    nothrow_member_connect<final_sender_t<Sender, Receiver>, Receiver>;

template <class Sender, class Receiver>
concept connect_arguments = receiver<Receiver> && (sender<Sender> || untyped_sender<Sender, Receiver>);

/// A receiver that takes anything. Whether connect can throw depends on the environment alone, so this
/// one answers for the real receiver before that is known.
template <class Env>
struct any_receiver_in {
    using receiver_concept = receiver_tag;
    Env (*make_env)() noexcept;

    template <class... Values>
    void set_value(Values&&... /*values*/) && noexcept {}
    template <class Error>
    void set_error(Error&& /*error*/) && noexcept {}
    void set_stopped() && noexcept {}
    Env get_env() const noexcept { return make_env(); }
};

template <class Sender, class... Env>
concept nothrow_connectable_in = nothrow_connectable<Sender, any_receiver_in<front_t<list<Env..., env<>>>>>;

/// For deciding whether to declare an exception. There is no need to try a connect if the sender has one
/// anyway, and no environment to try it in if the sender is dependent.
template <class Sender, class... Env>
concept never_throws_in = is_signature_set<signatures_t<Sender, Env...>> &&
                          !has_signature<signatures_t<Sender, Env...>, set_error_t(std::exception_ptr)> &&
                          nothrow_connectable_in<Sender, Env...>;

}  // namespace detail
}  // namespace ex
